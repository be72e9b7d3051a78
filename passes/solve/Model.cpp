//===- Model.cpp - The regions of a solve, as functions -------------------===//

#include "passes/solve/Model.h"

#include "dialects/array/Elements.h"
#include "dialects/array/Random.h"
#include "dialects/array/Sizes.h"
#include "dialects/fuse/FuseOps.h"
#include "dialects/tangent/Differentiator.h"

#include "dialects/array/Functions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace ingot::ode {

Model::Model(Locals &locals, SolveOp op, int64_t mostSplit)
    : e(locals.getEmitter()), op(op), real(op.getTime().getType()) {
  for (auto [place, state] : llvm::enumerate(op.getSolvedStates())) {
    SmallVector<Value> own = array::getSizes(e(state));
    RankedTensorType type = array::getTensorType(getAsOpFoldResult(own), real);
    bool isArray = isa<TensorType>(state.getType());
    bool fits = isArray && type.hasStaticShape() && type.getNumElements() > 0 &&
                type.getNumElements() <= mostSplit;
    wholes.push_back({isArray ? type : real, fits});
    if (fits) {
      mostSplit -= type.getNumElements();
      sizes.resize(sizes.size() + type.getNumElements());
    } else {
      sizes.push_back(e.wrap(own));
    }
    algebraic.resize(
        sizes.size(),
        llvm::is_contained(op.getAlgebraic(), static_cast<int32_t>(place)));
  }
  start = takeApart(e.wrap(op.getSolvedStates()));
  parameters = e.wrap(op.getStates().drop_front(wholes.size()));
  locals.add({&parameters});
  if (op.hasNoise())
    separateNoise();
}

void Model::separateNoise() {
  IRMapping mapping;
  op.getBody().cloneInto(&noisyBody, mapping);
  Value number = noisyBody.addArgument(e.getI32Type(), op.getLoc());
  Value scale = noisyBody.addArgument(real, op.getLoc());
  op.getBody().walk([&](NoiseOp noise) {
    auto copy = mapping.lookup(noise.getResult()).getDefiningOp<NoiseOp>();
    Emitter here(noise.getLoc(), copy);
    // The streams of `rand` and `randn` have 0 for the fourth word.
    array::Draw draw{
        here(copy.getSeed()), here(copy.getTrajectory()).to(here.getI64Type()),
        here(number), here(copy.getChannel()).to(here.getI32Type()) + 1};
    copy.replaceAllUsesWith(
        (array::drawNormal(draw, real) * here(scale)).get());
    copy.erase();
    here.setInsertionPoint(noise);
    noise.replaceAllUsesWith(here.real(real, 0).get());
    noise.erase();
  });
}

//===----------------------------------------------------------------------===//
// States
//===----------------------------------------------------------------------===//

bool Model::isScalar() const {
  return llvm::none_of(
      start, [](Val state) { return isa<TensorType>(state.getType()); });
}

Val Model::getCount() const {
  Val count = e.index(0);
  for (const Vals &own : sizes)
    count = multiplyAll(e, own) + count;
  return count;
}

States Model::keep(const States &states) const {
  States kept = states;
  for (auto [state, own] : llvm::zip(kept, sizes)) {
    auto stored = state.get().getDefiningOp<fuse::MapOp>();
    if (isa<TensorType>(state.getType()) && !(stored && stored.getStored()))
      state = storeArray(e, own, real, [&, array = state](ArrayRef<Val> index) {
        return e.load(array, index);
      });
  }
  return kept;
}

Val Model::fill(size_t state, Val element) const {
  if (!isa<TensorType>(start[state].getType()))
    return element;
  return array::generate(e, toValues(sizes[state]),
                         [&](ArrayRef<Val>) { return Vals{element}; })[0];
}

States Model::takeApart(ArrayRef<Val> values) const {
  States states;
  for (auto [value, whole] : llvm::zip_equal(values, wholes)) {
    auto type = dyn_cast<RankedTensorType>(whole.type);
    if (value.isNull())
      states.resize(states.size() +
                    (whole.isSplit ? type.getNumElements() : 1));
    else if (whole.isSplit)
      llvm::append_range(states, array::splitElements(value, type.getShape()));
    else
      states.push_back(array::castTo(value, whole.type));
  }
  return states;
}

