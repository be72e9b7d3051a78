//===- Schedule.cpp - From maps to guarded launches -----------------------===//

#include "passes/Passes.h"

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/Variants.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot {
#define GEN_PASS_DEF_SCHEDULE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

/// A kernel's name may be any Unicode, but a PTX symbol may not.
static std::string getSymbolStem(StringRef name) {
  std::string stem = llvm::isAlpha(name.front()) ? "" : "k";
  for (char c : name)
    stem += llvm::isAlnum(c) ? c : '_';
  return stem;
}

static void schedule(MapOp op, StringRef stem, int32_t number,
                     Machine machine) {
  Emitter e(op.getLoc(), op);
  FlatMap map = flatten(e, op);
  Variants variants = chooseVariants(e, map, machine);
  for (const std::unique_ptr<Variant> &variant : variants) {
    scf::IfOp branch;
    if (variant != variants.back()) {
      branch = scf::IfOp::create(e, variant->emitGuard().get(),
                                 /*withElseRegion=*/true);
      e.setInsertionPointToStart(branch.thenBlock());
    }
    Variant::Summary summary = variant->summarize();
    Variant::Modules modules = variant->emitLaunches(
        (stem + "_" + Twine(number) + "_" + summary.name).str());
    for (auto [step, module] : llvm::enumerate(modules)) {
      std::string name = summary.name;
      if (modules.size() > 1)
        name += llvm::formatv(" ({0} of {1})", step + 1, modules.size());
      module->setAttr(IndexBitsAttr,
                      e.getI32IntegerAttr(summary.isNarrow ? 32 : 64));
      module->setAttr(LaunchAttr, e.getI32IntegerAttr(number));
      module->setAttr(VariantAttr, e.getStringAttr(name));
      module->setAttr(GuardAttr, e.getStringAttr(summary.guard));
      module->setAttr(LanesAttr,
                      e.getI32IntegerAttr(static_cast<int32_t>(summary.lanes)));
    }
    if (branch)
      e.setInsertionPointToStart(branch.elseBlock());
  }
  map.op.erase();
}

/// Checks that the earlier passes have run, and that the host stays out of the
/// device's memory.
static LogicalResult checkSchedulable(func::FuncOp kernel) {
  WalkResult result =
      kernel.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (isa<memref::LoadOp, memref::StoreOp>(op))
          return op->emitOpError("touches device memory from the host");
        auto map = dyn_cast<MapOp>(op);
        if (!map)
          return WalkResult::advance();
        if (map.getNumResults() != 0 || map.getFormat())
          return map.emitOpError(
              "must be bufferized and split by entries before it is scheduled");
        if (map->getParentOp() != kernel ||
            map.getBody()
                ->walk([](MapOp) { return WalkResult::interrupt(); })
                .wasInterrupted())
          return map.emitOpError(
              "must be at the top level of its kernel, and hold no other map");
        return WalkResult::skip();
      });
  return failure(result.wasInterrupted());
}

namespace {
struct SchedulePass : ingot::impl::ScheduleBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    Machine machine{device != DeviceKind::Cpu, vectorBits};
    for (auto kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!host::isKernel(kernel))
        continue;
      if (failed(checkSchedulable(kernel)))
        return signalPassFailure();
      std::string stem = getSymbolStem(kernel.getName());
      int32_t number = 0;
      for (MapOp map : llvm::to_vector(kernel.getOps<MapOp>()))
        schedule(map, stem, number++, machine);
      simplify(kernel);
    }
  }
};
} // namespace
