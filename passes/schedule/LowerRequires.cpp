//===- LowerRequires.cpp - Giving up a point at a failed check ------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "dialects/support/Loops.h"
#include "passes/schedule/Guards.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERREQUIRES
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

template <typename... Ops> static bool holdsAny(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<Ops...>(op) ? WalkResult::interrupt()
                               : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Guards the code of each point and each term of `map`. If `mayFollowFault`,
/// an earlier launch may have left garbage, on which a loop must not start.
/// Returns whether any may be given up.
static bool guardMap(fuse::MapOp map, bool mayFollowFault) {
  bool mayGiveUp = mayFail(*map) || (mayFollowFault && mayRunForever(map));
  SmallVector<Block *> blocks;
  for (auto reduce : map.getBody()->getOps<fuse::ReduceOp>())
    blocks.push_back(&reduce.getTerms().front());
  if (blocks.empty())
    blocks.push_back(map.getBody());
  // A term that is skipped counts as zero, and its reduction goes on.
  for (Block *block : blocks) {
    if (!mayFollowFault || llvm::none_of(*block, [](Operation &op) {
          return mayRunForever(&op);
        })) {
      if (llvm::any_of(*block, mayFail))
        guardBlock(*block);
      continue;
    }
    Emitter e(map.getLoc(), map);
    Value record = host::FaultsOp::create(
        e, MemRefType::get({ShapedType::kDynamic}, e.getI64Type()));
    e.setInsertionPointToStart(block);
    Val isWell = equal(e.load(record, {e.index(0)}), 0);
    guardRest(*block, e.getInsertionPoint(), isWell);
  }
  return mayGiveUp;
}

/// Whether `map` may write the indices of a sparse matrix, or what leads to
/// them.
static bool mayWriteIndices(fuse::MapOp map) {
  WalkResult result = map.walk([](memref::StoreOp store) {
    Type element = store.getValue().getType();
    return (element.isInteger(32) || element.isInteger(64)) &&
                   isa_and_present<memref::ViewOp, host::OutputPartOp>(
                       store.getMemRef().getDefiningOp())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return result.wasInterrupted();
}

namespace {
struct LowerRequiresPass : ingot::impl::LowerRequiresBase<LowerRequiresPass> {
  void runOnOperation() override {
    SmallVector<fuse::MapOp> maps, checking;
    getOperation().walk([&](fuse::MapOp map) {
      maps.push_back(map);
      if (holdsAny<host::RequireOp, fuse::CheckOp>(map))
        checking.push_back(map);
    });
    bool hasChecked = false;
    for (fuse::MapOp map : maps) {
      bool mayFollowFault =
          hasChecked ||
          (!checking.empty() && map->getParentOfType<LoopLikeOpInterface>());
      Emitter e(map.getLoc(), map);
      // Threads that wait for each other must agree on whether to start, and
      // the record could change while they read it.
      if (map.getThreads() && std::exchange(mayFollowFault, false) &&
          mayRunForever(map))
        waitForFaults(e);
      bool mayGiveUp = guardMap(map, mayFollowFault);
      e.setInsertionPointAfter(map);
      // Dense arrays may hold garbage, since gathers are checked. Sparse
      // indices are trusted.
      if (mayGiveUp && getOperation()->hasAttr(fuse::TrustsIndicesAttr) &&
          mayWriteIndices(map))
        waitForFaults(e);
      // A map with proved checks and the one after it are alternatives.
      hasChecked |= !map.getProved() && llvm::is_contained(checking, map);
    }
  }
};
} // namespace
