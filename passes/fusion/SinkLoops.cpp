//===- SinkLoops.cpp - Readying a reduction to take in a loop -------------===//

#include "passes/fusion/SinkLoops.h"

#include "passes/support/Cleanup.h"
#include "passes/support/Moments.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;
using fuse::ReduceOp;

static ReduceOp getReduction(Operation *read) {
  return dyn_cast<ReduceOp>(read->getParentOp());
}

/// Whether two reductions of one map read the same element for each term.
static bool readAlike(tensor::ExtractOp a, tensor::ExtractOp b) {
  ReduceOp left = getReduction(a);
  ReduceOp right = getReduction(b);
  if (left->getParentOp() != right->getParentOp() ||
      !llvm::equal(left.getExtents(), right.getExtents()))
    return false;
  return llvm::equal(a.getIndices(), b.getIndices(), [&](Value x, Value y) {
    auto own = dyn_cast<BlockArgument>(x);
    return own && own.getOwner() == a->getBlock()
               ? y == right.getTerms().getArgument(own.getArgNumber())
               : x == y;
  });
}

/// In their order. None, if anything else reads the outs.
static SmallVector<ReduceOp> findReductionsOf(MapOp producer) {
  SetVector<Operation *> found;
  tensor::ExtractOp first;
  for (Value out : producer.getResults().take_front(producer.getOuts().size()))
    for (Operation *user : out.getUsers()) {
      auto read = dyn_cast<tensor::ExtractOp>(user);
      first = first ? first : read;
      if (!read || !getReduction(read) || !readAlike(first, read))
        return {};
      found.insert(getReduction(read));
    }
  auto reductions = llvm::map_to_vector(found, llvm::CastTo<ReduceOp>);
  llvm::sort(reductions,
             [](ReduceOp a, ReduceOp b) { return a->isBeforeInBlock(b); });
  return reductions;
}

static bool areIndependent(MapOp map, ArrayRef<ReduceOp> reductions) {
  SetVector<Value> inputs;
  for (ReduceOp reduce : reductions)
    reduce.walk([&](Operation *op) { inputs.insert_range(op->getOperands()); });
  fuse::addDependencies(map, inputs);
  return llvm::none_of(inputs, [&](Value input) {
    return llvm::is_contained(reductions, input.getDefiningOp());
  });
}

static void merge(ArrayRef<ReduceOp> reductions) {
  ReduceOp last = reductions.back();
  Emitter e(last.getLoc(), last);
  Vals identities;
  for (ReduceOp reduce : reductions)
    identities.append(e.wrap(reduce.getIdentities()));
  auto terms = [&](ArrayRef<Val> index) {
    Vals all;
    for (ReduceOp reduce : reductions)
      all.append(e.inlineBlock(reduce.getTerms().front(), toValues(index)));
    return all;
  };
  auto combine = [&](ArrayRef<Val> a, ArrayRef<Val> b) {
    Vals all;
    for (ReduceOp reduce : reductions) {
      Vals both(a.slice(all.size(), reduce.getNumResults()));
      llvm::append_range(both, b.slice(all.size(), reduce.getNumResults()));
      all.append(e.inlineBlock(reduce.getCombine().front(), toValues(both)));
    }
    return all;
  };
  Vals results =
      fuse::emitReduce(e, last.getExtents(), identities, terms, combine);

  Block *body = last->getBlock();
  ArrayRef<Val> unclaimed = results;
  for (ReduceOp reduce : reductions) {
    for (Value result : reduce.getResults())
      result.replaceAllUsesWith(unclaimed.consume_front());
    reduce.erase();
  }
  sortTopologically(body);
}

void ingot::mergeReductionsOf(MapOp producer) {
  SmallVector<ReduceOp> reductions = findReductionsOf(producer);
  if (reductions.size() < 2)
    return;
  auto consumer = cast<MapOp>(reductions.front()->getParentOp());
  if (takeMomentsInOnePass(consumer))
    reductions = findReductionsOf(producer);
  if (reductions.size() > 1 && areIndependent(consumer, reductions))
    merge(reductions);
  simplify(consumer);
}

