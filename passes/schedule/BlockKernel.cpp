//===- BlockKernel.cpp - A map whose points are blocks --------------------===//

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/VariantAttrs.h"
#include "passes/schedule/Variants.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;

/// On a large GPU, each of this many blocks has a multiprocessor to itself.
constexpr int64_t MostLoneBlocks = 128;

namespace {
class BlockKernel final : public Variant {
public:
  using Variant::Variant;

  Summary summarize() const override {
    return {isCooperative() ? "device" : "team", "any layout", 1};
  }
  Val emitGuard() override { return e.boolean(true); }
  Steps emitLaunches(StringRef symbol) override;

private:
  bool isCooperative() const {
    return fuse::MapOp(map.op).getCrowd() == fuse::Crowd::Device;
  }
};
} // namespace

Variant::Steps BlockKernel::emitLaunches(StringRef symbol) {
  auto threads =
      static_cast<int32_t>(fuse::MapOp(map.op).getThreads().value_or(1));
  gpu::GPUModuleOp module = emitLaunch(e, symbol, map.pointCount, threads, [&] {
    e.inlineBlock(map.getBody(), getBlock(e).get());
    for (auto seat :
         llvm::make_early_inc_range(e.getBlock()->getOps<fuse::SeatOp>())) {
      OpBuilder::InsertionGuard guard(e);
      e.setInsertionPoint(seat);
      seat->replaceAllUsesWith(
          toValues({getThread(e), e.make<gpu::GridDimOp>(gpu::Dimension::x)}));
      seat.erase();
    }
  });
  // What no other pointer reaches is taken not to change at a barrier.
  module->walk([](Operation *op) {
    auto written =
        TypeSwitch<Operation *, Value>(op)
            .Case<memref::StoreOp, memref::AtomicRMWOp>(
                [](auto write) { return write.getMemref(); })
            .Case([](fuse::MeetOp meet) { return meet.getCounters(); })
            .Default(Value());
    auto function = op->getParentOfType<gpu::GPUFuncOp>();
    if (auto buffer = dyn_cast_if_present<BlockArgument>(written);
        buffer && buffer.getArgNumber() < function.getNumArguments())
      function.removeArgAttr(buffer.getArgNumber(),
                             LLVM::LLVMDialect::getNoAliasAttrName());
  });
  if (!isCooperative())
    return {module};
  module->setAttr(CooperativeAttr, e.getUnitAttr());
  // The back end would give one block all the registers, for addresses that it
  // hoists out of the time loop, and too few reads would be under way.
  if (getConstantIntValue(map.pointCount.get()).value_or(INT64_MAX) >
      MostLoneBlocks)
    requireBlocks(module, 2);
  return {module};
}

std::unique_ptr<Variant> ingot::makeBlockKernel(const Job &job) {
  return std::make_unique<BlockKernel>(job);
}
