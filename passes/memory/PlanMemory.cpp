//===- PlanMemory.cpp - One workspace for all temporaries -----------------===//
//
// Sizes are run-time values, so temporaries are not packed by size. They are
// dealt into as few slots as their lifetimes allow, and each slot is as large
// as its largest tenant. One whose size only the device can tell, such as the
// entries of a new sparse matrix, gets its memory once that is known, in
// slots of its own.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/analysis/Bounds.h"
#include "passes/analysis/Lifetimes.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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
  /// The first and the last step of the host's code at which it holds anything.
  size_t first = SIZE_MAX;
  size_t last = 0;
  /// Breaks ties, so that the plan is the same on every run.
  size_t made = 0;
  size_t slot = 0;
};
} // namespace

/// Returns the number of slots.
static size_t assignSlots(MutableArrayRef<Temporary> temporaries) {
  llvm::sort(temporaries, [](const Temporary &a, const Temporary &b) {
    return std::tie(a.first, a.made) < std::tie(b.first, b.made);
  });
  SmallVector<size_t> lastUses;
  for (Temporary &temporary : temporaries) {
    auto *free = llvm::find_if(
        lastUses, [&](size_t use) { return use < temporary.first; });
    temporary.slot = free - lastUses.begin();
    if (free == lastUses.end())
      lastUses.emplace_back();
    lastUses[temporary.slot] = temporary.last;
  }
  return lastUses.size();
}

/// From this many bytes on, a size counts as having overflowed.
constexpr double Unreachable = 0x1p50;

/// In `f64`, which is exact for any size that could exist and cannot overflow.
static Val countBytes(Emitter &e, memref::AllocOp alloc,
                      function_ref<Val(Val)> getMost) {
  Val bytes = e.real(e.getF64Type(),
                     static_cast<double>(getElementBytes(alloc.getType())));
  for (OpFoldResult size : alloc.getMixedSizes())
    bytes = bytes * maximum(getMost(e.index(size)), 0);
  return bytes;
}

/// Whether the host knows from the start that no branch leads to `op`.
static HostCondition isSkipped(Operation *op, Bounds &bounds) {
  auto branch = op->getParentOfType<scf::IfOp>();
  if (!branch)
    return false;
  Truth truth = bounds.getTruth(branch.getCondition());
  return isSkipped(branch, bounds) |
         (branch.getThenRegion().isAncestor(op->getParentRegion())
              ? truth.isNever
              : truth.isAlways);
}

static MemRefType getBytesType(Emitter &e) {
  return MemRefType::get({ShapedType::kDynamic}, e.getI8Type());
}

static void replaceWithView(Emitter &e, memref::AllocOp alloc, Value memory,
                            Val offset) {
  alloc.replaceAllUsesWith(memref::ViewOp::create(e, alloc.getType(), memory,
                                                  offset.get(),
                                                  alloc.getDynamicSizes())
                               .getResult());
  alloc.erase();
}

static void placeLate(memref::AllocOp alloc, unsigned number) {
  Emitter e(alloc.getLoc(), alloc);
  Val bytes =
      countBytes(e, alloc, [&](Val size) { return size.to(e.getF64Type()); });
  Val size = select(bytes >= Unreachable, -1,
                    minimum(bytes, Unreachable).to(e.getIndexType()));
  replaceWithView(
      e, alloc,
      host::LateWorkspaceOp::create(e, getBytesType(e), number, size.get()),
      e.index(0));
}

static void plan(func::FuncOp kernel) {
  Block &body = kernel.front();
  hoistPrologue(body);
  Lifetimes lifetimes(kernel,
                      [](Operation *op) { return isa<fuse::MapOp>(op); });
  SmallVector<Temporary> temporaries;
  kernel.walk([&](memref::AllocOp alloc) {
    if (auto [first, last] = lifetimes.find(alloc); first <= last)
      temporaries.push_back({alloc, first, last, temporaries.size()});
  });
  if (temporaries.empty())
    return;

  Operation *start = &*llvm::find_if(body, holdsMap);
  Emitter e(kernel.getLoc(), start);
  Bounds bounds(e, start);
  SmallVector<Temporary> late;
  llvm::erase_if(temporaries, [&](Temporary &temporary) {
    bool isLate =
        llvm::any_of(temporary.alloc.getDynamicSizes(), [&](Value size) {
          return bounds.get(size).high.getKnown() == Known::FromData;
        });
    // It evicts its slot's last tenant where it is made.
    if (isLate)
      late.push_back({temporary.alloc, lifetimes.getStep(temporary.alloc),
                      temporary.last, temporary.made});
    return isLate;
  });
  Vals slotBytes(assignSlots(temporaries), e.real(e.getF64Type(), 0));
  for (Temporary &temporary : temporaries) {
    Val bytes = countBytes(e, temporary.alloc, [&](Val size) {
      return bounds.get(size).high.value.emit(e);
    });
    slotBytes[temporary.slot] =
        maximum(slotBytes[temporary.slot],
                select(isSkipped(temporary.alloc, bounds).emit(e), 0, bytes));
  }

  Vals offsets{e.index(0)};
  Val overflows = e.boolean(false);
  for (Val bytes : slotBytes) {
    overflows = overflows | (bytes >= Unreachable);
    Val size = minimum(bytes, Unreachable).to(e.getIndexType());
    offsets.push_back(offsets.back() +
                      ceilDiv(size, SlotAlignment) * SlotAlignment);
  }
  Value workspace = host::WorkspaceOp::create(
      e, getBytesType(e), select(overflows, -1, offsets.back()).get());

  for (Temporary &temporary : temporaries) {
    memref::AllocOp alloc = temporary.alloc;
    e.setInsertionPoint(
        alloc->getBlock() == &body && alloc->isBeforeInBlock(start) ? start
                                                                    : alloc);
    replaceWithView(e, alloc, workspace, offsets[temporary.slot]);
  }
  assignSlots(late);
  for (const Temporary &temporary : late)
    placeLate(temporary.alloc, temporary.slot);
}

namespace {
struct PlanMemoryPass : ingot::impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override {
    if (host::isKernel(getOperation()))
      plan(getOperation());
  }
};
} // namespace
