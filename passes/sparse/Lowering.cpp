//===- Lowering.cpp - Sparse ops as dense ones and maps -------------------===//

#include "passes/sparse/Lowering.h"

#include "dialects/host/HostOps.h"
#include "passes/support/Cleanup.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

namespace {
class Lowering {
public:
  explicit Lowering(func::FuncOp kernel)
      : e(kernel.getLoc(), kernel.getContext()) {}

  void lowerBlock(Block &block);

private:
  /// Empty if `op` stays.
  SmallVector<Value> emitReplacement(Operation *op);

  Emitter e;
  Flips flips;
};
} // namespace

SmallVector<Value> Lowering::emitReplacement(Operation *op) {
  using Values = SmallVector<Value>;
  auto sum = dyn_cast<ApplyOp>(op);
  if (auto narrowing = dyn_cast<ConvertOp>(op))
    sum = narrowing.getSource().getDefiningOp<ApplyOp>();
  if (sum && !isSparse(sum.getType())) {
    Value updated = lowerSum(e, sum, getElementTypeOrSelf(op->getResult(0)));
    return updated ? Values{updated} : Values();
  }
  return TypeSwitch<Operation *, Values>(op)
      .Case<ReduceEntriesOp, StoreOp>(
          [&](auto known) { return Values{lower(e, known, flips)}; })
      .Case<SampleOp, CollectOp, TakeRowsOp, TopkOp, ArgtopkOp>(
          [&](auto known) { return Values{lower(e, known)}; })
      .Case([&](OverlayOp overlay) { return Values(lower(e, overlay)); })
      .Default(Values());
}

void Lowering::lowerBlock(Block &block) {
  // Last to first, so that a conversion is met before the sum that it narrows,
  // what reads a dense array at entries still sees how it is computed, and the
  // ops that replace one are met in their turn.
  for (Operation *op = &block.back(); op;) {
    e.setInsertionPoint(op);
    e.setLoc(op->getLoc());
    bool isDead = isOpTriviallyDead(op);
    if (SmallVector<Value> results =
            isDead ? SmallVector<Value>() : emitReplacement(op);
        !results.empty()) {
      op->replaceAllUsesWith(results);
      isDead = true;
    }
    if (!isDead)
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          lowerBlock(inner);
    Operation *done = std::exchange(op, op->getPrevNode());
    if (isDead) {
      for (Value result : done->getResults())
        flips.erase(result);
      done->erase();
    }
  }
}

/// What the ops' verifiers leave to check, in a module that was written by
/// hand.
static LogicalResult checkSparseOps(func::FuncOp kernel) {
  Operation *terminator = kernel.front().getTerminator();
  for (auto [result, initial] : llvm::zip_equal(terminator->getOperands(),
                                                host::getInitialValues(kernel)))
    if (initial && isSparse(initial.getType()) &&
        getPattern(result).matrix != initial)
      return terminator->emitOpError(
          "must keep the pattern of an 'inout' matrix");
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (auto overlay = dyn_cast<OverlayOp>(op);
        overlay && !findSupport(overlay.getPattern()).getExact())
      return op->emitOpError("needs the pattern of one stored matrix");
    if (isa<AssembleOp>(op))
      return op->emitOpError("is not supported here");
    if (isa<StoreOp, CollectOp, TakeRowsOp, TopkOp, ArgtopkOp>(op) &&
        (op->getParentOfType<GenerateOp>() ||
         op->getParentOfType<fuse::MapOp>()))
      return op->emitError(
          "a thread cannot make a sparse matrix, or rank its entries; do that "
          "outside the comprehension or the model");
    return success();
  });
  return failure(result.wasInterrupted());
}

LogicalResult ingot::lowerSparseOps(func::FuncOp kernel) {
  auto hasSparse = [](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), isSparse)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!kernel.walk(hasSparse).wasInterrupted())
    return success();
  if (failed(checkSparseOps(kernel)))
    return failure();
  // Equal matrices must be one value, to be seen to share a pattern.
  simplify(kernel);
  Operation *terminator = kernel.front().getTerminator();
  kernel->setAttr(fuse::TrustsIndicesAttr, UnitAttr::get(kernel.getContext()));
  Lowering(kernel).lowerBlock(kernel.front());

  kernel.walk([](UnpackOp op) {
    if (isa<BlockArgument>(op.getSource()))
      return;
    Parts parts = Parts::of(op.getSource());
    op->replaceAllUsesWith(ValueRange{parts.major, parts.minor, parts.values});
  });
  simplify(kernel);
  Emitter e(terminator->getLoc(), terminator);
  for (OpOperand &result : terminator->getOpOperands())
    if (isSparse(result.get().getType()))
      result.set(Parts::of(result.get()).assemble(e, result.get().getType()));
  return success();
}
