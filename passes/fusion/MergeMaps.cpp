//===- MergeMaps.cpp - One launch for maps over the same space ------------===//

#include "passes/fusion/Fusion.h"

#include "passes/support/Hoisting.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

/// Whether `user`, or an op in it, takes a result of `map`.
static bool dependsOn(Operation *user, MapOp map) {
  return llvm::any_of(map->getUsers(),
                      [&](Operation *op) { return user->isAncestor(op); });
}

/// Whether `reader` reads a destination of `writer` that a merged map could
/// then not write in place.
static bool readsAcross(MapOp reader, MapOp writer) {
  for (auto [destination, result] :
       llvm::zip_equal(writer.getDestinations(), writer.getResults())) {
    // All new arrays of a shape share it, and none reads it.
    if (destination.get().getDefiningOp<tensor::EmptyOp>())
      continue;
    for (Operation *user : destination.get().getUsers())
      if (auto read = dyn_cast<tensor::ExtractOp>(user);
          read && reader->isAncestor(read) &&
          !(writer.isOut(result) && reader.isPoint(read.getIndices())))
        return true;
  }
  return false;
}

/// Whether `op` changes a part of an array that `reader` reads. To run after
/// it, `reader` would need a copy of the whole.
static bool updatesInputOf(Operation *op, MapOp reader) {
  auto map = dyn_cast<MapOp>(op);
  return map && llvm::any_of(map.getUpdates(), [&](Value updated) {
           return llvm::any_of(updated.getUsers(), [&](Operation *user) {
             return reader->isProperAncestor(user);
           });
         });
}

/// Whether `op` only fills an array that `second` then updates, and can do so
/// ahead of `first`. That keeps the array alive for longer, which is worth it
/// if the results of a loop need then not be stored.
static bool isFillFor(Operation *op, MapOp first, MapOp second) {
  auto fill = dyn_cast<MapOp>(op);
  if (!fill || !first.hasLoop() || fill.getNumResults() == 0 ||
      !fill.getUpdates().empty() ||
      llvm::none_of(op->getUsers(),
                    [&](Operation *user) { return user == second; }))
    return false;
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return !mayFail(*op) && llvm::none_of(inputs, [&](Value input) {
    Operation *source = input.getDefiningOp();
    return source && source->getBlock() == first->getBlock() &&
           !source->isBeforeInBlock(first);
  });
}

/// Where the merged map can stand, or null if something between the two needs
/// the first and is needed by the second.
static Operation *findPlace(MapOp first, MapOp second) {
  bool isInThread = first->getParentOfType<MapOp>();
  auto between =
      llvm::make_range(std::next(first->getIterator()), second->getIterator());
  // What stops a map is usually near it, so each search starts at that end.
  if (llvm::all_of(llvm::reverse(between), [&](Operation &op) {
        // What is left between them to check may be what makes the second safe.
        return (!mayFail(op) || (!isInThread && isa<MapOp>(op))) &&
               (isFillFor(&op, first, second) ||
                llvm::none_of(op.getUsers(), [&](Operation *user) {
                  return second->isAncestor(user);
                }));
      }))
    return first;
  bool firstCanSink = llvm::all_of(between, [&](Operation &op) {
    return !dependsOn(&op, first) && !updatesInputOf(&op, first) &&
           (!isInThread || !mayFail(*first) || isHarmless(op));
  });
  return firstCanSink ? second : nullptr;
}

static std::optional<StringRef> findScanObstacle(MapOp first, MapOp second) {
  if (!first.getScanIndex() && !second.getScanIndex())
    return std::nullopt;
  if (first.hasReduction() || second.hasReduction())
    return "one has a running sum and the other a reduction";
  if (first.hasLoop() || second.hasLoop())
    return "every thread of a running sum would repeat the other's loop";
  if (!first.getScanIndex() || !second.getScanIndex())
    return std::nullopt;
  if (first.getRowAxes() != second.getRowAxes())
    return "their running sums go along different axes";
  SetVector<Value> inputs;
  for (auto scan : second.getBody()->getOps<fuse::ScanOp>())
    inputs.insert(scan.getTerm());
  fuse::addDependencies(second, inputs);
  if (llvm::any_of(first.getResults(),
                   [&](Value result) { return inputs.contains(result); }))
    return "its running sum needs what that launch computes";
  return std::nullopt;
}

bool ingot::canShareLines(MapOp a, MapOp b) {
  for (MapOp map : {a, b})
    if (!map.getBody()->getOps<fuse::MultiplyRowOp>().empty())
      return false;
  auto findSum = [](MapOp map) {
    auto sums = map.getBody()->getOps<fuse::ReduceLineOp>();
    return sums.empty() ? nullptr : *sums.begin();
  };
  if (!findSum(b))
    std::swap(a, b);
  if (!findSum(b))
    return true;
  if (!findSum(a))
    return !a.hasLoop() && !a.hasReduction();
  // No term may wait for the total of a line.
  for (auto [reader, writer] : {std::pair(a, b), std::pair(b, a)}) {
    SetVector<Value> inputs;
    for (auto sum : reader.getBody()->getOps<fuse::ReduceLineOp>())
      inputs.insert(sum);
    fuse::addDependencies(reader, inputs);
    if (llvm::any_of(writer.getResults(),
                     [&](Value result) { return inputs.contains(result); }))
      return false;
  }
  return findSum(a).hasSameOffsets(findSum(b));
}

