//===- Widen.cpp - Running scalar code in the lanes of a vector -----------===//

#include "passes/schedule/Widen.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "passes/schedule/MaskAdditions.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;

/// A shorter side of a branch costs less to run idle than to jump over.
constexpr size_t FewestOpsToSkip = 32;

Value &Memo::lookUp(Operation *op, ArrayRef<Value> operands) {
  SmallVector<Entry, 1> &candidates = entries[operands.back()];
  for (Entry &entry : candidates)
    if (entry.operands == operands &&
        OperationEquivalence::isEquivalentTo(
            entry.op, op, OperationEquivalence::ignoreValueEquivalence, nullptr,
            OperationEquivalence::IgnoreLocations))
      return entry.result;
  return candidates.emplace_back(Entry{op, SmallVector<Value, 3>(operands)})
      .result;
}

Address Widener::locate(Operation *access, Value buffer) {
  Address address = options.locate ? options.locate(access) : Address();
  if (!address.buffer)
    address.buffer = buffer;
  for (auto [index, stride] : address.jumps) {
    if (!isShared(index))
      return {.buffer = buffer};
    address.start = e(mapping.lookupOrDefault(index)) * stride + address.start;
  }
  return address;
}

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
  uint64_t bytes = getElementBytes(type);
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
  auto [start, jumps, buffer, add, isReadOnce] = locate(load, load.getMemRef());
  Value index = load.getIndices()[0];
  if (options.lanes == 1)
    return {e.load(buffer, {start.isNull() ? getWide(index) : start})};
  VectorType type = getWideType(load.getType());
  if (!start.isNull()) {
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
  return {joinLanes(llvm::map_to_vector(splitLanes(indices), [&](Val lane) {
    return e.make<memref::LoadOp>(buffer, ValueRange(lane.get()), isReadOnce);
  }))};
}

