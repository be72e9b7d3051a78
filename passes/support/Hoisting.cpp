//===- Hoisting.cpp - Moving code ahead of maps ---------------------------===//

#include "passes/support/Hoisting.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot;

bool ingot::mayFail(Operation &op) {
  return op.walk([](host::RequireOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

bool ingot::isHarmless(Operation &op) {
  return op.getNumRegions() == 0 && isPure(&op) && !isa<tensor::ExtractOp>(op);
}

/// Whether `op` and all that is nested in it use only values that `accept`s.
static bool usesOnly(Operation *op, function_ref<bool(Value)> accept) {
  bool accepted = llvm::all_of(op->getOperands(), accept);
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    accepted &= accept(use->get());
  });
  return accepted;
}

bool ingot::holdsMap(Operation &op) {
  return op
      .walk<WalkOrder::PreOrder>(
          [](fuse::MapOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

SmallVector<Block *> ingot::findBlocksWithMaps(Operation *root) {
  SmallVector<Block *> blocks;
  root->walk([&](Block *block) {
    if (llvm::any_of(*block, holdsMap))
      blocks.push_back(block);
  });
  return blocks;
}

void ingot::hoistPrologue(Block &block) {
  auto found = llvm::find_if(block, holdsMap);
  if (found == block.end())
    return;
  Operation *first = &*found;
  DenseSet<Operation *> staying;
  bool followsCheck = false;
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(first->getIterator(), std::prev(block.end())))) {
    bool isPrologue =
        isa<host::RequireOp, host::OutputOp, host::OutputPartOp>(op) ||
        isHarmless(op) ||
        (!followsCheck && (isa<memref::AllocOp>(op) ||
                           (isMemoryEffectFree(&op) && !holdsMap(op))));
    if (isPrologue && usesOnly(&op, [&](Value value) {
          return !staying.contains(value.getDefiningOp());
        })) {
      op.moveBefore(first);
      continue;
    }
    staying.insert(&op);
    // A check in one of the host's own maps does not stop the host.
    followsCheck |= mayFail(op) && (!isa<fuse::MapOp>(op) ||
                                    op.getParentOfType<fuse::MapOp>());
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
        !isa<gpu::ShuffleOp>(op) &&
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) &&
        llvm::all_of(op->getOperands(), isOutside))
      op->moveBefore(map);
  });
}
