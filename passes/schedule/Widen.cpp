//===- Widen.cpp - Running scalar code in the lanes of a vector -----------===//

#include "passes/schedule/Widen.h"

#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;

Val Widener::getWide(Value value) {
  Val mapped = e(mapping.lookupOrDefault(value));
  if (!isShared(value) || options.lanes == 1)
    return mapped;
  return e.make<vector::BroadcastOp>(getWideType(value.getType()), mapped);
}

Vals Widener::getWide(ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return getWide(value); });
}

llvm::MaybeAlign Widener::getAlignment(VectorType type) const {
  uint64_t bytes = type.getElementTypeBitWidth() / 8;
  return llvm::Align(options.isAligned ? bytes * options.lanes : bytes);
}

Vals Widener::widenElementwise(Operation *op) {
  bool mayTrap = !mask.isNull() && !isSpeculatable(op);
  if (!mayTrap && llvm::all_of(op->getOperands(), [&](Value operand) {
        return isShared(operand);
      }))
    return e.wrap(e.clone(*op, mapping)->getResults());
  Vals operands = getWide(op->getOperands());
  // An integer division must not see what idle lanes hold.
  if (mayTrap)
    operands.back() = select(mask, operands.back(), 1);
  Operation *wide = e.clone(*op);
  wide->setOperands(toValues(operands));
  for (OpResult result : wide->getResults())
    result.setType(getWideType(result.getType()));
  return e.wrap(wide->getResults());
}

Vals Widener::widenLoad(memref::LoadOp load) {
  Value buffer = load.getMemRef();
  Value index = load.getIndices()[0];
  VectorType type = getWideType(load.getType());
  if (Val start = options.getAdjacentStart(load); !start.isNull()) {
    if (mask.isNull())
      return {e.make<vector::LoadOp>(type, buffer, ValueRange(start.get()),
                                     /*nontemporal=*/false,
                                     getAlignment(type))};
    return {e.make<vector::MaskedLoadOp>(type, buffer, ValueRange(start.get()),
                                         mask, e.integer(type, 0))};
  }
  if (isShared(index) && !isConditional)
    return e.wrap(e.clone(*load, mapping)->getResults());
  Val indices = getWide(index);
  if (!mask.isNull())
    return {e.make<vector::GatherOp>(type, buffer, ValueRange(e.index(0).get()),
                                     indices, mask, e.integer(type, 0))};
  return {joinLanes(llvm::map_to_vector(
      splitLanes(indices), [&](Val lane) { return e.load(buffer, {lane}); }))};
}

void Widener::widenStore(memref::StoreOp store) {
  Value buffer = store.getMemRef();
  Value value = getWide(store.getValue());
  if (Val start = options.getAdjacentStart(store); !start.isNull()) {
    if (mask.isNull())
      vector::StoreOp::create(e, value, buffer, start.get(),
                              /*nontemporal=*/false,
                              getAlignment(cast<VectorType>(value.getType())));
    else
      vector::MaskedStoreOp::create(e, buffer, start.get(), mask.get(), value);
    return;
  }
  Value indices = getWide(store.getIndices()[0]);
  if (!mask.isNull()) {
    vector::ScatterOp::create(e, Type(), buffer, e.index(0).get(), indices,
                              mask.get(), value);
    return;
  }
  for (auto [element, index] :
       llvm::zip_equal(splitLanes(e(value)), splitLanes(e(indices))))
    memref::StoreOp::create(e, element.get(), buffer, index.get());
}

Vals Widener::widenIf(scf::IfOp branch) {
  Val condition = getWide(branch.getCondition());
  Vals then = emitIf(condition, *branch.thenBlock(), {});
  if (!branch.elseBlock())
    return {};
  return selectEach(condition, then,
                    emitIf(!condition, *branch.elseBlock(), {}));
}

Vals Widener::widenWhile(scf::WhileOp loop) {
  // Besides the loop's own state, carry which lanes still run and the results
  // of those that do not.
  size_t stateSize = loop.getInits().size();
  size_t resultCount = loop.getNumResults();
  Vals start{getMask()};
  llvm::append_range(start, getWide(loop.getInits()));
  for (Type type : loop.getResultTypes())
    start.push_back(e.integer(getWideType(type), 0));

  Vals end = e.loop(
      start,
      [&](ArrayRef<Val> state) {
        Val running = state[0];
        Vals tested =
            emitIf(running, *loop.getBeforeBody(), state.slice(1, stateSize));
        Val goesOn = running & tested[0];
        Vals next{
            e.make<vector::ReductionOp>(vector::CombiningKind::OR, goesOn),
            goesOn};
        llvm::append_range(next,
                           selectEach(running, ArrayRef(tested).drop_front(),
                                      state.take_back(resultCount)));
        return next;
      },
      [&](ArrayRef<Val> state) {
        Vals next{state[0]};
        llvm::append_range(
            next, emitIf(state[0], *loop.getAfterBody(), state.drop_front()));
        llvm::append_range(next, state.drop_front());
        return next;
      });
  return Vals(ArrayRef(end).drop_front());
}

Vals Widener::emitIf(Val condition, Block &block, ArrayRef<Val> arguments) {
  llvm::SaveAndRestore savedMask(mask, condition & getMask());
  llvm::SaveAndRestore savedConditional(isConditional, true);
  return emit(block, arguments);
}

void Widener::emit(Operation &op) {
  if (op.getNumResults() != 0 && mapping.contains(op.getResult(0)))
    return;
  if (options.lanes == 1) {
    e.clone(op, mapping);
    return;
  }
  Location outer = e.getLoc();
  e.setLoc(op.getLoc());
  if (auto load = dyn_cast<memref::LoadOp>(op))
    bind(op.getResults(), widenLoad(load));
  else if (auto store = dyn_cast<memref::StoreOp>(op))
    widenStore(store);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    bind(op.getResults(), widenIf(branch));
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    bind(op.getResults(), widenWhile(loop));
  else
    bind(op.getResults(), widenElementwise(&op));
  e.setLoc(outer);
}

Vals Widener::emit(Block &block, ArrayRef<Val> arguments) {
  bind(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    emit(op);
  return getWide(block.getTerminator()->getOperands());
}

bool ingot::canWiden(Block &body) {
  WalkResult result = body.walk([](Operation *op) {
    bool isKnown = isa<memref::LoadOp, memref::StoreOp, scf::IfOp, scf::WhileOp,
                       arith::ConstantOp, fuse::ReduceOp>(op) ||
                   op->hasTrait<OpTrait::IsTerminator>() ||
                   OpTrait::hasElementwiseMappableTraits(op);
    bool isScalar = llvm::all_of(op->getResultTypes(), [](Type type) {
      return type.isIntOrIndexOrFloat();
    });
    return isKnown && isScalar ? WalkResult::advance()
                               : WalkResult::interrupt();
  });
  return !result.wasInterrupted();
}