void Widener::widenStore(memref::StoreOp store) {
  auto [start, jumps, buffer, add, isReadOnce] =
      locate(store, store.getMemRef());
  Value value = getWide(store.getValue());
  if (options.lanes == 1) {
    Value index = start.isNull() ? getWide(store.getIndices()[0]) : start;
    memref::StoreOp::create(e, value, buffer, index);
    return;
  }
  if (!start.isNull()) {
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

void Widener::widenAtomic(memref::AtomicRMWOp atomic) {
  Address address = locate(atomic, atomic.getMemref());
  Vals values = splitLanes(getWide(atomic.getValue()));
  Vals indices = splitLanes(getWide(atomic.getIndices()[0]));
  Vals running = mask.isNull() ? Vals() : splitLanes(mask);
  for (size_t lane = 0; lane < values.size(); ++lane) {
    auto emitLane = [&] {
      if (address.add)
        return address.add(values[lane], indices[lane]);
      memref::AtomicRMWOp::create(e, atomic.getKind(), values[lane].get(),
                                  address.buffer, indices[lane].get());
    };
    if (running.empty())
      emitLane();
    else
      e.ifThen(running[lane], emitLane);
  }
}

void Widener::widenCheck(fuse::CheckOp check) {
  // One fault is enough to report, so the last lane's that has any stands for
  // all.
  Vals failures = splitLanes(!getWide(check.getCondition()) & getMask());
  auto pick = [&](Value value) {
    Vals lanes = splitLanes(getWide(value));
    Val picked = lanes.front();
    for (auto [fails, lane] :
         llvm::drop_begin(llvm::zip_equal(failures, lanes)))
      picked = select(fails, lane, picked);
    return picked.get();
  };
  Val anyFails = failures.front();
  for (Val fails : llvm::drop_begin(failures))
    anyFails = anyFails | fails;
  fuse::CheckOp::create(e, (!anyFails).get(), check.getMessage(),
                        llvm::map_to_vector(check.getValues(), pick));
}

Vals Widener::widenSide(Val condition, Block &block) {
  size_t size = 0;
  block.walk([&](Operation *) { ++size; });
  if (size < FewestOpsToSkip)
    return emitIf(condition, block, {});
  return e.ifElse(
      e.make<vector::ReductionOp>(vector::CombiningKind::OR,
                                  condition & getMask()),
      [&] { return emitIf(condition, block, {}); },
      [&] {
        return llvm::map_to_vector(
            block.back().getOperandTypes(),
            [&](Type type) { return e.integer(getWideType(type), 0); });
      });
}

Vals Widener::widenIf(scf::IfOp branch) {
  Val condition = getWide(branch.getCondition());
  Vals then = widenSide(condition, *branch.thenBlock());
  if (!branch.elseBlock())
    return {};
  return selectEach(condition, then,
                    widenSide(!condition, *branch.elseBlock()));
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

Vals Widener::widenFor(scf::ForOp loop) {
  Vals start = getWide(loop.getInits());
  ValueRange bounds =
      loop->getOperands().take_front(loop.getNumControlOperands());
  if (!isConditional &&
      llvm::all_of(bounds, [&](Value bound) { return isShared(bound); })) {
    auto shared = [&](Value bound) {
      return e(mapping.lookupOrDefault(bound));
    };
    return e.forRange(shared(bounds[0]), shared(bounds[1]), shared(bounds[2]),
                      start, [&](Val index, ArrayRef<Val> state) {
                        Vals arguments{index};
                        llvm::append_range(arguments, state);
                        return emit(*loop.getBody(), arguments);
                      });
  }
  auto getRunning = [&](Val index) {
    return (index < getWide(loop.getUpperBound())) & getMask();
  };
  start.insert(start.begin(), getWide(loop.getLowerBound()));
  Vals end = e.whileLoop(
      start,
      [&](ArrayRef<Val> state) {
        return e.make<vector::ReductionOp>(vector::CombiningKind::OR,
                                           getRunning(state[0]));
      },
      [&](ArrayRef<Val> state) {
        Val running = getRunning(state[0]);
        Vals next = emitIf(running, *loop.getBody(), state);
        next.insert(next.begin(), state[0] + getWide(loop.getStep()));
        return selectEach(running, next, state);
      });
  return Vals(ArrayRef(end).drop_front());
}

Vals Widener::emitIf(Val condition, Block &block, ArrayRef<Val> arguments) {
  llvm::SaveAndRestore savedMask(mask, condition & getMask());
  llvm::SaveAndRestore savedConditional(isConditional, true);
  return emit(block, arguments);
}

void Widener::emit(Operation &op) {
  if (op.getNumResults() != 0 ? mapping.contains(op.getResult(0))
                              : early.contains(&op))
    return;
  Location outer = e.getLoc();
  e.setLoc(op.getLoc());
  if (options.memo && op.getNumResults() == 1 && op.getNumOperands() != 0 &&
      op.getNumRegions() == 0 &&
      isa<fuse::MapOp, fuse::ReduceOp>(op.getParentOp()) &&
      (isPure(&op) || isa<memref::LoadOp>(op))) {
    Value &known = options.memo->lookUp(
        &op, llvm::map_to_vector(op.getOperands(), [&](Value operand) {
          return mapping.lookupOrDefault(operand);
        }));
    if (!known) {
      emitAfresh(op);
      known = mapping.lookup(op.getResult(0));
    }
    mapping.map(op.getResult(0), known);
  } else {
    emitAfresh(op);
  }
  e.setLoc(outer);
}

void Widener::emitInputs(fuse::MapOp map, ValueRange values) {
  SetVector<Value> inputs(llvm::from_range, values);
  fuse::addDependencies(map, inputs);
  for (Operation &op : *map.getBody())
    if (llvm::any_of(op.getResults(),
                     [&](Value result) { return inputs.contains(result); }))
      emit(op);
}

void Widener::emitEarly(Operation &op) {
  emit(op);
  early.insert(&op);
}

void Widener::emitAfresh(Operation &op) {
  // Only flat buffers come from the host. Any other is the thread's own.
  auto isLocal = [&](Value operand) {
    return isa<MemRefType>(operand.getType()) && mapping.contains(operand);
  };
  if (llvm::any_of(op.getOperands(), isLocal)) {
    e.clone(op, mapping);
    return;
  }
  if (auto load = dyn_cast<memref::LoadOp>(op))
    bind(op.getResults(), widenLoad(load));
  else if (auto store = dyn_cast<memref::StoreOp>(op))
    widenStore(store);
  else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
    widenAtomic(atomic);
  else if (auto masked = dyn_cast<scf::IfOp>(op);
           op.hasAttr(MaskAttr) && isShared(masked.getCondition()) &&
           !isConditional)
    e.ifThen(e(mapping.lookupOrDefault(masked.getCondition())),
             [&] { emit(*masked.thenBlock(), {}); });
  else if (options.lanes == 1)
    e.clone(op, mapping);
  else if (auto check = dyn_cast<fuse::CheckOp>(op))
    widenCheck(check);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    bind(op.getResults(), widenIf(branch));
  else if (auto counted = dyn_cast<scf::ForOp>(op))
    bind(op.getResults(), widenFor(counted));
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    bind(op.getResults(), widenWhile(loop));
  else
    bind(op.getResults(), widenElementwise(&op));
}

Vals Widener::emit(Block &block, ArrayRef<Val> arguments) {
  bind(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    emit(op);
  return getWide(block.getTerminator()->getOperands());
}

bool ingot::canWiden(Block &body) {
  WalkResult result = body.walk([](Operation *op) {
    bool isKnown =
        isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp, scf::ForOp,
            scf::IfOp, scf::WhileOp, arith::ConstantOp, fuse::CheckOp,
            fuse::ReduceOp, fuse::ReduceLineOp, fuse::ScanOp>(op) ||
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
