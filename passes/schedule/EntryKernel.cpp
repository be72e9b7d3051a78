//===- EntryKernel.cpp - Points that need to know their line --------------===//
//
// The points are the positions of a sparse matrix. A warp, or a CPU's thread,
// takes a run of them, searches once for the line of the first, and goes on
// from there.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Lines.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/PointWalker.h"

using namespace mlir;
using namespace ingot;

constexpr int32_t BlockSize = 256;
/// A GPU's threads take one point each until there are about this many of them.
constexpr int64_t EnoughThreads = 1 << 19;
constexpr int64_t MostRounds = 16;

namespace {
class EntryKernel final : public Variant {
public:
  EntryKernel(const Job &job, bool isNarrow)
      : Variant(job), isNarrow(isNarrow) {}

  Summary summarize() const override {
    return isNarrow ? Summary{"entries32", "indices fit 32 bits", 1, true}
                    : Summary{"entries", "any layout", 1};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  /// For a warp.
  void emitRun(Val first, Val length);

  bool isNarrow;
};
} // namespace

Val EntryKernel::emitGuard() {
  Val holds = map.isNarrow();
  for (auto op : map.getBody().getOps<fuse::LocateOp>())
    holds = (e(op.getCount()) < MostNarrowItems) & holds;
  return holds;
}

void EntryKernel::emitRun(Val first, Val length) {
  auto searches = llvm::to_vector(map.getBody().getOps<fuse::LocateOp>());
  auto getLines = [&](fuse::LocateOp op) {
    return Lines(op.getOffsets(), e(op.getCount()));
  };
  Vals start = llvm::map_to_vector(searches, [&](fuse::LocateOp op) {
    return getLines(op).findInWarp(first);
  });
  e.forRange(first + (getThread(e) & (WarpSize - 1)),
             minimum(first + length, map.pointCount), e.index(WarpSize), start,
             [&](Val position, ArrayRef<Val> earlier) {
               Widener widener(e, {});
               Vals lines;
               for (auto [op, line] : llvm::zip_equal(searches, earlier)) {
                 lines.push_back(getLines(op).findAfter(position, line));
                 widener.bind(op.getResult(), lines.back());
               }
               widener.emit(map.getBody(), position);
               return lines;
             });
}

Variant::Steps EntryKernel::emitLaunches(StringRef symbol) {
  if (!machine.hasThreads) {
    PointWalker walker(*this);
    return {
        emitLaunch(e, symbol, ceilDiv(map.pointCount, CpuBlockPoints), 1, [&] {
          Val first = getBlock(e) * CpuBlockPoints;
          walker.emit(first, minimum(first + CpuBlockPoints, map.pointCount));
        })};
  }
  Val rounds = minimum(map.pointCount / EnoughThreads + 1, MostRounds);
  return {emitLaunch(
      e, symbol, ceilDiv(map.pointCount, rounds * BlockSize), BlockSize, [&] {
        Val warp = getBlock(e) * BlockSize + (getThread(e) & -WarpSize);
        emitRun(warp * rounds, rounds * WarpSize);
      })};
}

std::unique_ptr<Variant> ingot::makeEntryKernel(const Job &job, bool isNarrow) {
  return std::make_unique<EntryKernel>(job, isNarrow);
}