static SmallVector<Operation *> findWrites(MapOp map) {
  SmallVector<Operation *> writes;
  map.walk([&](Operation *op) {
    if (fuse::getWrittenUpdate(op) && op->getParentOfType<MapOp>() == map)
      writes.push_back(op);
  });
  return writes;
}

bool ingot::onlyScatters(MapOp map) {
  return llvm::all_of(findWrites(map), llvm::IsaPred<fuse::ScatterOp>);
}

bool ingot::visitsEveryPoint(MapOp producer, tensor::ExtractOp read) {
  auto consumer = read->getParentOfType<MapOp>();
  ReduceOp reduce = getReduction(read);
  SmallVector<Value> unused(read.getIndices());
  for (auto [entry, extent] : llvm::zip_equal(unused, producer.getExtents()))
    if (isOneInteger(extent))
      entry = nullptr;
  auto takeAxis = [&](Value own, Value extent) {
    auto *entry = llvm::find(unused, own);
    if (entry == unused.end())
      return isOneInteger(extent);
    *entry = nullptr;
    return isEqualConstantIntOrValue(
        extent, producer.getExtents()[entry - unused.begin()]);
  };
  llvm::SmallBitVector rowAxes = consumer.getRowAxes();
  for (auto [axis, own, extent] :
       llvm::enumerate(consumer.getPoint(), consumer.getExtents())) {
    // The points of a row share its reductions, which run if there is any.
    bool isShared = reduce && !rowAxes[axis] &&
                    (producer.getUpdates().empty() ||
                     getConstantIntValue(extent).value_or(0) > 0);
    if (!isShared && !takeAxis(own, extent))
      return false;
  }
  if (reduce)
    for (auto [own, extent] :
         llvm::zip_equal(reduce.getTerms().getArguments(), reduce.getExtents()))
      if (!takeAxis(own, extent))
        return false;
  return llvm::none_of(unused, [](Value entry) { return entry != nullptr; });
}

/// Moves `consumer` ahead of all that needs the updates of `producer`, if it
/// can go there.
static LogicalResult moveAheadOfUsers(MapOp consumer, MapOp producer) {
  Operation *place = consumer->getNextNode();
  for (Value update :
       producer.getResults().drop_front(producer.getOuts().size()))
    for (Operation *user : update.getUsers())
      if (Operation *op = producer->getBlock()->findAncestorOpInBlock(*user);
          op->isBeforeInBlock(place))
        place = op;
  if (place == consumer)
    return failure();
  if (consumer->isBeforeInBlock(place))
    return success();
  for (Operation *op = place; op != consumer; op = op->getNextNode())
    if (!isa<MapOp, tensor::EmptyOp>(op) ||
        llvm::any_of(op->getUsers(), [&](Operation *user) {
          return consumer->isAncestor(user);
        }))
      return failure();
  consumer->moveBefore(place);
  return success();
}

LogicalResult ingot::handOverUpdates(MapOp producer, tensor::ExtractOp read) {
  auto consumer = read->getParentOfType<MapOp>();
  if (!getReduction(read) || consumer->getBlock() != producer->getBlock() ||
      failed(moveAheadOfUsers(consumer, producer)))
    return failure();

  for (Operation *write : findWrites(producer)) {
    auto scatter = cast<fuse::ScatterOp>(write);
    scatter.setUpdate(scatter.getUpdate() + consumer.getUpdates().size());
  }
  SmallVector<Value> updates(consumer.getUpdates());
  llvm::append_range(updates, producer.getUpdates());
  IRRewriter rewriter(consumer);
  auto widened =
      MapOp::create(rewriter, consumer.getLoc(), consumer.getExtents(),
                    consumer.getOuts(), updates);
  widened.getRegion().takeBody(consumer.getRegion());
  size_t count = consumer.getNumResults();
  rewriter.replaceOp(consumer, widened.getResults().take_front(count));
  rewriter.replaceAllUsesWith(
      producer.getResults().drop_front(producer.getOuts().size()),
      widened.getResults().drop_front(count));
  return success();
}
