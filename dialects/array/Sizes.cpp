//===- Sizes.cpp - The shapes of arrays that have no storage yet ----------===//

#include "dialects/array/Sizes.h"

#include "dialects/ode/OdeOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace ingot::array {

/// An earlier array that has the shape of `array`, or null.
static Value findModel(Value array) {
  if (auto argument = dyn_cast<BlockArgument>(array)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (isa_and_present<ode::OdeDialect>(owner ? owner->getDialect()
                                               : nullptr) &&
        !isa<ode::SolveOp>(owner))
      owner = owner->getParentOp();
    if (auto solve = dyn_cast_if_present<ode::SolveOp>(owner))
      return solve.getStates()[argument.getArgNumber() - 1];
    auto loop = dyn_cast_if_present<scf::ForOp>(owner);
    return loop ? loop.getTiedLoopInit(argument)->get() : Value();
  }
  auto result = cast<OpResult>(array);
  Operation *op = result.getOwner();
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getDest();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop.getTiedLoopInit(result)->get();
  if (auto solve = dyn_cast<ode::SolveOp>(op))
    for (auto [first, last] :
         llvm::zip_equal(solve.getStates(), solve.getFinalStates()))
      if (last == array)
        return first;
  if (!isa<ApplyOp, ConvertOp, UpdateOp, ScanOp, ArgsortOp, CheckOp, VariableOp,
           tensor::CastOp>(op))
    return {};
  return *llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  });
}

SmallVector<Value> getSizes(Val value) {
  if (!isa<TensorType>(value.getType()))
    return {};
  Emitter &e = value.getEmitter();
  Value array = value;
  while (!cast<TensorType>(array.getType()).hasStaticShape())
    if (Value model = findModel(array))
      array = model;
    else
      break;

  Operation *op = array.getDefiningOp();
  if (auto made = dyn_cast_if_present<GenerateOp>(op))
    return made.getSizes();
  if (auto sized = dyn_cast_if_present<SizedOp>(op))
    return sized.getSizes();
  if (auto ensemble = dyn_cast_if_present<ode::EnsembleOp>(op)) {
    SmallVector<Value> sizes = ensemble.getSizes();
    llvm::append_range(
        sizes, ensemble.getPartSizes(cast<OpResult>(array).getResultNumber()));
    return sizes;
  }
  if (auto reduce = dyn_cast_if_present<ReduceOp>(op)) {
    SmallVector<Value> sizes = getSizes(e(reduce.getSource()));
    for (int64_t axis : llvm::reverse(reduce.getAxes()))
      sizes.erase(sizes.begin() + axis);
    return sizes;
  }
  auto view = dyn_cast_if_present<ViewOp>(op);
  return getValueOrCreateConstantIndexOp(
      e, e.getLoc(),
      view ? getMixedValues(view.getStaticSizes(), view.getSizes(),
                            e.getContext())
           : tensor::getMixedSizes(e, e.getLoc(), array));
}

Val fillLike(Val model, Val element) {
  auto type = dyn_cast<RankedTensorType>(model.getType());
  if (!type)
    return element;
  Val filled = generate(model.getEmitter(), getSizes(model),
                        [&](ArrayRef<Val>) { return Vals{element}; })[0];
  return castTo(filled,
                RankedTensorType::get(type.getShape(), element.getType()));
}

Val castTo(Val value, Type type) {
  return value.getType() == type
             ? value
             : value.getEmitter().make<tensor::CastOp>(type, value);
}

Window getWholeWindow(Emitter &e, int64_t rank) {
  return llvm::map_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return WindowAxis{axis, e.getIndexAttr(0), e.getIndexAttr(1)};
  });
}

} // namespace ingot::array
