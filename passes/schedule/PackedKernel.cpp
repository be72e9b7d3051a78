//===- PackedKernel.cpp - Short rows that pass through shared memory ------===//
//
// Short rows of an odd length allow no vectors, and a warp that went along them
// would touch memory in scraps. But adjacent rows are one run of memory. So
// a block copies such runs through shared memory, as vectors,
// and its teams take their rows from there.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Outline.h"
#include "passes/schedule/ResidentKernel.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace ingot;

/// The shared memory for all runs. With more, too few blocks would fit.
constexpr int64_t RunBytes = 32 << 10;
constexpr int64_t ShortestRun = 512;
constexpr int64_t LongestRun = 4096;
/// Longer rows would need teams of several warps, for too few terms each.
constexpr int64_t LongestPackedRow = 512;
/// Past this length, a team's combining costs more than the registers that let
/// each member take twice as much.
constexpr int64_t LongestLightRow = 32;

namespace {
class PackedKernel final : public ResidentKernel {
public:
  PackedKernel(const Job &job, bool isLight);

  Summary summarize() const override {
    return {isLight ? "packed" : "long_packed",
            ("rows have at most " + Twine(getLongestRow()) +
             " elements, and follow one another in memory")
                .str(),
            1, /*isNarrow=*/true};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  struct Run {
    const LinearAccess *access;
    bool isStore;
    Value tile;
  };

  int64_t getLongestRow() const {
    return isLight ? LongestLightRow : LongestPackedRow;
  }
  Address getAddress(Operation *access, ArrayRef<Val> index) const override;
  /// Makes the reads of the points that are the same in every row. Under the
  /// points' conditions, the back end would repeat them in each round, and keep
  /// two registers for the address of each.
  void readColumns(const Groups &groups);
  /// Copies `count` elements of `run` from `first` on, to or from its tile.
  void copy(const Run &run, Val first, Val count);

  bool isLight;
  SmallVector<Run> runs;
  /// The run of each access that has one, and its axis along the row.
  DenseMap<Operation *, std::pair<size_t, size_t>> runOf;
  int64_t runLength;
  Val rowsPerRun;
  /// On the device, where the team's row starts in a tile.
  Val rowStart;
};
} // namespace

PackedKernel::PackedKernel(const Job &job, bool isLight)
    : ResidentKernel(job, Orientation::Either, 1,
                     (isLight ? 1 : 2) * GroupsPerMember),
      isLight(isLight) {
  int64_t bytes = 0;
  // A run has a multiple of this many rows, so that the next one is aligned
  // too.
  int64_t rowsAligned = 1;
  for (auto &[op, access] : map.linearAccesses) {
    auto variesAlong = [&](size_t axis) { return access.variesAlong(axis); };
    if (!isVectorAccess(map, access, Orientation::Across) ||
        !access.jumps.empty() || !llvm::all_of(plan.rowAxes, variesAlong))
      continue;
    // The guard will show that two such accesses go to the same elements.
    bool isStore = isa<memref::StoreOp>(op);
    size_t run =
        llvm::find_if(runs,
                      [&](const Run &other) {
                        return other.isStore == isStore &&
                               other.access->buffer == access.buffer &&
                               other.access->base.get() == access.base.get();
                      }) -
        runs.begin();
    if (run == runs.size()) {
      if ((bytes + access.elementBytes) * ShortestRun > RunBytes)
        continue;
      bytes += access.elementBytes;
      rowsAligned = std::max(rowsAligned, GpuVectorBytes / access.elementBytes);
      runs.push_back({&access, isStore});
    }
    runOf[op] = {run, *access.adjacentAxis};
  }
  runLength = LongestRun;
  while (runLength * bytes > RunBytes)
    runLength /= 2;
  // Whole rounds of the teams, if a run holds one.
  Val room = runLength / maximum(length, 1);
  Val unit =
      select(room >= teamCount, maximum(teamCount, rowsAligned), rowsAligned);
  rowsPerRun = room / unit * unit;
}

Val PackedKernel::emitGuard() {
  Val holds = e.boolean(!runs.empty() && passBoxes.front().axes.size() == 1) &
              (length > 0) & (length <= getLongestRow()) & (rowsPerRun > 0) &
              map.isNarrow();
  for (auto &[op, access] : map.linearAccesses) {
    if (!runOf.contains(op))
      continue;
    SmallVector<size_t> axes = plan.rowAxes;
    axes.push_back(*access.adjacentAxis);
    holds =
        access.isOneRun(axes, map.extents, GpuVectorBytes / access.elementBytes,
                        /*mustAlign=*/true) &
        holds;
  }
  return holds;
}

Address PackedKernel::getAddress(Operation *access, ArrayRef<Val> index) const {
  auto found = runOf.find(access);
  if (found == runOf.end())
    return {};
  auto [run, axis] = found->second;
  return {.start = rowStart + index[axis], .buffer = runs[run].tile};
}

void PackedKernel::readColumns(const Groups &groups) {
  fuse::MapOp whole = map.op;
  auto writes = [&](Operation *user) {
    return whole->isAncestor(user) && !isa<memref::LoadOp>(user);
  };
  SmallVector<Value> reads;
  for (Operation *op : plan.pointOps)
    if (const LinearAccess *access = map.find(op);
        access && access->jumps.empty() &&
        llvm::none_of(access->buffer.getUsers(), writes) &&
        !whole.getAxesOf(op->getResults()).anyCommon(whole.getRowAxes()))
      reads.push_back(op->getResult(0));
  if (reads.empty())
    return;
  for (const Position &position : llvm::make_first_range(groups))
    enter(plan.columnAxes, position, nullptr).widener.emitInputs(map.op, reads);
}

void PackedKernel::copy(const Run &run, Val first, Val count) {
  Value source = run.access->buffer;
  Value target = run.tile;
  Val from = run.access->base + first;
  Val to = e.index(0);
  if (run.isStore) {
    std::swap(source, target);
    std::swap(from, to);
  }
  int64_t width = GpuVectorBytes / run.access->elementBytes;
  auto type = VectorType::get(width, getElementTypeOrSelf(source));
  llvm::Align alignment(GpuVectorBytes);
  Val whole = count & -width;
  e.ifThen(whole > 0, [&] {
    SmallVector<std::pair<Val, Val>> loaded;
    for (int64_t round = 0; round < runLength;
         round += Team::BlockSize * width) {
      Val at = getThread(e) * width + round;
      Value address = from + minimum(at, whole - width);
      loaded.emplace_back(
          at, e.make<vector::LoadOp>(type, source, ValueRange(address),
                                     /*nontemporal=*/false, alignment));
    }
    for (auto [at, elements] : loaded)
      e.ifThen(at < whole, [&] {
        vector::StoreOp::create(e, elements.get(), target, (to + at).get(),
                                /*nontemporal=*/false, alignment);
      });
  });
  Val rest = whole + getThread(e);
  e.ifThen(rest < count, [&] {
    memref::StoreOp::create(e, e.load(source, {from + rest}).get(), target,
                            (to + rest).get());
  });
}

Variant::Steps PackedKernel::emitLaunches(StringRef symbol) {
  return {emitLaunch(
      e, symbol, ceilDiv(rowCount, rowsPerRun), Team::BlockSize, [&] {
        formTeam(e.index(1), teamSize);
        Val firstRow = getBlock(e) * rowsPerRun;
        Val count = minimum(rowCount - firstRow, rowsPerRun);
        auto copyRuns = [&](bool areStores) {
          for (const Run &run : runs)
            if (run.isStore == areStores)
              copy(run, firstRow * length, count * length);
        };
        for (Run &run : runs)
          run.tile = allocateShared(e, runLength,
                                    getElementTypeOrSelf(run.access->buffer));

        Memo memo;
        Groups groups = findGroups(memo);
        readColumns(groups);
        copyRuns(/*areStores=*/false);
        gpu::BarrierOp::create(e);
        e.forRange(e.index(0), count, teamCount, {},
                   [&](Val round, ArrayRef<Val>) {
                     Val number = round + team->getNumber();
                     Val own = minimum(number, count - 1);
                     rowStart = own * length;
                     emitRow(firstRow + own, number < count, groups);
                     return Vals();
                   });
        if (llvm::any_of(runs, [](const Run &run) { return run.isStore; })) {
          gpu::BarrierOp::create(e);
          copyRuns(/*areStores=*/true);
        }
      })};
}

std::unique_ptr<Variant> ingot::makePackedKernel(const Job &job, bool isLight) {
  return std::make_unique<PackedKernel>(job, isLight);
}
