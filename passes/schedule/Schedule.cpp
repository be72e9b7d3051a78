//===- Schedule.cpp - From maps to guarded launches -----------------------===//

#include "passes/Passes.h"

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/StageRuns.h"
#include "passes/schedule/VariantAttrs.h"
#include "passes/schedule/Variants.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Moments.h"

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

/// A copy of `op` that takes its variances in one pass, if it has any.
static std::optional<FlatMap> flattenOnePassForm(Emitter &e, MapOp op) {
  if (!hasCentredSquares(op))
    return std::nullopt;
  OpBuilder::InsertionGuard guard(e);
  auto copy = cast<MapOp>(e.clone(*op));
  takeMomentsInOnePass(copy);
  e.setInsertionPoint(copy);
  return flatten(e, copy);
}

static void schedule(MapOp op, StringRef stem, int32_t number,
                     Machine machine) {
  Emitter e(op.getLoc(), op);
  bool isProved = op.getProved();
  std::optional<FlatMap> onePass = flattenOnePassForm(e, op);
  FlatMap map = flatten(e, op);
  if (machine.hasThreads)
    stageRuns(e, map);
  Variants variants =
      chooseVariants(e, map, onePass ? &*onePass : nullptr, machine);
  for (const std::unique_ptr<Variant> &variant : variants) {
    scf::IfOp branch;
    if (variant != variants.back()) {
      branch = scf::IfOp::create(e, variant->emitGuard().get(),
                                 /*withElseRegion=*/true);
      e.setInsertionPointToStart(branch.thenBlock());
    }
    Variant::Summary summary = variant->summarize();
    if (isProved) {
      summary.name += "_proved";
      summary.guard += ", and the sizes keep indices in range";
    }
    Variant::Steps steps = variant->emitLaunches(
        (stem + "_" + Twine(number) + "_" + summary.name).str());
    for (auto [place, step] : llvm::enumerate(steps)) {
      std::string name = summary.name;
      if (steps.size() > 1)
        name += llvm::formatv(" ({0} of {1})", place + 1, steps.size());
      step->setAttr(IndexBitsAttr,
                    e.getI32IntegerAttr(summary.isNarrow ? 32 : 64));
      step->setAttr(LaunchAttr, e.getI32IntegerAttr(number));
      step->setAttr(VariantAttr, e.getStringAttr(name));
      step->setAttr(GuardAttr, e.getStringAttr(summary.guard));
      step->setAttr(LanesAttr,
                    e.getI32IntegerAttr(static_cast<int32_t>(summary.lanes)));
    }
    if (branch)
      e.setInsertionPointToStart(branch.elseBlock());
  }
  map.op.erase();
  if (onePass)
    onePass->op.erase();
}

static void readOnHost(memref::LoadOp load) {
  Emitter e(load.getLoc(), load);
  Type element = load.getType();
  unsigned bits = std::max(element.getIntOrFloatBitWidth(), 8U);
  auto metadata = memref::ExtractStridedMetadataOp::create(e, load.getMemRef());
  Val address =
      e.make<memref::ExtractAlignedPointerAsIndexOp>(load.getMemRef());
  for (auto [index, stride] :
       llvm::zip_equal(load.getIndices(), metadata.getStrides()))
    address = e(index) * e(stride) * int64_t{bits / 8} + address;
  Val word = e.make<host::ReadOp>(e.getIntegerType(bits), address);
  word.get().getDefiningOp()->setDiscardableAttrs(
      load->getDiscardableAttrDictionary());
  load.replaceAllUsesWith(
      (element.isInteger(1) ? notEqual(word, 0) : word.bitcast(element)).get());
  load.erase();
}

/// Checks that the earlier passes have run, and that the host does not write to
/// the device's memory.
static LogicalResult checkSchedulable(func::FuncOp kernel, Machine machine) {
  WalkResult result =
      kernel.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (isa<memref::StoreOp, memref::AtomicRMWOp>(op))
          return op->emitOpError("writes device memory from the host");
        auto map = dyn_cast<MapOp>(op);
        if (!map)
          return WalkResult::advance();
        if (map.getNumResults() != 0)
          return map.emitOpError("must be bufferized before it is scheduled");
        if (map.getBody()
                ->walk([](MapOp) { return WalkResult::interrupt(); })
                .wasInterrupted())
          return map.emitOpError("must hold no other map");
        if (Operation *sort = map.findSortingOp(); sort && !machine.hasThreads)
          return sort->emitOpError("needs the threads of a GPU");
        return WalkResult::skip();
      });
  return failure(result.wasInterrupted());
}

namespace {
struct SchedulePass : ingot::impl::ScheduleBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    Machine machine{device != DeviceKind::Cpu, vectorBits, sharedBytes};
    for (auto kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!host::isKernel(kernel))
        continue;
      if (failed(checkSchedulable(kernel, machine)))
        return signalPassFailure();
      std::string stem = getSymbolStem(kernel.getName());
      SmallVector<Operation *> steps;
      kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (!isa<MapOp, memref::LoadOp>(op))
          return WalkResult::advance();
        steps.push_back(op);
        return WalkResult::skip();
      });
      int32_t number = 0;
      for (Operation *step : steps) {
        if (auto load = dyn_cast<memref::LoadOp>(step)) {
          readOnHost(load);
          continue;
        }
        // A map with proved checks stands in for the one that follows it.
        bool isProved = cast<MapOp>(step).getProved();
        schedule(cast<MapOp>(step), stem, number, machine);
        number += isProved ? 0 : 1;
      }
      simplify(kernel);
    }
  }
};
} // namespace
