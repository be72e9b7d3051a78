//===- Guards.cpp - Skipping the code after a failed check ----------------===//
//
// Structured code has no early exit. So the rest of a block goes under an
// `scf.if`, and each op around a check gets one more result, which says whether
// all has gone well.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Guards.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/schedule/Refill.h"
#include "passes/support/Hoisting.h"

using namespace mlir;
using namespace ingot;

static void append(Operation *op, Value operand) {
  op->insertOperands(op->getNumOperands(), operand);
}

/// Replaces `op` with one that also has an `i1` result, which it returns.
static Value addFlag(Operation *op) {
  OpBuilder builder(op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(builder.getI1Type());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *flagged = builder.create(state);
  op->replaceAllUsesWith(flagged->getResults().drop_back());
  op->erase();
  return flagged->getResults().back();
}

static Value lowerBranch(scf::IfOp branch) {
  if (!branch.elseBlock()) {
    OpBuilder builder(branch);
    builder.createBlock(&branch.getElseRegion());
    scf::YieldOp::create(builder, branch.getLoc());
  }
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    Value isWell = guardBlock(*block);
    append(block->getTerminator(), isWell);
  }
  return addFlag(branch);
}

/// If `startsWell` is set, the loop runs only if it holds.
static Value lowerWhile(scf::WhileOp loop, Value startsWell = {}) {
  Emitter e(loop.getLoc(), loop);
  append(loop, startsWell ? startsWell : e.boolean(true));
  Block &head = *loop.getBeforeBody();
  Value wasWell = head.addArgument(e.getI1Type(), e.getLoc());
  // The test must not run on what a failed body left.
  Value isWell = guardRest(head, head.begin(), wasWell);
  scf::ConditionOp test = loop.getConditionOp();
  e.setInsertionPoint(test);
  test.getConditionMutable().set(e(test.getCondition()) & e(isWell));
  append(test, isWell);

  Block &body = *loop.getAfterBody();
  body.addArgument(e.getI1Type(), e.getLoc());
  isWell = guardBlock(body);
  append(body.getTerminator(), isWell);
  return addFlag(loop);
}

scf::WhileOp ingot::convertToWhile(scf::ForOp loop) {
  Emitter e(loop.getLoc(), loop);
  Vals start = e.wrap(loop.getInits());
  start.insert(start.begin(), e(loop.getLowerBound()));
  Vals results = e.whileLoop(
      start,
      [&](ArrayRef<Val> state) { return state[0] < e(loop.getUpperBound()); },
      [&](ArrayRef<Val> state) {
        Vals next = e.inlineBlock(*loop.getBody(), toValues(state));
        next.insert(next.begin(), state[0] + e(loop.getStep()));
        return next;
      });
  loop.replaceAllUsesWith(toValues(ArrayRef(results).drop_front()));
  loop.erase();
  return results.front().get().getDefiningOp<scf::WhileOp>();
}

/// Lowers the checks in `op`. Returns whether they passed, and the last op that
/// runs whether or not they did.
static std::pair<Value, Operation *> lower(Operation *op) {
  if (auto require = dyn_cast<host::RequireOp>(op)) {
    Emitter e(op->getLoc(), op);
    auto values = llvm::map_to_vector(require.getValues(), [&](Value value) {
      return e(value).to(e.getI64Type()).get();
    });
    // A message with more values than a fault holds keeps its first ones.
    std::string message = require.getMessage().str();
    for (; values.size() > fuse::MostCheckValues; values.pop_back())
      message.replace(message.rfind("{}"), 2, "?");
    Value holds = require.getCondition();
    Operation *check = fuse::CheckOp::create(e, holds, message, values);
    op->erase();
    return {holds, check};
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    op = convertToWhile(loop);
  Value isWell = isa<scf::IfOp>(op) ? lowerBranch(cast<scf::IfOp>(op))
                                    : lowerWhile(cast<scf::WhileOp>(op));
  return {isWell, isWell.getDefiningOp()};
}

/// The uses, from `end` on, of what the ops from `first` up to there compute.
static SmallVector<OpOperand *> findUsesAfter(Block::iterator first,
                                              Operation *end) {
  SmallVector<OpOperand *> uses;
  for (Operation &op :
       llvm::make_range(end->getIterator(), end->getBlock()->end()))
    op.walk([&](Operation *user) {
      for (OpOperand &use : user->getOpOperands())
        if (Operation *source = use.get().getDefiningOp();
            source && source->getBlock() == end->getBlock() &&
            !source->isBeforeInBlock(&*first) && source->isBeforeInBlock(end))
          uses.push_back(&use);
    });
  return uses;
}

/// Puts the ops from `first` up to `end` under `isWell`. If they are skipped,
/// later ones get zeros for what they compute. Returns whether all went well.
static Value guardRange(Block::iterator first, Operation *end, Value isWell) {
  if (&*first == end)
    return isWell;
  Emitter e(end->getLoc(), end);
  SmallVector<OpOperand *> uses = findUsesAfter(first, end);
  Block *rest = new Block;
  rest->getOperations().splice(rest->end(), end->getBlock()->getOperations(),
                               first, end->getIterator());
  SmallVector<Value> yielded;
  DenseMap<Value, size_t> places;
  for (OpOperand *use : uses)
    if (places.try_emplace(use->get(), yielded.size()).second)
      yielded.push_back(use->get());

  auto branch =
      scf::IfOp::create(e, ValueRange(yielded).getTypes(), isWell,
                        /*addThenBlock=*/false, /*addElseBlock=*/true);
  branch.getThenRegion().push_back(rest);
  for (OpOperand *use : uses)
    use->set(branch.getResult(places.at(use->get())));
  e.setInsertionPointToEnd(rest);
  Operation *yield = scf::YieldOp::create(e, yielded);
  append(yield, guardBlock(*rest));

  e.setInsertionPointToEnd(branch.elseBlock());
  auto zeros =
      llvm::map_to_vector(branch.getResultTypes(), [&](Type type) -> Value {
        return e.integer(type, 0);
      });
  zeros.push_back(e.boolean(false));
  scf::YieldOp::create(e, zeros);
  return addFlag(branch);
}

Value ingot::guardRest(Block &block, Block::iterator first, Value isWell) {
  // A loop that is to be refilled must stay in its block, so it guards itself.
  scf::WhileOp loop = findRefilledLoop(block);
  if (!loop || loop->isBeforeInBlock(&*first))
    return guardRange(first, block.getTerminator(), isWell);
  auto isBuffer = llvm::IsaPred<memref::AllocaOp>;
  first = std::find_if_not(first, block.end(), isBuffer);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::make_range(first, block.end())))
    if (isBuffer(op))
      op.moveBefore(&*first);
  isWell = lowerWhile(loop, guardRange(first, loop, isWell));
  return guardRange(std::next(isWell.getDefiningOp()->getIterator()),
                    block.getTerminator(), isWell);
}

Value ingot::guardBlock(Block &block) {
  auto failing = llvm::find_if(block, mayFail);
  if (failing == block.end())
    return Emitter(block.back().getLoc(), block.getTerminator()).boolean(true);
  auto [isWell, last] = lower(&*failing);
  return guardRest(block, std::next(last->getIterator()), isWell);
}

void ingot::waitForFaults(Emitter &e) {
  Value record = host::FaultsOp::create(
      e, MemRefType::get({ShapedType::kDynamic}, e.getI64Type()));
  host::ReadOp::create(
      e, e.getI64Type(),
      e.make<memref::ExtractAlignedPointerAsIndexOp>(record).get());
}
