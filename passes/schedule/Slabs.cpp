//===- Slabs.cpp - Scatters whose columns never meet ----------------------===//

#include "passes/schedule/Slabs.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

static bool isFromHost(MapOp map, Value value) {
  return !map.getRegion().isAncestor(value.getParentRegion());
}

/// The outcome of a test that the last index is in range, or negative.
static std::optional<bool> decide(MapOp map, Value condition, Slabs &slabs) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return decide(map, both.getLhs(), slabs) == true &&
                   decide(map, both.getRhs(), slabs) == true
               ? std::optional(true)
               : std::nullopt;
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || !isFromHost(map, test.getRhs()) ||
      !isLastIndex(map, test.getLhs(), slabs))
    return std::nullopt;
  bool isBelow = test.getPredicate() == arith::CmpIPredicate::slt;
  if (matchPattern(test.getRhs(), m_Zero()) &&
      (isBelow || test.getPredicate() == arith::CmpIPredicate::sge))
    return !isBelow;
  if (!isBelow)
    return std::nullopt;
  Emitter &e = slabs.holds.getEmitter();
  slabs.holds =
      (e(map.getExtents().back()) <= e(test.getRhs()).to(e.getIndexType())) &
      slabs.holds;
  return true;
}

bool ingot::isLastIndex(MapOp map, Value index, Slabs &slabs) {
  Operation *op = index.getDefiningOp();
  if (!op || !(index.getType().isIndex() || index.getType().isInteger(64)))
    return index == map.getPoint().back();
  if (isa<arith::IndexCastOp>(op) ||
      (isa<arith::MaxSIOp>(op) && matchPattern(op->getOperand(1), m_Zero())))
    return isLastIndex(map, op->getOperand(0), slabs);
  // An axis that might broadcast steps by 0 or 1.
  if (isa<arith::MulIOp>(op) && isFromHost(map, op->getOperand(1))) {
    slabs.holds =
        equal(slabs.holds.getEmitter()(op->getOperand(1)), 1) & slabs.holds;
    return isLastIndex(map, op->getOperand(0), slabs);
  }
  auto choice = dyn_cast<arith::SelectOp>(op);
  std::optional<bool> side =
      choice ? decide(map, choice.getCondition(), slabs) : std::nullopt;
  if (!side)
    return false;
  slabs.decided[choice.getCondition()] = *side;
  return isLastIndex(
      map, *side ? choice.getTrueValue() : choice.getFalseValue(), slabs);
}
