//===- Noise.cpp - What a model may do with noise -------------------------===//

#include "frontend/semantics/Noise.h"

#include "dialects/ode/OdeOps.h"
#include "dialects/tangent/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using array::Function;

static bool isLinear(Operation *op, const SetVector<Value> &noisy) {
  auto isQuiet = [&](unsigned place) {
    return !noisy.contains(op->getOperand(place));
  };
  auto applied = dyn_cast<array::ApplyOp>(op);
  if (std::optional<Function> function =
          applied ? applied.getFunction() : tangent::getFunction(op))
    return function == Function::Multiply ? isQuiet(0) || isQuiet(1)
           : function == Function::Divide
               ? isQuiet(1)
               : llvm::is_contained({Function::Add, Function::Subtract,
                                     Function::Negative, Function::Where},
                                    *function);
  if (auto reduce = dyn_cast<array::ReduceOp>(op))
    return reduce.getKind() == array::Reduction::Sum;
  if (auto scan = dyn_cast<array::ScanOp>(op))
    return scan.getKind() == array::Reduction::Sum;
  return llvm::all_of(op->getResultTypes(), [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  });
}

/// Adds what `use` passes its value on to.
static void spread(OpOperand &use, SetVector<Value> &noisy) {
  Operation *op = use.getOwner();
  bool isYield = op->hasTrait<OpTrait::IsTerminator>();
  if (!isYield && !isa<scf::ForOp, scf::WhileOp>(op))
    return noisy.insert_range(op->getResults());
  // Each of these lists ends with an entry for each result.
  size_t fromEnd = op->getNumOperands() - use.getOperandNumber();
  Operation *owner = isYield ? op->getParentOp() : op;
  if (isa<ode::SolveOp>(owner))
    return;
  noisy.insert(owner->getResults().take_back(fromEnd).front());
  if (isa<scf::ForOp, scf::WhileOp>(owner))
    for (Region &region : owner->getRegions())
      noisy.insert(region.getArguments().take_back(fromEnd).front());
}

LogicalResult frontend::checkLinearInNoise(Region &body) {
  SetVector<Value> noisy;
  body.walk([&](ode::NoiseOp op) { noisy.insert(op); });
  for (size_t next = 0; next < noisy.size(); ++next)
    for (OpOperand &use : Value(noisy[next]).getUses()) {
      if (isa<tensor::DimOp>(use.getOwner()))
        continue;
      if (!isLinear(use.getOwner(), noisy))
        return emitError(
            use.getOwner()->getLoc(),
            "noise can only be scaled and added, as in x' = a + b * w");
      spread(use, noisy);
    }
  return success();
}

LogicalResult frontend::removeUnreadNoise(Region &region) {
  SmallVector<ode::NoiseOp> draws;
  region.walk([&](ode::NoiseOp op) { draws.push_back(op); });
  SetVector<Value> noisy(draws.begin(), draws.end());
  for (size_t next = 0; next < noisy.size(); ++next)
    for (OpOperand &use : Value(noisy[next]).getUses()) {
      if (use.getOwner() == region.front().getTerminator())
        return emitError(
            region.getLoc(),
            "an event cannot read noise, which has no value at one time; for "
            "its integral, add a state whose derivative it is");
      if (!isa<tensor::DimOp>(use.getOwner()))
        spread(use, noisy);
    }
  for (ode::NoiseOp op : draws) {
    op.replaceAllUsesWith(Emitter(op.getLoc(), op).real(op.getType(), 0).get());
    op.erase();
  }
  return success();
}
