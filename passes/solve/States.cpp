//===- States.cpp - Arithmetic on the states of a model -------------------===//

#include "passes/solve/States.h"

#include "dialects/array/ArrayOps.h"
#include "dialects/array/Elements.h"
#include "dialects/array/Functions.h"
#include "dialects/array/Sizes.h"
#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <limits>

using namespace mlir;
using ingot::array::Function;

namespace ingot::ode {

static States combinePairs(const States &left, const States &right,
                           function_ref<Val(Val, Val)> combine) {
  States result;
  for (auto [a, b] : llvm::zip_equal(left, right))
    result.push_back(combine(a, b));
  return result;
}

States scaleBy(Val factor, const States &states) {
  return llvm::map_to_vector(states, [&](Val state) {
    return array::apply(Function::Multiply, {factor, state});
  });
}

States scaleElements(const States &states, function_ref<Val(Val)> getFactor) {
  Emitter &e = states.front().getEmitter();
  Val first = e.index(0);
  return llvm::map_to_vector(states, [&](Val state) {
    Val place = std::exchange(first, countElements(state) + first);
    if (!isa<TensorType>(state.getType()))
      return state * getFactor(place);
    Vals sizes;
    for (OpFoldResult size : tensor::getMixedSizes(e, e.getLoc(), state))
      sizes.push_back(e.index(size));
    Val factors = array::generate(e, toValues(sizes), [&](ArrayRef<Val> index) {
      return Vals{getFactor(array::linearize(e, index, sizes) + place)};
    })[0];
    return array::apply(Function::Multiply, {state, factors});
  });
}

States subtract(const States &left, const States &right) {
  return combinePairs(left, right, [](Val a, Val b) {
    return array::apply(Function::Subtract, {a, b});
  });
}

States advance(const States &y, Val h, const States &slope) {
  return combinePairs(y, slope, [&](Val start, Val rate) {
    Emitter &e = h.getEmitter();
    if (!isa<TensorType>(start.getType()))
      return e.make<math::FmaOp>(h, rate, start);
    return array::castTo(
        array::generate(e, array::getSizes(start),
                        [&](ArrayRef<Val> index) {
                          return Vals{e.make<math::FmaOp>(
                              h, e.load(rate, index), e.load(start, index))};
                        })[0],
        start.getType());
  });
}

States combine(ArrayRef<States> stages, ArrayRef<double> weights, States sum,
               Val scale) {
  for (auto [weight, stage] : llvm::zip(weights, stages)) {
    if (weight == 0)
      continue;
    Val factor = stage[0].getEmitter().real(stage[0].getElementType(), weight);
    if (!scale.isNull())
      factor = factor * scale;
    sum = sum.empty() ? scaleBy(factor, stage) : advance(sum, factor, stage);
  }
  return sum;
}

States selectStates(Val condition, const States &then,
                    const States &otherwise) {
  if (std::optional<double> known = array::getConstant(condition))
    return *known != 0 ? then : otherwise;
  return combinePairs(then, otherwise, [&](Val a, Val b) {
    return array::apply(Function::Where, {condition, a, b});
  });
}

Val areFinite(const States &states) {
  // Zero times a finite number is zero, and times any other is NaN. That takes
  // one multiply-add for each state, and one comparison in all.
  Val zero =
      states.front().getEmitter().real(states.front().getElementType(), 0);
  Val sum;
  for (Val product : scaleBy(zero, states))
    sum = sum.isNull() ? sumElements(product) : sumElements(product) + sum;
  return equal(sum, 0);
}

Val storeArray(Emitter &e, ArrayRef<Val> sizes, Type element,
               function_ref<Val(ArrayRef<Val>)> body) {
  SmallVector<Value> extents = toValues(sizes);
  Value room = fuse::emitEmpty(
      e, extents, array::getTensorType(getAsOpFoldResult(extents), element));
  fuse::MapOp map =
      fuse::emitMap(e, extents, room, {},
                    [&](ArrayRef<Val> index) { return Vals{body(index)}; });
  map.setStored(true);
  return e(map.getResult(0));
}

Val sumElements(Val state) {
  auto type = dyn_cast<RankedTensorType>(state.getType());
  if (!type)
    return state;
  Emitter &e = state.getEmitter();
  return e.load(
      e.make<array::ReduceOp>(array::Reduction::Sum, state,
                              llvm::to_vector(llvm::seq(type.getRank()))),
      {});
}

Val countElements(Val state) {
  Emitter &e = state.getEmitter();
  Val count = e.index(1);
  if (isa<TensorType>(state.getType()))
    for (OpFoldResult size : tensor::getMixedSizes(e, e.getLoc(), state))
      count = e.index(size) * count;
  return count;
}

double getEpsilon(Type real) {
  return real.isF32() ? std::numeric_limits<float>::epsilon()
                      : std::numeric_limits<double>::epsilon();
}

double getTiniest(Type real) {
  return real.isF32() ? std::numeric_limits<float>::min()
                      : std::numeric_limits<double>::min();
}

static Val applyToTerms(Function function, const Term &left,
                        const Term &right) {
  auto [a, b] = Term::unify(left, right);
  return array::apply(function, {a, b});
}

Val lesser(const Term &left, const Term &right) {
  return applyToTerms(Function::Fmin, left, right);
}

Val greater(const Term &left, const Term &right) {
  return applyToTerms(Function::Fmax, left, right);
}

Val copySign(const Term &size, const Term &sign) {
  return applyToTerms(Function::Copysign, size, sign);
}

} // namespace ingot::ode