/// Why `second` cannot join the earlier `first`, if it cannot.
static std::optional<StringRef> findObstacle(MapOp first, MapOp second) {
  for (OpResult result : first.getResults())
    for (Operation *user : result.getUsers()) {
      if (user == second)
        return "it updates part of what that launch writes";
      auto read = dyn_cast<tensor::ExtractOp>(user);
      if (!read && second->isAncestor(user))
        return "it copies what that launch writes";
      if (read && second->isAncestor(read) &&
          !(first.isOut(result) && second.isPoint(read.getIndices())))
        return "it reads what other points of that launch write";
    }
  if (first.getCrowd() || second.getCrowd())
    return "a large solve has threads of its own";
  if (first.findSortingOp() || second.findSortingOp())
    return "a sort has launches of its own";
  if (!first.hasSameSpace(second))
    return first.getAbout() || second.getAbout()
               ? "they do not run over the same entries"
               : "their shapes are not known to be the same";
  if (!canShareLines(first, second))
    return "a sparse reduction or product deals out its own work";
  if ((first.hasReduction() && second.hasLoop()) ||
      (first.hasLoop() && second.hasReduction()))
    return "every thread of a reduction would repeat the other's loop";
  if (first.hasReduction() && second.hasReduction() &&
      first.getRowAxes() != second.getRowAxes())
    return "they reduce along different axes";
  if (std::optional<StringRef> obstacle = findScanObstacle(first, second))
    return obstacle;
  if (readsAcross(first, second) || readsAcross(second, first))
    return "one overwrites what other points of the other read";
  if (!findPlace(first, second))
    return "a launch between them connects the two";
  return std::nullopt;
}

static MapOp merge(MapOp first, MapOp second) {
  IRRewriter rewriter(findPlace(first, second));
  if (rewriter.getInsertionPoint() == first->getIterator())
    for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
             std::next(first->getIterator()), second->getIterator())))
      if (isFillFor(&op, first, second))
        op.moveBefore(first);
  auto concat = [](ValueRange a, ValueRange b) {
    SmallVector<Value> both(a);
    llvm::append_range(both, b);
    return both;
  };
  auto merged = MapOp::create(
      rewriter, rewriter.getFusedLoc({first.getLoc(), second.getLoc()}),
      first.getExtents(), concat(first.getOuts(), second.getOuts()),
      concat(first.getUpdates(), second.getUpdates()));
  merged.setAboutAttr((first.getAbout() ? first : second).getAboutAttr());
  merged.setStored(first.getStored() || second.getStored());

  fuse::YieldOp yields[] = {first.getYield(), second.getYield()};
  for (Operation *user : llvm::make_early_inc_range(first->getUsers()))
    if (second->isAncestor(user))
      rewriter.replaceOp(
          user, yields[0].getOperand(
                    cast<OpResult>(user->getOperand(0)).getResultNumber()));
  second.walk([&](Operation *op) {
    if (op->getParentOfType<MapOp>() == second)
      TypeSwitch<Operation *>(op)
          .Case<fuse::StoreOp, fuse::ScatterOp, fuse::AdvanceOp>(
              [&](auto write) {
                write.setUpdate(write.getUpdate() + first.getUpdates().size());
              });
  });

  ValueRange outs = merged.getResults().take_front(merged.getOuts().size());
  ValueRange updates = merged.getResults().drop_front(outs.size());
  for (MapOp map : {first, second}) {
    rewriter.mergeBlocks(map.getBody(), merged.getBody(), merged.getPoint());
    map->replaceAllUsesWith(
        concat(outs.take_front(map.getOuts().size()),
               updates.take_front(map.getUpdates().size())));
    outs = outs.drop_front(map.getOuts().size());
    updates = updates.drop_front(map.getUpdates().size());
  }
  rewriter.setInsertionPointToEnd(merged.getBody());
  fuse::YieldOp::create(rewriter, merged.getLoc(),
                        concat(yields[0].getValues(), yields[1].getValues()));
  for (fuse::YieldOp yield : yields)
    yield.erase();
  second.erase();
  first.erase();
  return merged;
}

void ingot::mergeMaps(Block &block) {
  SmallVector<MapOp> launches;
  for (MapOp map : llvm::to_vector(block.getOps<MapOp>())) {
    auto candidates = llvm::reverse(launches);
    auto partner = llvm::find_if(
        candidates, [&](MapOp earlier) { return !findObstacle(earlier, map); });
    if (partner == candidates.end()) {
      launches.push_back(map);
      continue;
    }
    *partner = merge(*partner, map);
  }

  MapOp previous;
  for (MapOp map : block.getOps<MapOp>()) {
    map.setApart(previous ? findObstacle(previous, map) : std::nullopt);
    previous = map;
  }
}
