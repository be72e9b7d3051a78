//===- HistogramKernel.cpp - Adding into small targets --------------------===//
//
// Atomic additions to one element take turns, so many points that add into few
// elements would crawl. Each of a few blocks therefore adds its share into a
// copy of its own, in shared memory, and adds that copy to the target at the
// end.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Copies.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/Variants.h"
#include "passes/support/Atomics.h"

using namespace mlir;
using namespace ingot;

constexpr int32_t GpuBlockSize = 256;
/// As many as a large GPU holds at once.
constexpr int64_t GpuBlocks = 528;
constexpr int64_t CpuBlocks = 64;

namespace {

class HistogramKernel final : public Variant {
public:
  HistogramKernel(const Job &job, unsigned lanes);

  Summary summarize() const override {
    return {"private", "many points add into few elements", lanes};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  void addPoints(const Sweep &sweep, const Locator &locate);

  unsigned lanes;
  int32_t blockSize;
  SmallVector<Value> targets;
  /// The elements that each copy has room for, and that the largest needs.
  int64_t capacity;
  Val largest, blocks;
};

} // namespace

SmallVector<Value> ingot::findHistograms(const FlatMap &map) {
  SetVector<Value> targets;
  map.getBody().walk([&](memref::AtomicRMWOp atomic) {
    if (isAddition(atomic) && map.bufferSizes.contains(atomic.getMemref()))
      targets.insert(atomic.getMemref());
  });
  return targets.takeVector();
}

HistogramKernel::HistogramKernel(const Job &job, unsigned lanes)
    : Variant(job), lanes(lanes),
      blockSize(machine.hasThreads ? GpuBlockSize : 1),
      targets(findHistograms(map)),
      capacity(getCapacity(targets, MostStaticSharedBytes)),
      largest(e.index(1)) {
  for (Value target : targets)
    largest = maximum(map.bufferSizes.lookup(target), largest);
  blocks = minimum(countWorthyBlocks(map.pointCount, largest),
                   machine.hasThreads ? GpuBlocks : CpuBlocks);
}

Val HistogramKernel::emitGuard() {
  return (largest <= capacity) & (blocks > 0);
}

void HistogramKernel::addPoints(const Sweep &sweep, const Locator &locate) {
  if (!machine.hasThreads) {
    Val share = ceilDiv(map.pointCount, blocks);
    Val first = getBlock(e) * share;
    return e.forRange(first, minimum(first + share, map.pointCount),
                      [&](Val position) {
                        Widener(e, {1, {}, locate})
                            .emit(map.getBody(), sweep.getPoint({}, position));
                      });
  }
  int64_t round = int64_t{lanes} * blockSize;
  e.forRange(getBlock(e) * round, map.pointCount, blocks * round, {},
             [&](Val first, ArrayRef<Val>) {
               emitInterleaved(*this, sweep, first, lanes, blockSize, locate);
               return Vals();
             });
}

Variant::Steps HistogramKernel::emitLaunches(StringRef symbol) {
  Sweep sweep(e, map.extents, 1, /*isByRows=*/false);
  return {emitLaunch(e, symbol, blocks, blockSize, [&] {
    Copies(*this, targets, capacity, blockSize)
        .collect(
            [&](Value target) {
              return Copies::Range{e.index(0), map.bufferSizes.lookup(target)};
            },
            [&](const Locator &locate) { addPoints(sweep, locate); });
  })};
}

std::unique_ptr<Variant> ingot::makeHistogramKernel(const Job &job,
                                                    unsigned lanes) {
  return std::make_unique<HistogramKernel>(job, lanes);
}
