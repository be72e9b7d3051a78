//===- Variants.cpp - Which variants a map gets ---------------------------===//
//
// Only the choice is made here. Whether a variant is right for some arguments
// is for its own guard to say.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Variants.h"

#include "passes/schedule/LineVariant.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/Refill.h"
#include "passes/schedule/RowPlan.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// The points of a GPU thread that makes no vector accesses.
constexpr unsigned InterleavedLanes = 4;
/// Each lane of a vector of results passes through shared memory.
constexpr unsigned MostLanesDown = 4;
constexpr unsigned CpuVectorsDown = 8;

/// Whether masked gathers and scatters would cost a CPU more than vectors save.
static bool chasesIndices(const FlatMap &map) {
  int64_t balance = 0;
  map.getBody().walk([&](Operation *op) {
    if (isa<memref::LoadOp, memref::StoreOp>(op))
      balance += isa<fuse::MapOp, fuse::ReduceOp>(op->getParentOp()) ? 0 : 1;
    else if (op->getNumRegions() == 0 && !isa<arith::SelectOp>(op) &&
             !op->hasTrait<OpTrait::IsTerminator>())
      balance -=
          llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ? 1 : 0;
  });
  return balance > 0;
}

/// Whether a point computes too little to keep a processor busy while it waits.
static bool isMostlyMemory(const FlatMap &map) {
  constexpr int MostFloatOps = 24;
  int count = 0;
  WalkResult result = map.getBody().walk([&](Operation *op) {
    bool hasFloats =
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>);
    count += hasFloats ? 1 : 0;
    bool isCostly = isa<scf::ForOp, scf::WhileOp>(op) ||
                    (hasFloats && isa<math::MathDialect>(op->getDialect()));
    return isCostly || count > MostFloatOps ? WalkResult::interrupt()
                                            : WalkResult::advance();
  });
  return !result.wasInterrupted();
}

/// The lanes to use if the accesses that `isVector` picks become vectors, or 1.
static unsigned chooseLanes(const Job &job,
                            function_ref<bool(const LinearAccess &)> isVector) {
  if (!canWiden(job.map.getBody()))
    return 1;
  if (!job.machine.hasThreads)
    return chasesIndices(job.map) ? 1
                                  : std::max(job.machine.vectorBits / 32, 1U);
  // A GPU thread takes several points only to widen its accesses.
  int64_t widest = 0;
  for (const LinearAccess &access : job.map.getAccesses())
    if (isVector(access))
      widest = std::max(widest, access.elementBytes);
  return widest == 0 || job.map.isIrregular ? 1 : GpuVectorBytes / widest;
}

static unsigned chooseStridedLanes(const Job &job) {
  if (!job.machine.hasThreads)
    return chooseLanes(job, [](const LinearAccess &) { return false; });
  // Scattered stores go fastest if fewer of them compete for the memory's
  // pages.
  bool scatters = false;
  job.map.getBody().walk(
      [&](memref::StoreOp store) { scatters |= !job.map.find(store); });
  return scatters || job.map.hasLoop || !canWiden(job.map.getBody())
             ? 1
             : InterleavedLanes;
}

static bool hasTransposedLoad(const FlatMap &map, size_t axis) {
  return llvm::any_of(map.linearAccesses, [&](const auto &entry) {
    return isTransposedLoad(entry.first, entry.second, axis);
  });
}

static void addTileVariants(const Job &job, Variants &variants) {
  size_t axis = job.map.extents.size() - 1;
  if (job.map.isIrregular || axis == 0)
    return;
  // If the program transposes nothing, an argument may still be column-major.
  do
    --axis;
  while (axis > 0 && !hasTransposedLoad(job.map, axis));
  unsigned lanes = chooseLanes(job, [](const LinearAccess &access) {
    return access.adjacentAxis.has_value();
  });
  if (lanes > 1 && hasTransposedLoad(job.map, axis))
    variants.push_back((job.machine.hasThreads
                            ? makeTileKernel
                            : makeCpuTileKernel)(job, axis, lanes));
  if (job.machine.hasThreads)
    variants.push_back(makeTileKernel(job, axis, 1));
}

