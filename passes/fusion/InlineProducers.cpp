//===- InlineProducers.cpp - Recomputing instead of storing ---------------===//
//
// Maps are visited last to first, so when a producer's turn comes its consumers
// are already whole and its own body is still one operation. Each distinct read
// gets one copy of that body, which keeps the work linear in the result's size.
//
//===----------------------------------------------------------------------===//

#include "passes/fusion/Fusion.h"

#include "passes/escape/Placement.h"
#include "passes/fusion/SinkLoops.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

/// A chain of stencils recomputes its first link at ever more offsets. Beyond
/// this many in one consumer, which a 3 x 3 x 3 stencil still fits, a trip
/// through memory is cheaper.
constexpr size_t MostRecomputations = 27;
/// Each link of a chain is recomputed for every later map that reads any of it.
/// Without a limit on those, its cost would be the square of its length.
constexpr size_t MostConsumersOfChain = 16;

namespace {
/// Reads in one block at one index, which can share a copy of the producer.
using ReadGroup = SmallVector<tensor::ExtractOp, 2>;
using ReadsByConsumer = llvm::MapVector<Operation *, SmallVector<ReadGroup>>;
} // namespace

static bool readSameElement(tensor::ExtractOp a, tensor::ExtractOp b) {
  return a->getBlock() == b->getBlock() &&
         llvm::equal(a.getIndices(), b.getIndices());
}

static unsigned getWidth(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isIndex() ? IndexType::kInternalStorageBitWidth
                           : element.getIntOrFloatBitWidth();
}

/// Whether computing an element costs about as little as reading a stored one.
static bool isTrivial(MapOp producer) {
  SmallVector<tensor::ExtractOp> reads;
  bool isCostly = producer.hasLoop() || producer.hasReduction();
  producer.walk([&](Operation *op) {
    if (auto read = dyn_cast<tensor::ExtractOp>(op))
      reads.push_back(read);
    isCostly |= isa_and_present<math::MathDialect>(op->getDialect());
  });
  if (isCostly || reads.size() != 1)
    return !isCostly && reads.empty();
  // What narrows an array that would be stored is better stored in its place.
  auto source = reads[0].getTensor().getDefiningOp<MapOp>();
  return !source || !source->hasOneUse() || !source.getUpdates().empty() ||
         source.getStored() || source.hasLoop() || source.hasReduction() ||
         source.getScanIndex() || !source.hasSameSpace(producer) ||
         producer.getNumResults() != 1 ||
         getWidth(producer.getResult(0)) >= getWidth(reads[0]) ||
         isTrivial(source);
}

/// The outermost map around `read` that is not around `producer` too. A thread
/// may also read its own arrays outside any, and then this is the read itself.
/// Null if the read is the host's, or would repeat a costly producer in a loop.
static Operation *findConsumer(MapOp producer, Operation *read) {
  Operation *consumer = producer->getParentOfType<MapOp>() ? read : nullptr;
  size_t loops = 0;
  for (Operation *op = read; op->getBlock() != producer->getBlock();) {
    op = op->getParentOp();
    if (isa<MapOp>(op))
      consumer = op;
    loops += isa<MapOp, LoopLikeOpInterface>(op) ? 1 : 0;
  }
  return loops > (isa_and_present<MapOp>(consumer) ? 1 : 0) &&
                 !isTrivial(producer)
             ? nullptr
             : consumer;
}

/// Fails if the producer's results are also needed whole, in memory.
static FailureOr<ReadsByConsumer> collectReads(MapOp producer) {
  ReadsByConsumer reads;
  for (Operation *user : producer->getResults()
                             .take_front(producer.getOuts().size())
                             .getUsers()) {
    auto read = dyn_cast<tensor::ExtractOp>(user);
    Operation *consumer = findConsumer(producer, user);
    if (!read || !consumer ||
        (consumer == read && (producer.hasLoop() || producer.hasReduction())))
      return failure();
    SmallVector<ReadGroup> &groups = reads[consumer];
    auto *group = llvm::find_if(groups, [&](const ReadGroup &candidate) {
      return readSameElement(candidate.front(), read);
    });
    if (group == groups.end())
      groups.push_back({read});
    else
      group->push_back(read);
  }
  return reads;
}

