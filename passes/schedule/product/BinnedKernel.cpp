//===- BinnedKernel.cpp - The rows of a sparse product, each by its size --===//
//
// A thread looks at each row. It computes a tiny one itself, and adds any other
// to the list of a *bin*. Each bin then has a launch, in which a block takes a
// row at a time. The host never learns the lists' lengths, so it does not wait.
//
//===----------------------------------------------------------------------===//

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/Variants.h"
#include "passes/schedule/product/ProductRow.h"

using namespace mlir;
using namespace ingot;
using fuse::RowUse;

/// A thread that merged more would hold up its warp.
constexpr int64_t MostMergedTerms = 128;
/// A GPU can give each of so few rows a warp at once. The time is then that of
/// the longest merge, which waits for memory at every term.
constexpr int64_t FewRows = 8192;
constexpr int64_t MostMergedTermsOfFew = 16;
/// The first entries of a merged row go through shared memory, so that a warp
/// stores them side by side.
constexpr int StagedEntries = 16;
constexpr int64_t CpuRowsPerBlock = 256;
constexpr int64_t CpuBlocks = 256;

namespace {
struct Bin {
  StringLiteral name;
  int32_t threads;
  /// Several times what a GPU holds at once, so that its scheduler evens out
  /// the rows.
  int64_t blocks;
  /// The most columns of a hash table, or 0 for a bitmap of `bytes`.
  int64_t capacity;
  int64_t bytes = 0;
  /// The most columns and terms of its rows.
  int64_t mostColumns = capacity;
  int64_t mostTerms = int64_t{256} * threads;
};

class BinnedKernel final : public Variant {
public:
  explicit BinnedKernel(const Job &job);

  Summary summarize() const override { return {"binned", "any layout", 1}; }
  Val emitGuard() override { return e.boolean(true); }
  Steps emitLaunches(StringRef symbol) override;

private:
  /// `lists` has the length of each bin's list of rows, and then those lists.
  Val getListStart(int64_t bin) {
    return map.pointCount * bin + int64_t{std::ssize(bins)};
  }
  /// Lists the row unless it is tiny, which it returns.
  Val sortRow(ProductRow &row, Val number);
  void mergeIfTiny(Val number);
  void mergeAndStage(Val first);
  Operation *launchBin(StringRef symbol, int64_t number);

  fuse::MultiplyRowOp op;
  /// The last takes any row.
  SmallVector<Bin> bins;
  Val lists;
};
} // namespace

BinnedKernel::BinnedKernel(const Job &job)
    : Variant(job), op(ProductRow::find(map)) {
  bool isGiven = op.getUse() == RowUse::Given;
  auto fitGiven = [&](int64_t bytes, int32_t threads) {
    return isGiven ? countGivenCapacity(op, threads, bytes) : 0;
  };
  if (!machine.hasThreads) {
    bins.push_back({"small", 1, CpuBlocks, 1024, 0, 1024, INT64_MAX});
    bins.push_back({"large", 1, CpuBlocks, fitGiven(machine.sharedBytes, 1),
                    machine.sharedBytes});
    return;
  }
  int64_t scale = onlyCounts(op) ? 4 : 1;
  bins.push_back({"small", WarpSize, 16384, 256 * scale});
  bins.push_back({"medium", onlyCounts(op) ? 256 : 128, 4096, 1024 * scale});
  int64_t capacity = fitGiven(MostStaticSharedBytes, 256);
  bins.push_back({"large", 256, 4096, capacity, MostStaticSharedBytes,
                  isGiven          ? capacity
                  : onlyCounts(op) ? 16384
                                   : 8192});
  int32_t threads =
      machine.sharedBytes > 2 * MostStaticSharedBytes ? 1024 : 512;

  bins.push_back({"huge", threads, 2048, fitGiven(machine.sharedBytes, threads),
                  machine.sharedBytes});
}

Val BinnedKernel::sortRow(ProductRow &row, Val number) {
  Val bound = row.get(op.getBound());
  Val work = row.get(op.getWork());
  Val mostMerged =
      select(e.boolean(machine.hasThreads) & (map.pointCount <= FewRows),
             e.index(MostMergedTermsOfFew), MostMergedTerms);
  Val isTiny =
      op.getUse() == RowUse::Best
          ? e.boolean(false)
          : (row.get(op.getEnd()) - row.get(op.getBegin()) <= MostMergedLinks) &
                (maximum(work, bound) <= mostMerged);
  // A bitmap takes a window of the columns at a time, so a wide matrix thins a
  // row out. Windows hold about 2^17 columns.
  Val windows = maximum(row.get(op.getColumns()) >> 17, 1);
  Val isPlaced = isTiny;
  for (auto [place, bin] : llvm::enumerate(bins)) {
    auto which = static_cast<int64_t>(place);
    Val fits = &bin == &bins.back()
                   ? e.boolean(true)
                   : (bound <= (bin.capacity == 0 ? windows : e.index(1)) *
                                   bin.mostColumns) &
                         (work <= bin.mostTerms);
    e.ifThen(fits & !isPlaced, [&] {
      Val at = e.make<memref::AtomicRMWOp>(arith::AtomicRMWKind::addi,
                                           e.integer(e.getI32Type(), 1), lists,
                                           ValueRange(e.index(which).get()));
      memref::StoreOp::create(
          e, number.to(at.getType()).get(), lists.get(),
          (getListStart(which) + at.to(e.getIndexType())).get());
    });
    isPlaced = isPlaced | fits;
  }
  return isTiny;
}