static void addPointVariants(const Job &job, Variants &variants) {
  const FlatMap &map = job.map;
  bool hasRows = map.extents.size() > 1;
  bool allFollowSpace =
      !map.usesPoint &&
      llvm::all_of(map.getAccesses(), [](const LinearAccess &access) {
        return access.followsSpace || access.countAxes() == 0;
      });
  bool narrows = hasRows && map.indicesMayWrap;

  auto addVectorVariant = [&](PointLayout layout) {
    auto isVector = [&](const LinearAccess &access) {
      return isVectorAccess(map, access, layout);
    };
    unsigned lanes = chooseLanes(job, isVector);
    bool divides = layout != PointLayout::Contiguous || !allFollowSpace;
    if (lanes > 1 && llvm::any_of(map.getAccesses(), isVector) &&
        (layout != PointLayout::Rows || hasRows))
      variants.push_back(
          makePointKernel(job, layout, lanes, narrows && divides));
  };
  // When points have to be turned into rows and columns at all, doing so once
  // for a group beats doing so for each of its lanes.
  addVectorVariant(allFollowSpace ? PointLayout::Contiguous
                                  : PointLayout::Rows);
  addVectorVariant(allFollowSpace ? PointLayout::Rows
                                  : PointLayout::Contiguous);

  unsigned lanes = chooseStridedLanes(job);
  if (narrows && !map.hasLoop)
    variants.push_back(
        makePointKernel(job, PointLayout::Strided, lanes, /*isNarrow=*/true));
  variants.push_back(
      makePointKernel(job, PointLayout::Strided, lanes, /*isNarrow=*/false));
}

static void addRowVariants(const Job &job, const FlatMap *onePass,
                           Variants &variants) {
  bool scans = static_cast<bool>(fuse::MapOp(job.map.op).getScanIndex());
  // The largest array decides, and is the one that varies along the most axes.
  auto weigh = [&](Orientation orientation) {
    size_t weight = 0;
    for (auto &[op, access] : job.map.linearAccesses)
      if ((scans || isa<fuse::ReduceOp>(op->getParentOp())) &&
          isVectorAccess(job.map, access, orientation))
        weight = std::max(weight, access.countAxes() + access.jumps.size());
    return weight;
  };
  Orientation best = weigh(Orientation::Down) >=
                             std::max<size_t>(weigh(Orientation::Across), 1)
                         ? Orientation::Down
                         : Orientation::Across;
  unsigned lanes = chooseLanes(job, [&](const LinearAccess &access) {
    return isVectorAccess(job.map, access, best);
  });
  if (job.machine.hasThreads && best == Orientation::Down)
    lanes = std::min(lanes, MostLanesDown);
  // A row that is not split is still in the cache for a second pass, which then
  // costs less than the arithmetic of doing without.
  bool savesPass = onePass && RowPlan(*onePass).levels.size() <
                                  RowPlan(job.map).levels.size();
  Job split{job.e, savesPass ? *onePass : job.map, job.machine};
  auto addLoops = [&](Orientation orientation, unsigned width) {
    for (bool isSplit : {true, false})
      variants.push_back((scans ? makeScanKernel : makeReduceKernel)(
          isSplit ? split : job, orientation, width, isSplit));
  };
  for (bool isSplit : {true, false})
    if (std::unique_ptr<Variant> product = makeProductKernel(job, isSplit))
      variants.push_back(std::move(product));
  if (job.machine.hasThreads && !scans && best == Orientation::Across &&
      lanes > 1 && canBeResident(job.map)) {
    variants.push_back(makeResidentKernel(job, lanes));
    for (bool isLight : {true, false})
      variants.push_back(makePackedKernel(job, isLight));
  }
  // Going down, a CPU should use several cache lines of each row that it comes
  // to.
  if (!job.machine.hasThreads && best == Orientation::Down && lanes > 1 &&
      isMostlyMemory(job.map))
    addLoops(best, CpuVectorsDown * lanes);
  if (lanes > 1)
    addLoops(best, lanes);
  addLoops(Orientation::Either, 1);
}

