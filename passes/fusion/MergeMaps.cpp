//===- MergeMaps.cpp - One launch for maps over the same space ------------===//

#include "passes/fusion/Fusion.h"

#include "passes/support/Cleanup.h"

#include "mlir/Transforms/RegionUtils.h"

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
       llvm::zip_equal(writer.getDestinations(), writer.getResults()))
    for (Operation *user : destination.get().getUsers())
      if (auto read = dyn_cast<tensor::ExtractOp>(user);
          read && reader->isAncestor(read) &&
          !(writer.isOut(result) && reader.isPoint(read.getIndices())))
        return true;
  return false;
}

/// Where the merged map can stand, or null if something between the two needs
/// the first and is needed by the second.
static Operation *findPlace(MapOp first, MapOp second) {
  bool firstCanSink = true;
  bool secondCanRise = true;
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode()) {
    firstCanSink &= !dependsOn(op, first);
    secondCanRise &= llvm::none_of(op->getUsers(), [&](Operation *user) {
      return second->isAncestor(user);
    });
  }
  if (secondCanRise)
    return first;
  return firstCanSink ? second : nullptr;
}

/// Why `second` cannot join the earlier `first`, if it cannot.
static std::optional<StringRef> findObstacle(MapOp first, MapOp second) {
  for (OpResult result : first.getResults())
    for (Operation *user : result.getUsers()) {
      if (user == second)
        return "it updates part of what that launch writes";
      auto read = dyn_cast<tensor::ExtractOp>(user);
      if (read && second->isAncestor(read) &&
          !(first.isOut(result) && second.isPoint(read.getIndices())))
        return "it reads what other points of that launch write";
    }
  if (first.getSpace() != second.getSpace())
    return first.getFormat() || second.getFormat()
               ? "they do not run over the same entries"
               : "their shapes are not known to be the same";
  if ((first.hasReduction() && second.hasLoop()) ||
      (first.hasLoop() && second.hasReduction()))
    return "every thread of a reduction would repeat the other's loop";
  if (first.hasReduction() && second.hasReduction() &&
      first.getRowAxes() != second.getRowAxes())
    return "they reduce along different axes";
  if (readsAcross(first, second) || readsAcross(second, first))
    return "one overwrites what other points of the other read";
  if (!findPlace(first, second))
    return "a launch between them connects the two";
  return std::nullopt;
}

static MapOp merge(MapOp first, MapOp second) {
  IRRewriter rewriter(findPlace(first, second));
  auto concat = [](ValueRange a, ValueRange b) {
    SmallVector<Value> both(a);
    llvm::append_range(both, b);
    return both;
  };
  auto merged = MapOp::create(
      rewriter, rewriter.getFusedLoc({first.getLoc(), second.getLoc()}),
      first.getSpace(), concat(first.getOuts(), second.getOuts()),
      concat(first.getUpdates(), second.getUpdates()));

  fuse::YieldOp yields[] = {first.getYield(), second.getYield()};
  for (Operation *user : llvm::make_early_inc_range(first->getUsers()))
    if (second->isAncestor(user))
      rewriter.replaceOp(
          user, yields[0].getOperand(
                    cast<OpResult>(user->getOperand(0)).getResultNumber()));
  second.walk([&](fuse::StoreOp store) {
    store.setUpdate(store.getUpdate() + first.getUpdates().size());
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
