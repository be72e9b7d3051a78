//===- Widen.cpp - Running scalar code in the lanes of a vector -----------===//

#include "passes/schedule/Widen.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;

namespace {
class Widener {
public:
  Widener(Emitter &e, const WidenOptions &options)
      : e(e), options(options), mask(options.mask) {}

  /// Returns the operands of the block's terminator, as vectors.
  Vals widenBlock(Block &block, ArrayRef<Val> arguments);

private:
  /// Likewise, for only the running lanes at which `condition` holds.
  Vals widenBlockIf(Val condition, Block &block, ArrayRef<Val> arguments);
  Vals widenElementwise(Operation *op);
  Vals widenLoad(memref::LoadOp load);
  void widenStore(memref::StoreOp store);
  Vals widenIf(scf::IfOp branch);
  Vals widenWhile(scf::WhileOp loop);

  VectorType getWideType(Type element) const {
    return VectorType::get(options.lanes, element);
  }
  bool isShared(Value value) const {
    return !isa<VectorType>(mapping.lookupOrDefault(value).getType());
  }
  Val getWide(Value value);
  Vals getWide(ValueRange values);
  Val getMask() {
    return mask.isNull() ? e.integer(getWideType(e.getI1Type()), 1) : mask;
  }
  llvm::MaybeAlign getAlignment(VectorType type) const;

  Emitter &e;
  const WidenOptions &options;
  IRMapping mapping;
  Val mask;
  /// Under a condition, it may be that no lane runs.
  bool isConditional = false;
};
} // namespace

Val Widener::getWide(Value value) {
  Val mapped = e(mapping.lookupOrDefault(value));
  if (!isShared(value))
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
  SmallVector<Value> elements;
  for (int64_t lane = 0; lane < options.lanes; ++lane)
    elements.push_back(
        e.load(buffer, {e.make<vector::ExtractOp>(indices, lane)}));
  return {e.make<vector::FromElementsOp>(type, elements)};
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
  for (int64_t lane = 0; lane < options.lanes; ++lane)
    memref::StoreOp::create(e, e.make<vector::ExtractOp>(value, lane).get(),
                            buffer,
                            e.make<vector::ExtractOp>(indices, lane).get());
}

static Vals selectEach(Val condition, ArrayRef<Val> then,
                       ArrayRef<Val> otherwise) {
  Vals chosen;
  for (auto [a, b] : llvm::zip_equal(then, otherwise))
    chosen.push_back(select(condition, a, b));
  return chosen;
}

Vals Widener::widenIf(scf::IfOp branch) {
  Val condition = getWide(branch.getCondition());
  Vals then = widenBlockIf(condition, *branch.thenBlock(), {});
  if (!branch.elseBlock())
    return {};
  return selectEach(condition, then,
                    widenBlockIf(!condition, *branch.elseBlock(), {}));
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
        Vals tested = widenBlockIf(running, *loop.getBeforeBody(),
                                   state.slice(1, stateSize));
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
        llvm::append_range(next, widenBlockIf(state[0], *loop.getAfterBody(),
                                              state.drop_front()));
        llvm::append_range(next, state.drop_front());
        return next;
      });
  return Vals(ArrayRef(end).drop_front());
}

Vals Widener::widenBlockIf(Val condition, Block &block,
                           ArrayRef<Val> arguments) {
  llvm::SaveAndRestore savedMask(mask, condition & getMask());
  llvm::SaveAndRestore savedConditional(isConditional, true);
  return widenBlock(block, arguments);
}

Vals Widener::widenBlock(Block &block, ArrayRef<Val> arguments) {
  mapping.map(block.getArguments(), toValues(arguments));
  for (Operation &op : block.without_terminator()) {
    e.setLoc(op.getLoc());
    Vals results;
    if (auto load = dyn_cast<memref::LoadOp>(op))
      results = widenLoad(load);
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      widenStore(store);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      results = widenIf(branch);
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      results = widenWhile(loop);
    else
      results = widenElementwise(&op);
    mapping.map(op.getResults(), toValues(results));
  }
  return getWide(block.getTerminator()->getOperands());
}

bool ingot::canWiden(Block &body) {
  WalkResult result = body.walk([](Operation *op) {
    bool isKnown = isa<memref::LoadOp, memref::StoreOp, scf::IfOp, scf::WhileOp,
                       arith::ConstantOp>(op) ||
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

void ingot::widen(Emitter &e, Block &body, ArrayRef<Val> arguments,
                  const WidenOptions &options) {
  Location location = e.getLoc();
  Widener(e, options).widenBlock(body, arguments);
  e.setLoc(location);
}