static void addCopiesVariant(const Job &job, Variants &variants) {
  // It has no vectors, which would save more on the rest than it does on
  // additions.
  if (job.machine.hasThreads || !isMostlyMemory(job.map) ||
      !job.map.getBody().getOps<memref::StoreOp>().empty())
    return;
  if (std::unique_ptr<Variant> copies = makeCopiesKernel(job))
    variants.push_back(std::move(copies));
}

static void addHistogramVariants(const Job &job, Variants &variants) {
  unsigned lanes = job.machine.hasThreads ? chooseStridedLanes(job) : 1;
  // A CPU does best with no copies, and a GPU with small ones.
  if (job.map.slabs && !job.machine.hasThreads)
    variants.push_back(makeOwnedKernel(job, *job.map.slabs));
  variants.push_back(makeHistogramKernel(job, lanes));
  if (job.map.slabs && job.machine.hasThreads)
    variants.push_back(makeSlabKernel(job, *job.map.slabs, lanes));
  addCopiesVariant(job, variants);
}

static void addLineVariants(const Job &job, Variants &variants) {
  if (!hasColumns(job.map)) {
    if (job.machine.hasThreads && job.map.indicesMayWrap)
      variants.push_back(makeStreamKernel(job, /*isNarrow=*/true));
    variants.push_back(job.machine.hasThreads
                           ? makeStreamKernel(job, /*isNarrow=*/false)
                           : makeWalkKernel(job, 1));
    return;
  }
  // The lanes of a vector share their entry, so its gathers are no obstacle.
  int64_t widest = 0;
  for (const LinearAccess &access : job.map.getAccesses())
    if (isVectorAccess(job.map, access, PointLayout::Rows))
      widest = std::max(widest, access.elementBytes);
  if (widest != 0 && canWiden(job.map.getBody())) {
    int64_t bytes =
        job.machine.hasThreads ? GpuVectorBytes : job.machine.vectorBits / 8;
    unsigned lanes = bytes / std::max<int64_t>(widest, 4);
    // A CPU needs several sums under way, since each waits for the one before.
    variants.push_back(
        makeWalkKernel(job, job.machine.hasThreads ? lanes : 4 * lanes));
    if (!job.machine.hasThreads)
      variants.push_back(makeWalkKernel(job, lanes, /*isMasked=*/true));
  }
  variants.push_back(makeWalkKernel(job, 1));
}

Variants ingot::chooseVariants(Emitter &e, const FlatMap &map,
                               const FlatMap *onePass, Machine machine) {
  Job job{e, map, machine};
  Variants variants;
  if (fuse::MapOp(map.op).getThreads()) {
    variants.push_back(makeBlockKernel(job));
    return variants;
  }
  if (!map.getBody().getOps<fuse::MultiplyRowOp>().empty()) {
    variants.push_back(makeBinnedKernel(job));
    return variants;
  }
  if (fuse::MapOp(map.op).findSortingOp()) {
    variants.push_back(makeSortingKernel(job));
    return variants;
  }
  if (!map.getBody().getOps<fuse::ReduceLineOp>().empty()) {
    addLineVariants(job, variants);
    return variants;
  }
  if (!map.getBody().getOps<fuse::LocateOp>().empty()) {
    addCopiesVariant(job, variants);
    if (machine.hasThreads && map.indicesMayWrap)
      variants.push_back(makeEntryKernel(job, /*isNarrow=*/true));
    variants.push_back(makeEntryKernel(job, /*isNarrow=*/false));
    return variants;
  }
  if (fuse::MapOp op = map.op; op.hasReduction() || op.getScanIndex()) {
    addRowVariants(job, onePass, variants);
    return variants;
  }
  if (machine.hasThreads && findRefilledLoop(map.getBody())) {
    variants.push_back(makeRefillKernel(job));
    return variants;
  }
  // Points with loops are slow enough not to queue, and need all the threads.
  if (!map.hasLoop && !findHistograms(map).empty())
    addHistogramVariants(job, variants);
  addTileVariants(job, variants);
  addPointVariants(job, variants);
  return variants;
}