void BinnedKernel::mergeIfTiny(Val number) {
  ProductRow row(e, map, number);
  Val isTiny = sortRow(row, number);
  if (op.getUse() != RowUse::Best)
    e.ifThen(isTiny, [&] {
      row.finish(mergeRow(e, row, std::bind_front(&ProductRow::take, &row)));
    });
}

void BinnedKernel::mergeAndStage(Val first) {
  Crew crew(e, LoopingBlockSize);
  Type payload = op.getTake().getArgument(1).getType();
  // An odd stride keeps a warp's threads in different banks.
  constexpr int Stride = StagedEntries + 1;
  SharedArray columns(e, int64_t{LoopingBlockSize} * Stride, e.getI32Type());
  SharedArray payloads(e, int64_t{LoopingBlockSize} * Stride,
                       getHeldType(payload));
  // The spare column holds the count.
  Val own = crew.getMember() * Stride;
  columns.set(own + StagedEntries, crew.number(0));
  Val number = first + getThread(e);
  e.ifThen(number < map.pointCount, [&] {
    ProductRow row(e, map, number);
    e.ifThen(sortRow(row, number), [&] {
      Val result =
          mergeRow(e, row, [&](Val column, Val value, Val rank, Val isKept) {
            e.ifThen(rank >= StagedEntries,
                     [&] { row.take(column, value, rank, isKept); });
            e.ifThen(rank < StagedEntries, [&] {
              columns.set(own + rank, select(isKept, column, column ^ -1));
              payloads.set(own + rank, toHeld(value));
            });
          });
      columns.set(own + StagedEntries,
                  op.getUse() == RowUse::Given
                      ? row.get(op.getBound()).to(result.getType())
                      : result);
      row.finish(result);
    });
  });
  crew.meet();
  crew.forShare(crew.number(int64_t{LoopingBlockSize} * StagedEntries),
                [&](Val place) {
                  Val owner = place >> int64_t{llvm::Log2_32(StagedEntries)};
                  Val rank = place & (StagedEntries - 1);
                  e.ifThen(rank < columns[owner * Stride + StagedEntries], [&] {
                    Val column = columns[place + owner];
                    ProductRow(e, map, first + owner.to(first.getType()))
                        .take(maximum(column, column ^ -1),
                              fromHeld(payloads[place + owner], payload), rank,
                              column >= 0);
                  });
                });
}

Operation *BinnedKernel::launchBin(StringRef symbol, int64_t number) {
  const Bin &bin = bins[number];
  Val blocks = minimum(map.pointCount, bin.blocks);
  return emitLaunch(
      e, (symbol + "_" + bin.name).str(), blocks, bin.threads, [&] {
        Crew crew(e, bin.threads);
        std::unique_ptr<RowAccumulator> accumulator =
            op.getUse() == RowUse::Given
                ? makeGivenAccumulator(crew, op, bin.capacity,
                                       &bin == &bins.back())
            : bin.capacity == 0 ? makeBitmapAccumulator(crew, op, bin.bytes)
                                : makeHashAccumulator(crew, op, bin.capacity);
        auto read = [&](Val at) {
          return e.load(lists, {at}).to(e.getIndexType());
        };
        e.forRange(getBlock(e), read(e.index(number)), blocks, {},
                   [&](Val place, ArrayRef<Val>) {
                     ProductRow row(e, map, read(getListStart(number) + place));
                     Val result = accumulator->compute(row);
                     crew.onFirst([&] { row.finish(result); });
                     crew.meet();
                     return Vals();
                   });
      });
}

Variant::Steps BinnedKernel::emitLaunches(StringRef symbol) {
  Type i32 = e.getI32Type();
  int64_t binCount = std::ssize(bins);
  lists = e.make<host::PartialsOp>(MemRefType::get({ShapedType::kDynamic}, i32),
                                   getListStart(binCount));
  Steps steps{emitLaunch(
      e, (symbol + "_clear").str(), minimum(map.pointCount, 1), 1, [&] {
        for (int64_t bin = 0; bin < binCount; ++bin)
          memref::StoreOp::create(e, e.integer(i32, 0).get(), lists.get(),
                                  e.index(bin).get());
      })};
  int64_t perBlock = machine.hasThreads ? LoopingBlockSize : CpuRowsPerBlock;
  int32_t threads = machine.hasThreads ? LoopingBlockSize : 1;
  steps.push_back(emitLaunch(
      e, (symbol + "_tiny").str(), ceilDiv(map.pointCount, perBlock), threads,
      [&] {
        Val first = getBlock(e) * perBlock;
        if (!machine.hasThreads)
          return e.forRange(first, minimum(first + perBlock, map.pointCount),
                            [&](Val number) { mergeIfTiny(number); });
        if (op.getUse() == RowUse::InOrder || op.getUse() == RowUse::Given)
          return mergeAndStage(first);
        Val number = first + getThread(e);
        e.ifThen(number < map.pointCount, [&] { mergeIfTiny(number); });
      }));
  for (int64_t bin = 0; bin < binCount; ++bin)
    steps.push_back(launchBin(symbol, bin));
  return steps;
}

std::unique_ptr<Variant> ingot::makeBinnedKernel(const Job &job) {
  return std::make_unique<BinnedKernel>(job);
}
