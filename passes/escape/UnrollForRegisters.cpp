//===- UnrollForRegisters.cpp - From the stack to registers ---------------===//
//
// A register cannot be indexed, so an array gets there only if each access has
// constant indices. This pass unrolls just the loops that stand in the way, and
// only for arrays where nothing else does.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "passes/escape/DeviceCode.h"
#include "passes/escape/Placement.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace ingot {
#define GEN_PASS_DEF_UNROLLFORREGISTERS
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Enough for a product of two 8 x 8 matrices. The time to compile grows with
/// it.
constexpr double MostUnrolledOps = 8192;

using Loops = SetVector<Operation *>;

/// Whether `value` becomes a constant once some loops are unrolled. Adds them.
static bool findDecidingLoops(Value value, Loops &loops) {
  SetVector<Value> inputs;
  inputs.insert(value);
  for (size_t next = 0; next < inputs.size(); ++next) {
    Operation *op = inputs[next].getDefiningOp();
    if (matchPattern(inputs[next], m_Constant()))
      continue;
    if (scf::ForOp loop = scf::getForInductionVarOwner(inputs[next])) {
      loops.insert(loop);
      inputs.insert_range(loop->getOperands().take_front(3));
    } else if (op && isa<arith::ArithDialect>(op->getDialect())) {
      inputs.insert_range(op->getOperands());
    } else {
      return false;
    }
  }
  return true;
}

/// An upper bound on the ops that `op` becomes if `loops` are unrolled. ptxas
/// goes on to unroll the loops of constant length in those.
static double countOps(Operation *op, const Loops &loops, Bounds &constants,
                       bool isInUnrolled = false) {
  auto loop = dyn_cast<scf::ForOp>(op);
  bool isUnrolled =
      loops.contains(op) || (isInUnrolled && loop && loop.getStaticTripCount());
  double nested = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      nested += countOps(&inner, loops, constants, isInUnrolled || isUnrolled);
  if (!isUnrolled)
    return 1 + nested;
  Interval index = constants.get(loop.getInductionVar());
  double span = index.high.value.getMost() - index.low.value.getLeast();
  double step = constants.get(loop.getStep()).low.value.getLeast();
  return nested * (std::max(span, 0.0) / std::max(step, 1.0) + 1);
}

static Loops chooseLoops(Operation *scope) {
  Bounds constants;
  Loops chosen;
  double limit = countOps(scope, chosen, constants) + MostUnrolledOps;
  scope->walk([&](Operation *op) {
    std::optional<Allocation> allocation = Allocation::match(op);
    if (!allocation)
      return;
    Loops more = chosen;
    auto isDecided = [&](Value index) {
      return findDecidingLoops(index, more);
    };
    if (fitsRegisters(*allocation, isDecided) && more.size() != chosen.size() &&
        countOps(scope, more, constants) <= limit)
      chosen = std::move(more);
  });
  return chosen;
}

/// Copies `op` to `e`, folding as it goes, so that the bounds of an inner loop
/// are constants by the time that it is reached.
static void emitUnrolled(Emitter &e, Operation &op, IRMapping &mapping,
                         const Loops &loops) {
  auto emitBlock = [&](Block &block) {
    for (Operation &inner : block.without_terminator())
      emitUnrolled(e, inner, mapping, loops);
  };
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  if (loops.contains(&op)) {
    auto loop = cast<scf::ForOp>(op);
    auto range = getConstantIntValues(
        getAsOpFoldResult(lookUp(op.getOperands().take_front(3))));
    if (range && (*range)[2] > 0) {
      SmallVector<Value> state = lookUp(loop.getInitArgs());
      Value index = loop.getInductionVar();
      for (int64_t at = (*range)[0]; at < (*range)[1]; at += (*range)[2]) {
        mapping.map(index, e.integer(index.getType(), at).get());
        mapping.map(loop.getRegionIterArgs(), state);
        emitBlock(*loop.getBody());
        state = lookUp(loop.getYieldedValues());
      }
      return mapping.map(loop.getResults(), state);
    }
  }
  if (llvm::any_of(op.getRegions(), [](Region &region) {
        return !region.empty() && !region.hasOneBlock();
      })) {
    e.clone(op, mapping);
    return;
  }

  Operation *copy = e.cloneWithoutRegions(op, mapping);
  for (auto [from, to] : llvm::zip_equal(op.getRegions(), copy->getRegions()))
    for (Block &block : from) {
      OpBuilder::InsertionGuard guard(e);
      e.createBlock(&to);
      for (BlockArgument argument : block.getArguments())
        mapping.map(argument,
                    to.addArgument(argument.getType(), argument.getLoc()));
      emitBlock(block);
      e.clone(block.back(), mapping);
    }
  if (SmallVector<Value> folded; isa<arith::ArithDialect>(op.getDialect()) &&
                                 succeeded(e.tryFold(copy, folded)) &&
                                 !folded.empty()) {
    mapping.map(op.getResults(), folded);
    copy->erase();
  }
}

static void unroll(Operation *scope) {
  if (countStackBytes(scope) == 0)
    return;
  // Turns the sizes of arrays, which bound most loops, into constants.
  simplify(scope);
  Loops loops = chooseLoops(scope);
  SmallVector<Operation *> outermost;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!loops.contains(op))
      return WalkResult::advance();
    outermost.push_back(op);
    return WalkResult::skip();
  });
  for (Operation *loop : outermost) {
    Emitter e(loop->getLoc(), loop);
    IRMapping mapping;
    emitUnrolled(e, *loop, mapping, loops);
    for (Value result : loop->getResults())
      result.replaceAllUsesWith(mapping.lookup(result));
  }
  for (Operation *loop : outermost)
    loop->erase();
  simplify(scope);
}

namespace {
struct UnrollForRegistersPass
    : ingot::impl::UnrollForRegistersBase<UnrollForRegistersPass> {
  void runOnOperation() override {
    DeviceCode code(getOperation());
    for (Operation *scope : code.getScopes())
      unroll(scope);
  }
};
} // namespace
