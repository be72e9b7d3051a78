//===- Cleanup.cpp - Tidying that several passes share --------------------===//

#include "passes/support/Cleanup.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

void ingot::simplify(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (op->getNumRegions() != 0 || op->hasTrait<OpTrait::ConstantLike>())
      return;
    rewriter.setInsertionPoint(op);
    SmallVector<Value> folded;
    if (succeeded(rewriter.tryFold(op, folded)) && !folded.empty())
      rewriter.replaceOp(op, folded);
  });
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Whether `op` and all that is nested in it use only values that `accept`s.
static bool usesOnly(Operation *op, function_ref<bool(Value)> accept) {
  bool accepted = llvm::all_of(op->getOperands(), accept);
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    accepted &= accept(use->get());
  });
  return accepted;
}

void ingot::hoistPrologue(Block &block) {
  auto maps = block.getOps<fuse::MapOp>();
  if (maps.empty())
    return;
  Operation *first = *maps.begin();
  DenseSet<Operation *> staying;
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(first->getIterator(), std::prev(block.end())))) {
    bool isPrologue =
        isa<host::RequireOp, host::OutputOp, memref::AllocOp>(op) ||
        (isMemoryEffectFree(&op) && !isa<fuse::MapOp>(op));
    if (isPrologue && usesOnly(&op, [&](Value value) {
          return !staying.contains(value.getDefiningOp());
        }))
      op.moveBefore(first);
    else
      staying.insert(&op);
  }
}

void ingot::hoistInvariants(Operation *map) {
  Region &body = map->getRegion(0);
  auto isOutside = [&](Value value) {
    return !body.isAncestor(value.getParentRegion());
  };
  body.walk([&](Operation *op) {
    // The host cannot read a device's array, even at an index that it knows.
    if (op->getNumRegions() == 0 && op->getNumResults() != 0 && isPure(op) &&
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) &&
        llvm::all_of(op->getOperands(), isOutside))
      op->moveBefore(map);
  });
}
