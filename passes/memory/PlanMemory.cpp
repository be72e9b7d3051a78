//===- PlanMemory.cpp - One workspace for all temporaries -----------------===//
//
// Sizes are run-time values, so temporaries are not packed by size. They are
// dealt into as few slots as their lifetimes allow, and each slot is as large
// as its largest tenant.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {
#define GEN_PASS_DEF_PLANMEMORY
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// A full cache line, and enough for any vector access.
constexpr int64_t SlotAlignment = 256;

namespace {
struct Temporary {
  memref::AllocOp alloc;
  /// The first and last launch that touch it.
  Operation *first = nullptr;
  Operation *last = nullptr;
  size_t slot = 0;
};
} // namespace

static FailureOr<Temporary> findLifetime(memref::AllocOp alloc) {
  Temporary temporary{alloc};
  for (Operation *user : alloc->getUsers()) {
    Operation *map = alloc->getBlock()->findAncestorOpInBlock(*user);
    if (!isa<fuse::MapOp>(map))
      return user->emitOpError("uses device memory outside any map");
    if (!temporary.first || map->isBeforeInBlock(temporary.first))
      temporary.first = map;
    if (!temporary.last || temporary.last->isBeforeInBlock(map))
      temporary.last = map;
  }
  return temporary;
}

/// Returns the number of slots.
static size_t assignSlots(MutableArrayRef<Temporary> temporaries) {
  llvm::sort(temporaries, [](const Temporary &a, const Temporary &b) {
    return a.first != b.first && a.first->isBeforeInBlock(b.first);
  });
  SmallVector<Operation *> lastUses;
  for (Temporary &temporary : temporaries) {
    auto *free = llvm::find_if(lastUses, [&](Operation *use) {
      return use != temporary.first && use->isBeforeInBlock(temporary.first);
    });
    temporary.slot = free - lastUses.begin();
    if (free == lastUses.end())
      lastUses.emplace_back();
    lastUses[temporary.slot] = temporary.last;
  }
  return lastUses.size();
}

/// In `f64`, which is exact for any size that could exist and cannot overflow.
static Val countBytes(Emitter &e, memref::AllocOp alloc) {
  Type f64 = e.getF64Type();
  Val bytes = e.real(
      f64, llvm::divideCeil(alloc.getType().getElementTypeBitWidth(), 8));
  for (OpFoldResult size : alloc.getMixedSizes())
    bytes = bytes * e.index(size).to(f64);
  return bytes;
}

static LogicalResult plan(func::FuncOp kernel) {
  Block &body = kernel.front();
  hoistPrologue(body);
  SmallVector<Temporary> temporaries;
  for (auto alloc : body.getOps<memref::AllocOp>()) {
    FailureOr<Temporary> temporary = findLifetime(alloc);
    if (failed(temporary))
      return failure();
    if (temporary->first)
      temporaries.push_back(*temporary);
  }
  if (temporaries.empty())
    return success();

  Emitter e(kernel.getLoc(), *body.getOps<fuse::MapOp>().begin());
  Vals slotBytes(assignSlots(temporaries), e.real(e.getF64Type(), 0));
  for (Temporary &temporary : temporaries)
    slotBytes[temporary.slot] =
        maximum(slotBytes[temporary.slot], countBytes(e, temporary.alloc));

  constexpr double Unreachable = 0x1p50;
  Vals offsets{e.index(0)};
  Val overflows = e.boolean(false);
  for (Val bytes : slotBytes) {
    overflows = overflows | (bytes >= Unreachable);
    Val size = minimum(bytes, Unreachable).to(e.getIndexType());
    offsets.push_back(offsets.back() +
                      ceilDiv(size, SlotAlignment) * SlotAlignment);
  }
  Value workspace = host::WorkspaceOp::create(
      e, MemRefType::get({ShapedType::kDynamic}, e.getI8Type()),
      select(overflows, -1, offsets.back()).get());

  for (Temporary &temporary : temporaries) {
    memref::AllocOp alloc = temporary.alloc;
    alloc.replaceAllUsesWith(
        memref::ViewOp::create(e, alloc.getType(), workspace,
                               offsets[temporary.slot].get(),
                               alloc.getDynamicSizes())
            .getResult());
    alloc.erase();
  }
  return success();
}

namespace {
struct PlanMemoryPass : ingot::impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override {
    if (host::isKernel(getOperation()) && failed(plan(getOperation())))
      signalPassFailure();
  }
};
} // namespace
