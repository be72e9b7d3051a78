//===- Crowds.cpp - Maps whose points are each the work of many threads ---===//

#include "passes/crowd/Crowds.h"

#include "dialects/host/HostOps.h"
#include "passes/analysis/Bounds.h"
#include "passes/escape/Placement.h"
#include "passes/memory/Serialize.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using ingot::fuse::MapOp;

namespace ingot::crowd {

std::optional<Access> Access::match(Operation *op) {
  if (isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp>(op))
    return Access{op};
  return std::nullopt;
}

void Access::redirect(Value buffer, ValueRange indices) const {
  SmallVector<Value> operands(op->getOperands().take_front(writes() ? 1 : 0));
  operands.push_back(buffer);
  llvm::append_range(operands, indices);
  op->setOperands(operands);
}

SmallVector<Access> findAccesses(Operation *root) {
  SmallVector<Access> accesses;
  root->walk([&](Operation *op) {
    if (std::optional<Access> access = Access::match(op))
      accesses.push_back(*access);
  });
  return accesses;
}

static bool isInside(MapOp map, Value value) {
  return map.getRegion().isAncestor(value.getParentRegion());
}

static void serializeIn(MapOp owner, MapOp map) {
  serialize(map, [&](Value buffer) { return isInside(owner, buffer); });
}

MapOp serializeRows(MapOp map) {
  Emitter e(map.getLoc(), map);
  llvm::SmallBitVector isRowAxis = map.getRowAxes();
  SmallVector<Value> extents[2];
  for (auto [axis, extent] : llvm::enumerate(map.getExtents()))
    extents[isRowAxis[axis] ? 0 : 1].push_back(extent);
  MapOp inner;
  MapOp rows = fuse::emitMap(e, extents[0], {}, {}, [&](ArrayRef<Val> row) {
    inner = fuse::emitMap(e, extents[1], {}, {}, [&](ArrayRef<Val> rest) {
      SmallVector<Value> point;
      for (size_t axis : llvm::seq(isRowAxis.size()))
        point.push_back((isRowAxis[axis] ? row : rest).consume_front());
      return e.inlineBlock(*map.getBody(), point);
    });
    return Vals();
  });
  map.erase();
  serializeIn(rows, inner);
  return rows;
}

void disperse(MapOp map, StringRef reason) {
  map.removeCrowdAttr();
  fuse::noteForExplain(map, fuse::SchedulesAttr,
                       "a thread for each trajectory after all, since " +
                           reason);
}

/// The constant that the kernel begins by requiring an input's size to be, or
/// null.
static Value findPinnedSize(memref::DimOp size) {
  auto input = size.getSource().getDefiningOp<host::InputOp>();
  if (!input || !size.getConstantIndex())
    return {};
  for (Operation *user : input.getSizes()[*size.getConstantIndex()].getUsers())
    if (auto test = dyn_cast<arith::CmpIOp>(user);
        test && test.getPredicate() == arith::CmpIPredicate::eq &&
        matchPattern(test.getRhs(), m_Constant()) &&
        test->getBlock() == input->getBlock() &&
        llvm::any_of(test->getUsers(), [&](Operation *check) {
          return isa<host::RequireOp>(check) &&
                 check->getBlock() == input->getBlock() &&
                 check->isBeforeInBlock(
                     check->getBlock()->findAncestorOpInBlock(*size));
        }))
      return test.getRhs();
  return {};
}

/// Makes each size one value, which the host has if it can.
static void resolveSizes(MapOp map) {
  map.walk([](memref::CastOp cast) {
    cast.getResult().replaceUsesWithIf(cast.getSource(), [](OpOperand &use) {
      return Access::match(use.getOwner()) ||
             isa<memref::DimOp>(use.getOwner());
    });
  });
  simplify(map);
  hoistInvariants(map);
  map.walk([&](memref::DimOp size) {
    if (Value known = findPinnedSize(size))
      size.replaceAllUsesWith(known);
    if (!isInside(map, size.getSource()) && !isInside(map, size.getIndex()))
      size->moveBefore(map);
  });
  hoistInvariants(map);
  simplify(map->getParentOp());
}

/// Dealing points out hides their ranges, so later would be too late.
static void eraseCertainChecks(MapOp map) {
  Bounds constants;
  SmallVector<Operation *> certain;
  map.walk([&](Operation *op) {
    if (isa<host::RequireOp, fuse::CheckOp>(op) &&
        constants.getTruth(op->getOperand(0)).isAlways.isTrue())
      certain.push_back(op);
  });
  for (Operation *check : certain)
    check->erase();
  eraseDeadOps(map);
}

static StringRef findObstacle(MapOp map) {
  Bounds constants;
  StringRef obstacle;
  double stackBytes = 0;
  if (map.hasReduction() || map.getScanIndex())
    return "it is fused with a reduction over the trajectories";
  map.getBody()->walk([&](Operation *op) {
    if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
      return;
    std::optional<Allocation> allocation = Allocation::match(op);
    if (op->getParentOfType<MapOp>() != map) {
      stackBytes += allocation ? allocation->getMostBytes(constants) : 0;
      if (stackBytes > StackBudget / 2.0)
        obstacle = "a comprehension in it has large arrays of its own";
    } else if (!isa<memref::AllocOp>(op) ||
               !llvm::all_of(op->getUsers(), [](Operation *user) {
                 return Access::match(user).has_value();
               })) {
      obstacle = "an array in it changes its place in memory";
    } else if (llvm::any_of(op->getOperands(),
                            [&](Value size) { return isInside(map, size); })) {
      obstacle = "the size of an array in it varies";
    }
  });
  return obstacle;
}

SmallVector<MapOp> prepareMaps(Operation *kernel,
                               ArrayRef<fuse::Crowd> crowds) {
  SmallVector<MapOp> maps, ready;
  kernel->walk([&](MapOp map) {
    if (map.getCrowd() && llvm::is_contained(crowds, *map.getCrowd()) &&
        !map.getThreads() && map.getNumResults() == 0 &&
        !map->getParentOfType<MapOp>())
      maps.push_back(map);
  });
  for (MapOp map : maps) {
    resolveSizes(map);
    eraseCertainChecks(map);
    if (StringRef obstacle = findObstacle(map); !obstacle.empty()) {
      disperse(map, obstacle);
      continue;
    }
    map.getBody()->walk([&](MapOp inner) {
      if (auto owner = inner->getParentOfType<MapOp>(); owner != map)
        serializeIn(owner, inner);
    });
    map.walk([](Operation *op) { op->removeAttr(fuse::RefillAttr); });
    ready.push_back(map);
  }
  return ready;
}

} // namespace ingot::crowd
