//===- Regions.cpp - Tangents through branches, loops and maps ------------===//

#include "dialects/tangent/Differentiator.h"

#include "dialects/ode/OdeOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace ingot::tangent {

/// What a region passes on, without the condition of a loop.
static ValueRange getYielded(Region &region) {
  Operation &last = region.front().back();
  return last.getOperands().drop_front(isa<scf::ConditionOp>(last) ? 1 : 0);
}

bool Differentiator::findSlots(ValueRange values, Slots &slots) const {
  size_t before = slots.size();
  for (auto [place, value] : llvm::enumerate(values)) {
    Dual dual = get(value);
    for (auto [direction, tangent] : llvm::enumerate(dual.tangents))
      if (!tangent.isNull() &&
          !llvm::is_contained(slots, Slot(place, direction)))
        slots.emplace_back(place, direction);
  }
  llvm::sort(slots);
  return slots.size() != before;
}

SmallVector<Value> Differentiator::getTangents(ValueRange values,
                                               const Slots &slots) const {
  return llvm::map_to_vector(slots, [&](Slot slot) {
    return get(values[slot.first]).getOrZeros(slot.second).get();
  });
}

void Differentiator::bind(ValueRange old, ValueRange made, const Slots &slots) {
  Duals duals;
  for (Value copy : made.take_front(old.size()))
    duals.push_back(holdStill(e(copy)));
  for (auto [slot, tangent] :
       llvm::zip_equal(slots, made.drop_front(old.size())))
    duals[slot.first].tangents[slot.second] = e(tangent);
  for (auto [value, dual] : llvm::zip_equal(old, duals))
    set(value, dual);
}

void Differentiator::copyRegion(Region &from, Region &into, const Slots &slots,
                                size_t first) {
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&into);
  for (BlockArgument argument : from.getArguments())
    block->addArgument(argument.getType(), argument.getLoc());
  for (Slot slot : slots)
    block->addArgument(from.getArgument(first + slot.first).getType(),
                       e.getLoc());
  bind(from.getArguments().take_front(first),
       block->getArguments().take_front(first), {});
  bind(from.getArguments().drop_front(first),
       block->getArguments().drop_front(first), slots);
  for (Operation &op : from.front().without_terminator())
    emit(op);
  e.clone(from.front().back(), copies);
}

void Differentiator::yieldTangents(Region &into, ValueRange values,
                                   const Slots &slots) {
  OpBuilder::InsertionGuard guard(e);
  Operation &last = into.front().back();
  e.setInsertionPoint(&last);
  last.insertOperands(last.getNumOperands(), getTangents(values, slots));
}

Differentiator::Slots Differentiator::emitBranches(Operation &op,
                                                   OperationState &state) {
  Slots slots;
  for (auto [from, into] : llvm::zip_equal(op.getRegions(), state.regions))
    if (!from.empty()) {
      copyRegion(from, *into);
      findSlots(getYielded(from), slots);
    }
  for (auto [from, into] : llvm::zip_equal(op.getRegions(), state.regions))
    if (!from.empty())
      yieldTangents(*into, getYielded(from), slots);
  return slots;
}

// What a pass sets moving is known only once it has been emitted, so that is
// done again until the loop carries it all.
Differentiator::Slots Differentiator::emitLoop(Operation &op,
                                               OperationState &state) {
  ValueRange inits = cast<LoopLikeOpInterface>(op).getInits();
  Region &head = op.getRegions().front(), &body = op.getRegions().back();
  Slots carried, results;
  findSlots(inits, carried);
  do {
    for (std::unique_ptr<Region> &region : state.regions)
      region = std::make_unique<Region>();
    if (isa<scf::ForOp>(op)) {
      results = carried;
    } else {
      copyRegion(head, *state.regions.front(), carried);
      findSlots(getYielded(head), results);
      yieldTangents(*state.regions.front(), getYielded(head), results);
    }
    copyRegion(body, *state.regions.back(), results,
               isa<scf::ForOp>(op) ? 1 : 0);
  } while (findSlots(getYielded(body), carried));
  yieldTangents(*state.regions.back(), getYielded(body), carried);
  state.addOperands(getTangents(inits, carried));
  return results;
}

void Differentiator::emitWithRegions(Operation &op) {
  if (!isa<scf::IfOp, scf::ForOp, scf::WhileOp, array::GenerateOp,
           ode::EnsembleOp>(op)) {
    fail(op.getLoc(),
         "'" + op.getName().getStringRef() + "' has no derivative");
    e.clone(op, copies);
    return;
  }
  OperationState state(op.getLoc(), op.getName(), {}, op.getResultTypes(),
                       op.getAttrs());
  for (Value operand : op.getOperands())
    state.addOperands(copies.lookupOrDefault(operand));
  for (size_t i = 0; i < op.getNumRegions(); ++i)
    state.addRegion();
  Slots slots = isa<scf::ForOp, scf::WhileOp>(op) ? emitLoop(op, state)
                                                  : emitBranches(op, state);
  for (Slot slot : slots)
    state.addTypes(op.getResult(slot.first).getType());
  Operation *copy = e.create(state);
  if (auto ensemble = dyn_cast<ode::EnsembleOp>(copy))
    for (Slot slot : slots)
      ensemble.getPartsMutable().append(
          llvm::to_vector(ensemble.getPartSizes(slot.first)));
  bind(op.getResults(), copy->getResults(), slots);
}

} // namespace ingot::tangent