/// Whether `producer` takes a part of an array that is changed before a
/// consumer runs. Recomputing the part there would need a copy of the whole.
static bool outlivesItsSource(MapOp producer, const ReadsByConsumer &reads) {
  auto precedesAConsumer = [&](Operation *op) {
    return llvm::any_of(llvm::make_first_range(reads),
                        [&](Operation *consumer) {
                          return op->isBeforeInBlock(
                              op->getBlock()->findAncestorOpInBlock(*consumer));
                        });
  };
  for (auto read : producer.getBody()->getOps<tensor::ExtractOp>()) {
    if (read.getIndices().size() <= producer.getPoint().size())
      continue;
    for (Operation *user : read.getTensor().getUsers())
      if (auto map = dyn_cast<MapOp>(user);
          map && map->getBlock() == producer->getBlock() &&
          llvm::is_contained(map.getUpdates(), read.getTensor()) &&
          producer->isBeforeInBlock(map) && precedesAConsumer(map))
        return true;
  }
  return false;
}

static bool isRecomputedTooOften(const ReadsByConsumer &reads) {
  return llvm::any_of(reads, [](const auto &entry) {
    return entry.second.size() > MostRecomputations;
  });
}

static bool endsLongChain(MapOp producer, const ReadsByConsumer &reads) {
  return reads.size() > MostConsumersOfChain &&
         llvm::all_of(llvm::make_first_range(reads), llvm::IsaPred<MapOp>) &&
         llvm::any_of(producer.getBody()->getOps<tensor::ExtractOp>(),
                      [](tensor::ExtractOp read) {
                        auto source = read.getTensor().getDefiningOp<MapOp>();
                        return source && source.getUpdates().empty() &&
                               !source.getStored() && !source.hasReduction() &&
                               !source.hasLoop() && !source.getScanIndex();
                      });
}

/// Workspace is dealt to threads that have no team. Each tensor counts here,
/// though many will share a buffer.
static bool mayNeedWorkspace(MapOp producer) {
  double bytes = 0;
  producer.getBody()->walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (auto tensor = dyn_cast<TensorType>(type))
        bytes += tensor.hasStaticShape()
                     ? static_cast<double>(tensor.getNumElements()) *
                           getElementBytes(tensor)
                     : INFINITY;
  });
  return bytes > StackBudget;
}

/// A loop is worth moving, but not repeating: it goes only into a sole consumer
/// that reads each of its elements once. If its points also add to a histogram,
/// or to the tally, none may be left out.
static bool runsOncePerElement(MapOp producer, const ReadsByConsumer &reads) {
  if (reads.size() != 1 || reads.front().second.size() != 1)
    return false;
  auto consumer = cast<MapOp>(reads.front().first);
  tensor::ExtractOp read = reads.front().second.front().front();
  // Every thread of a block must get to a sorting op, and a loop may end a
  // point early.
  if (consumer.findSortingOp() || !canShareLines(producer, consumer))
    return false;
  bool counts = producer
                    .walk([](Operation *op) {
                      return isa<memref::AtomicRMWOp>(op)
                                 ? WalkResult::interrupt()
                                 : WalkResult::advance();
                    })
                    .wasInterrupted();
  if ((counts || !producer.getUpdates().empty()) &&
      !visitsEveryPoint(producer, read))
    return false;
  auto reduce = dyn_cast<fuse::ReduceOp>(read->getParentOp());
  if (!reduce)
    return read->getBlock() == consumer.getBody() && !consumer.hasReduction() &&
           !consumer.getScanIndex() && consumer.isPoint(read.getIndices());
  if (reduce->getParentOp() != consumer || mayNeedWorkspace(producer))
    return false;
  auto isIndex = [&](Value index) {
    return llvm::is_contained(read.getIndices(), index);
  };
  llvm::SmallBitVector rowAxes = consumer.getRowAxes();
  return llvm::all_of(reduce.getTerms().getArguments(), isIndex) &&
         llvm::all_of(rowAxes.set_bits(), [&](unsigned axis) {
           return isIndex(consumer.getPoint()[axis]);
         });
}

