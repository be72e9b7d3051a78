//===- ProveChecks.cpp - Checks that the host can make once ---------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/analysis/Bounds.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace ingot {
#define GEN_PASS_DEF_PROVECHECKS
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns whether `map` has any checks.
static bool proveChecks(fuse::MapOp map) {
  SmallVector<Operation *> checks;
  DenseSet<std::pair<Block *, Value>> checked;
  map.walk([&](Operation *op) {
    // Only the first fault is reported.
    if (isa<fuse::CheckOp>(op) &&
        !checked.insert({op->getBlock(), op->getOperand(0)}).second)
      op->erase();
    else if (isa<host::RequireOp, fuse::CheckOp>(op))
      checks.push_back(op);
  });
  if (checks.empty())
    return false;

  Emitter e(map.getLoc(), map);
  Bounds bounds(e, map);
  SmallVector<Operation *> certain, likely;
  Val allHold = e.boolean(true);
  for (Operation *check : checks) {
    Val holds = bounds.getTruth(check->getOperand(0)).isAlways.emit(e);
    if (matchPattern(holds.get(), m_One())) {
      certain.push_back(check);
    } else if (!matchPattern(holds.get(), m_Zero())) {
      likely.push_back(check);
      allHold = holds & allHold;
    }
  }
  for (Operation *check : certain)
    check->erase();
  if (likely.empty())
    return true;

  auto branch = scf::IfOp::create(e, allHold.get(), /*withElseRegion=*/true);
  e.setInsertionPointToStart(branch.thenBlock());
  IRMapping copies;
  cast<fuse::MapOp>(e.clone(*map, copies)).setProved(true);
  for (Operation *check : likely)
    copies.lookup(check)->erase();
  map->moveBefore(branch.elseYield());
  return true;
}

namespace {
struct ProveChecksPass : ingot::impl::ProveChecksBase<ProveChecksPass> {
  void runOnOperation() override {
    SmallVector<fuse::MapOp> maps;
    getOperation().walk([&](fuse::MapOp map) {
      if (map.getNumResults() == 0)
        maps.push_back(map);
    });
    if (llvm::count_if(maps, proveChecks) != 0)
      simplify(getOperation());
  }
};
} // namespace
