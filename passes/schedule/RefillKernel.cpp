//===- RefillKernel.cpp - Points that take very different times -----------===//

#include "passes/schedule/Outline.h"
#include "passes/schedule/Refill.h"
#include "passes/schedule/VariantAttrs.h"
#include "passes/schedule/Variants.h"

using namespace mlir;
using namespace ingot;

namespace {
class RefillKernel final : public Variant {
public:
  using Variant::Variant;

  Summary summarize() const override { return {"refill", "any layout", 1}; }
  Val emitGuard() override { return e.boolean(true); }
  Steps emitLaunches(StringRef symbol) override;
};
} // namespace

Variant::Steps RefillKernel::emitLaunches(StringRef symbol) {
  Sweep points(e, map.extents, 1, /*isByRows=*/false);
  Val blocks = ceilDiv(countRefillingThreads(map.pointCount), LoopingBlockSize);
  Operation *module = emitLaunch(e, symbol, blocks, LoopingBlockSize, [&] {
    // Each list samples the whole space, so warps have about equal work even if
    // the costly points lie together.
    Queue queue{getBlock(e) * LoopingBlockSize + getThread(e),
                e.make<gpu::GridDimOp>(gpu::Dimension::x) * LoopingBlockSize,
                map.pointCount, e.boolean(true)};
    emitRefilling(e, map.getBody(), nullptr, queue,
                  [&](Val number) { return points.getPoint({}, number); }, {});
  });
  // Which thread does a point changes no result.
  module->setAttr(ElasticAttr, e.getUnitAttr());
  return {module};
}

std::unique_ptr<Variant> ingot::makeRefillKernel(const Job &job) {
  return std::make_unique<RefillKernel>(job);
}
