//===- BinnedKernel.cpp - The rows of a sparse product, each by its size --===//
//
// A thread looks at each row. It computes a tiny one itself, and adds any other
// to the list of a *bin*. Each bin then has a launch, in which a block takes a
// row at a time. The host never learns the lists' lengths, so it does not wait.
//
//===----------------------------------------------------------------------===//

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/ProductRow.h"
#include "passes/schedule/Variants.h"

using namespace mlir;
using namespace ingot;

/// A thread that merged more would hold up its warp.
constexpr int64_t MostMergedTerms = 128;
constexpr int64_t CpuRowsPerBlock = 256;
constexpr int64_t CpuBlocks = 256;

namespace {
struct Bin {
  StringLiteral name;
  /// The most columns of its rows, or 0 for any number.
  int64_t capacity;
  int32_t threads;
  /// Many times what a GPU holds at once, so that its scheduler evens out the
  /// rows.
  int64_t blocks;
};
constexpr Bin Bins[] = {{"small", 256, 32, 32768},
                        {"medium", 1024, 128, 16384},
                        {"large", 0, 256, 8192}};
constexpr int64_t BinCount = std::size(Bins);

class BinnedKernel final : public Variant {
public:
  explicit BinnedKernel(const Job &job) : Variant(job) {}

  Summary summarize() const override { return {"binned", "any layout", 1}; }
  Val emitGuard() override { return e.boolean(true); }
  Steps emitLaunches(StringRef symbol) override;

private:
  /// `lists` has the length of each bin's list of rows, and then those lists.
  Val getListStart(int64_t bin) { return map.pointCount * bin + BinCount; }
  void sortRow(Val number);
  Operation *launchBin(StringRef symbol, int64_t number);

  Val lists;
};
} // namespace

void BinnedKernel::sortRow(Val number) {
  ProductRow row(e, map, number);
  Val bound = row.get(row.op.getBound());
  Val isTiny = row.op.getUse() == fuse::RowUse::Best
                   ? e.boolean(false)
                   : (row.get(row.op.getEnd()) - row.get(row.op.getBegin()) <=
                      MostMergedLinks) &
                         (row.get(row.op.getWork()) <= MostMergedTerms);
  Val isPlaced = isTiny;
  for (int64_t bin = 0; bin < BinCount; ++bin) {
    Val fits =
        Bins[bin].capacity == 0 ? e.boolean(true) : bound <= Bins[bin].capacity;
    e.ifThen(fits & !isPlaced, [&] {
      Val place = e.make<memref::AtomicRMWOp>(
          arith::AtomicRMWKind::addi, e.integer(e.getI32Type(), 1), lists,
          ValueRange(e.index(bin).get()));
      memref::StoreOp::create(
          e, number.to(place.getType()).get(), lists.get(),
          (getListStart(bin) + place.to(e.getIndexType())).get());
    });
    isPlaced = isPlaced | fits;
  }
  if (row.op.getUse() != fuse::RowUse::Best)
    e.ifThen(isTiny, [&] { row.finish(mergeRow(e, row)); });
}

Operation *BinnedKernel::launchBin(StringRef symbol, int64_t number) {
  const Bin &bin = Bins[number];
  int32_t threads = machine.hasThreads ? bin.threads : 1;
  Val blocks =
      minimum(map.pointCount, machine.hasThreads ? bin.blocks : CpuBlocks);
  return emitLaunch(e, (symbol + "_" + bin.name).str(), blocks, threads, [&] {
    Crew crew(e, threads);
    fuse::MultiplyRowOp op = ProductRow::find(map);
    std::unique_ptr<RowAccumulator> accumulator =
        bin.capacity == 0 ? makeBitmapAccumulator(crew, op)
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
  lists = e.make<host::PartialsOp>(MemRefType::get({ShapedType::kDynamic}, i32),
                                   getListStart(BinCount));
  Steps steps{emitLaunch(
      e, (symbol + "_clear").str(), minimum(map.pointCount, 1), 1, [&] {
        for (int64_t bin = 0; bin < BinCount; ++bin)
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
                            [&](Val number) { sortRow(number); });
        Val number = first + getThread(e);
        e.ifThen(number < map.pointCount, [&] { sortRow(number); });
      }));
  for (int64_t bin = 0; bin < BinCount; ++bin)
    steps.push_back(launchBin(symbol, bin));
  return steps;
}

std::unique_ptr<Variant> ingot::makeBinnedKernel(const Job &job) {
  return std::make_unique<BinnedKernel>(job);
}