// A tangent's parts may be null, and if all are so is the whole.
Vals Model::assemble(ArrayRef<Val> states) const {
  Vals values;
  for (auto [whole, declared] :
       llvm::zip(wholes, SolveOp(op).getStates().getTypes())) {
    auto type = dyn_cast<RankedTensorType>(whole.type);
    Vals parts(states.take_front(whole.isSplit ? type.getNumElements() : 1));
    states = states.drop_front(parts.size());
    if (llvm::all_of(parts, std::mem_fn(&Val::isNull))) {
      values.emplace_back();
      continue;
    }
    for (Val &part : parts)
      part = part.isNull() ? e.real(real, 0) : part;
    values.push_back(array::castTo(
        whole.isSplit ? array::joinElements(parts, type.getShape())
                      : parts.front(),
        declared));
  }
  return join(values, parameters);
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

Vals Model::evaluate(Region &region, Val time, const States &states,
                     ArrayRef<Val> extra) const {
  return e.inlineBlock(
      region.front(),
      toValues(ArrayRef<Val>(join({time.to(real)}, assemble(states), extra))
                   .take_front(region.getNumArguments())));
}

States Model::getSlope(Val time, const States &states) const {
  return takeApart(evaluate(SolveOp(op).getBody(), time, states));
}

States Model::getNoisySlope(Val time, const States &states, Val number,
                            Val h) const {
  if (!hasNoise())
    return getSlope(time, states);
  Val scale = 1 / e.make<math::SqrtOp>(greater(abs(h), getTiniest(real)));
  return takeApart(evaluate(noisyBody, time, states, {number, scale}));
}

/// An infinite derivative, as of a root at 0, would make a stiff step and its
/// error both 0. With none, that state takes an explicit step instead.
static Val dropUnbounded(Val rate) {
  if (rate.isNull() || array::getConstant(rate))
    return rate;
  using array::apply;
  using array::Function;
  Emitter &e = rate.getEmitter();
  Type real = rate.getElementType();
  Val isFinite = apply(Function::Less,
                       {apply(Function::Abs, {rate}),
                        e.real(real, std::numeric_limits<double>::infinity())});
  return apply(Function::Where, {isFinite, rate, e.real(real, 0)});
}

SmallVector<States> Model::differentiate(Val time, const States &states,
                                         ArrayRef<Vals> directions) const {
  tangent::Duals arguments;
  for (Val value : join({time.to(real)}, assemble(states)))
    arguments.push_back({value, Vals(directions.size())});
  for (auto [number, direction] : llvm::enumerate(directions)) {
    Vals rates =
        join({direction.front()}, assemble(ArrayRef(direction).drop_front()));
    for (size_t place = 0; place <= wholes.size(); ++place)
      arguments[place].tangents[number] = rates[place];
  }
  tangent::Differentiator differentiator(e, directions.size());
  // One report is enough.
  tangent::Duals slope =
      isBroken ? tangent::Duals(wholes.size(), differentiator.holdStill({}))
               : differentiator.call(SolveOp(op).getBody().front(), arguments);
  isBroken |= differentiator.hasFailed();
  return llvm::map_to_vector(llvm::seq(directions.size()), [&](size_t number) {
    return takeApart(llvm::map_to_vector(slope, [&](const tangent::Dual &dual) {
      return dropUnbounded(dual.tangents[number]);
    }));
  });
}

States Model::differentiateByTime(Val time, const States &states) const {
  Vals direction(1 + states.size());
  direction.front() = e.real(real, 1);
  return differentiate(time, states, direction).front();
}

Val Model::handle(Region &handler, Val time, States &states,
                  ArrayRef<Val> extra) {
  Vals results = evaluate(handler, time, states, extra);
  states = takeApart(ArrayRef(results).slice(1, wholes.size()));
  parameters = Vals(ArrayRef(results).take_back(parameters.size()));
  return results.front();
}

} // namespace ingot::ode
