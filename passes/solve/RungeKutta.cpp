//===- RungeKutta.cpp - One step of an explicit method --------------------===//

#include "passes/solve/RungeKutta.h"

#include "dialects/array/Functions.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using ingot::array::Function;

namespace ingot::ode {

static States scaleBy(Val factor, const States &states) {
  return llvm::map_to_vector(states, [&](Val state) {
    return array::apply(Function::Multiply, {factor, state});
  });
}

States advance(const States &y, Val h, const States &slope) {
  States result = scaleBy(h, slope);
  for (auto [sum, start] : llvm::zip_equal(result, y))
    sum = array::apply(Function::Add, {sum, start});
  return result;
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

States RungeKuttaStep::combine(States start, ArrayRef<double> weights,
                               Val scale) const {
  for (auto [weight, stage] : llvm::zip(weights, stages)) {
    if (weight == 0)
      continue;
    Val factor = h.getEmitter().real(h.getType(), weight);
    if (!scale.isNull())
      factor = factor * scale;
    start =
        start.empty() ? scaleBy(factor, stage) : advance(start, factor, stage);
  }
  return start;
}

RungeKuttaStep::RungeKuttaStep(const Tableau &tableau, RightHandSide rhs, Val t,
                               Val h, bool isFixed, const States &y,
                               const States &slope)
    : tableau(tableau), h(h), stages({slope}) {
  size_t count = tableau.c.size() - (tableau.isFirstSameAsLast() ? 1 : 0);
  for (size_t i = 1; i < count; ++i) {
    States point = isFixed ? combine(y, tableau.a[i], h)
                           : advance(y, h, combine({}, tableau.a[i]));
    stages.push_back(rhs(t + h * tableau.c[i], point));
  }
  // The increment is summed before it meets `y` even in a fixed step: rounding
  // at the scale of `y` once for each stage would build up over the steps.
  end = advance(y, h, combine({}, tableau.b));
  endSlope = rhs(t + h, end);
  if (tableau.isFirstSameAsLast())
    stages.push_back(endSlope);
}

States RungeKuttaStep::getError() const {
  return scaleBy(h, combine({}, tableau.e));
}

} // namespace ingot::ode