/// A reduction goes into a sole consumer that reads one element of it for each
/// of its own rows, as softmax does. It is then computed once, ahead of all its
/// reads, which this moves to the top of the consumer.
static bool hoistRowReads(MapOp producer, ReadsByConsumer &reads) {
  if (reads.size() != 1)
    return false;
  auto consumer = cast<MapOp>(reads.front().first);
  ValueRange index = reads.front().second.front().front().getIndices();
  // What each of the producer's row axes becomes.
  SmallVector<Value> rows;
  llvm::SmallBitVector rowAxes = producer.getRowAxes();
  for (unsigned axis : rowAxes.set_bits())
    rows.push_back(index[axis]);
  bool isAvailableAtTop = llvm::all_of(index, [&](Value entry) {
    return llvm::is_contained(consumer.getPoint(), entry) ||
           !consumer.getRegion().isAncestor(entry.getParentRegion());
  });
  if (consumer.hasLoop() || consumer.getScanIndex() || !isAvailableAtTop ||
      (consumer.hasReduction() &&
       consumer.getAxesOf(rows) != consumer.getRowAxes()))
    return false;

  ReadGroup all;
  for (const ReadGroup &group : reads.front().second)
    llvm::append_range(all, group);
  if (!llvm::all_of(all, [&](tensor::ExtractOp read) {
        // Under a condition, the index may be out of range where it is false.
        return llvm::equal(read.getIndices(), index) &&
               isa<MapOp, fuse::ReduceOp>(read->getParentOp());
      }))
    return false;
  for (tensor::ExtractOp read : all)
    read->moveBefore(&consumer.getBody()->front());
  reads.front().second = {all};
  return true;
}

static void inlineInto(MapOp producer, ReadGroup &group) {
  tensor::ExtractOp first = *llvm::min_element(
      group, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  Emitter e(first.getLoc(), first);
  Vals elements = e.inlineBlock(*producer.getBody(), first.getIndices());
  for (tensor::ExtractOp read : group) {
    read.replaceAllUsesWith(
        elements[cast<OpResult>(read.getTensor()).getResultNumber()].get());
    read.erase();
  }
}

void ingot::inlineProducers(Block &block) {
  auto maps = llvm::to_vector(block.getOps<MapOp>());
  for (MapOp producer : llvm::reverse(maps)) {
    bool isLoop = producer.hasLoop() && !producer.hasReduction();
    bool hasUpdates = !producer.getUpdates().empty();
    if (producer.getOuts().empty() || producer.getScanIndex() ||
        producer.findSortingOp() || producer.getStored() ||
        producer.getCrowd() ||
        (hasUpdates && !(isLoop && onlyScatters(producer))))
      continue;
    if (isLoop && !mayNeedWorkspace(producer))
      mergeReductionsOf(producer);
    FailureOr<ReadsByConsumer> reads = collectReads(producer);
    if (succeeded(reads) &&
        (producer.hasReduction() || isRecomputedTooOften(*reads))) {
      // Some of the indices may be equal without being one value yet.
      for (Operation *consumer : llvm::make_filter_range(
               llvm::make_first_range(*reads), llvm::IsaPred<MapOp>)) {
        simplify(consumer);
        hoistInvariants(consumer);
      }
      reads = collectReads(producer);
    }
    if (failed(reads) || isRecomputedTooOften(*reads) ||
        endsLongChain(producer, *reads) || outlivesItsSource(producer, *reads))
      continue;
    if (producer.hasReduction()
            ? !hoistRowReads(producer, *reads)
            : isLoop && !runsOncePerElement(producer, *reads))
      continue;
    if (hasUpdates && failed(handOverUpdates(
                          producer, reads->front().second.front().front())))
      continue;
    for (auto &[consumer, groups] : *reads)
      for (ReadGroup &group : groups)
        inlineInto(producer, group);
    producer.erase();
  }
}
