//===- SplitByEntries.cpp - Which sparse work gets a schedule of its own --===//

#include "passes/Passes.h"

#include "dialects/support/Loops.h"
#include "passes/schedule/AddInCache.h"
#include "passes/schedule/Lines.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace ingot {
#define GEN_PASS_DEF_SPLITBYENTRIES
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using fuse::LocateOp;
using fuse::MapOp;
using fuse::ReduceLineOp;

/// A piece's terms must fit a block's shared memory.
constexpr int64_t MostTermWords = 16;

static void expand(LocateOp op) {
  Emitter e(op.getLoc(), op);
  op.replaceAllUsesWith(
      Lines(op.getOffsets(), e(op.getCount())).find(e(op.getPosition())).get());
  op.erase();
}

static void expand(ReduceLineOp op) {
  Emitter e(op.getLoc(), op);
  auto call = [&](Region &region, ArrayRef<Val> arguments) {
    return e.inlineBlock(region.front(), toValues(arguments))[0];
  };
  Val begin = call(op.getOffsets(), e(op.getLine()));
  Val end = call(op.getOffsets(), e(op.getLine()) + 1);
  Vals total = e.forRange(
      begin, end, e.index(1), e(op.getIdentity()),
      [&](Val position, ArrayRef<Val> earlier) {
        return Vals{
            call(op.getCombine(), {earlier[0], call(op.getTerms(), position)})};
      });
  op.replaceAllUsesWith(total[0].get());
  op.erase();
}

/// Whether `values`, and what `regions` use, come from outside `map`.
static bool areInvariant(MapOp map, ValueRange values,
                         ArrayRef<Region *> regions) {
  SetVector<Value> inputs(llvm::from_range, values);
  for (Region *region : regions)
    getUsedValuesDefinedAbove(*region, *region, inputs);
  return llvm::none_of(inputs, [&](Value input) {
    return map.getRegion().isAncestor(input.getParentRegion());
  });
}

static SmallVector<Operation *> findSharedSums(MapOp map) {
  SmallVector<Operation *> sums;
  int64_t words = 0;
  for (auto sum : map.getBody()->getOps<ReduceLineOp>()) {
    SetVector<Value> inputs;
    inputs.insert(sum);
    fuse::addDependencies(map, inputs);
    // A thread's own arrays, and other sums, are not there for the terms to
    // read.
    bool needsBody = llvm::any_of(llvm::drop_begin(inputs), [&](Value input) {
      return input.getParentBlock() == map.getBody() &&
             (isa<MemRefType>(input.getType()) ||
              input.getDefiningOp<ReduceLineOp>());
    });
    auto first = sums.empty() ? sum : cast<ReduceLineOp>(sums.front());
    bool isOwnLine =
        !map.getPoint().empty() && sum.getLine() == map.getPoint().front();
    if (needsBody || !(isOwnLine || isZeroInteger(sum.getLine())) ||
        sum.getLine() != first.getLine() || !sum.hasSameOffsets(first) ||
        !areInvariant(map, {sum.getTotal(), sum.getIdentity()},
                      {&sum.getOffsets(), &sum.getCombine()}))
      continue;
    words += countWords(sum.getType());
    if (words <= MostTermWords)
      sums.push_back(sum);
  }
  return sums;
}

/// The ops of `map` that the schedule can take apart.
static SmallVector<Operation *> findScheduled(MapOp map) {
  // A point that may be given up goes under a branch.
  if (map.hasReduction() || map.getScanIndex() || mayFail(*map) ||
      mayRunForever(map))
    return {};
  SmallVector<Operation *> ops = findSharedSums(map);
  if (!ops.empty() || map.getPoint().size() != 1 ||
      isOneInteger(map.getExtents()[0]))
    return ops;
  for (auto op : map.getBody()->getOps<LocateOp>())
    if (op.getPosition() == map.getPoint()[0] &&
        areInvariant(map, op.getCount(), &op.getOffsets()))
      ops.push_back(op);
  return ops;
}

namespace {
struct SplitByEntriesPass
    : ingot::impl::SplitByEntriesBase<SplitByEntriesPass> {
  using Base::Base;

  void runOnOperation() override {
    DenseSet<Operation *> scheduled;
    for (MapOp map : findMaps()) {
      simplify(map);
      hoistInvariants(map);
      scheduled.insert_range(findScheduled(map));
      if (map.getAbout() && device != DeviceKind::Cpu)
        addInCache(map);
    }
    getOperation().walk([&](Operation *op) {
      if (scheduled.contains(op))
        return;
      if (auto locate = dyn_cast<LocateOp>(op))
        expand(locate);
      else if (auto sum = dyn_cast<ReduceLineOp>(op))
        expand(sum);
    });
  }

  /// The bufferized maps that do sparse work.
  SmallVector<MapOp> findMaps() {
    SmallVector<MapOp> maps;
    getOperation().walk([&](MapOp map) {
      if (map.getNumResults() == 0 &&
          (map.getAbout() ||
           llvm::any_of(*map.getBody(), llvm::IsaPred<LocateOp, ReduceLineOp>)))
        maps.push_back(map);
    });
    return maps;
  }
};
} // namespace
