//===- PromoteToWorkspace.cpp - Buffers sized before the launch -----------===//
//
// The map becomes one over *slots*, of which there are no more than threads
// that run at once. Each slot has room for every array, and does its share of
// the old points one after another:
//
//   %room = memref.alloc(%most * %slots)
//   fuse.map [%slots] {
//     scf.for %point = %slot to %points step %slots {
//       %array = memref.reinterpret_cast %room offset: [%slot] strides:
//       [%slots]
//
// That is the form for a GPU, where adjacent threads should touch adjacent
// memory. On a CPU a slot does a run of points, and its arrays are contiguous.
// So is an array on a GPU if anything depends on its layout.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "passes/escape/Placement.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_PROMOTETOWORKSPACE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using fuse::MapOp;
using Rounding = HostNumber::Rounding;

/// About a thousand threads for each multiprocessor of the largest GPUs.
constexpr double MostGpuSlots = 0x1p17;
/// Several for each core, so that slots that end early leave no core idle.
constexpr double MostCpuSlots = 256;
/// Larger arrays get fewer slots, down to one, to stay within this.
constexpr double TargetBytes = 0x1p28;
/// Keeps the arrays of two cores out of one cache line.
constexpr uint64_t LineBytes = 64;

namespace {
struct Tenant {
  Allocation allocation;
  Fate fate;
  bool isInterleaved;
  /// What one copy takes in one slot: elements if interleaved, or else bytes.
  HostNumber size;
};

class Promotion {
public:
  Promotion(MapOp map, bool isForGpu)
      : map(map), isForGpu(isForGpu), start(findFirstLaunch(map)),
        host(map.getLoc(), start), bounds(host, start) {}

  void run();

private:
  /// Fails if any allocation cannot be placed, and leaves it to the gate.
  LogicalResult findTenants();
  Val countSlots();
  /// Moves the body into a map over `slots`. Returns the slot's index.
  Value dealPoints(Val slots);
  void replace(Tenant &tenant, Value slot, Value slots);

  Val toIndex(const HostNumber &number) {
    return number.emit(host).to(host.getIndexType());
  }

  MapOp map;
  bool isForGpu;
  Operation *start;
  Emitter host;
  Bounds bounds;
  SmallVector<Tenant, 0> tenants;
};
} // namespace

static bool ignoresLayout(const Fate &fate) {
  return llvm::all_of(llvm::make_first_range(fate.aliases), [](Value alias) {
    return isa<MemRefType>(alias.getType()) &&
           llvm::all_of(
               alias.getUsers(),
               llvm::IsaPred<memref::LoadOp, memref::StoreOp, memref::DimOp,
                             memref::CastOp, memref::DeallocOp>);
  });
}

LogicalResult Promotion::findTenants() {
  EscapeAnalysis analysis;
  WalkResult result = map.walk([&](memref::AllocOp alloc) -> WalkResult {
    std::optional<Allocation> allocation = Allocation::match(alloc);
    if (!allocation || !alloc.getType().getElementType().isIntOrFloat())
      return failure();
    Fate fate = analysis.getFate(*allocation);
    Bound elements = allocation->countElements(bounds);
    if (fate.escape || elements.blame)
      return failure();

    bool isInterleaved = isForGpu && ignoresLayout(fate);
    HostNumber size = elements.value.max(1);
    if (!isInterleaved) {
      auto line = static_cast<double>(
          std::max(LineBytes, alloc.getAlignment().value_or(1)));
      size = size * static_cast<double>(allocation->getElementBytes());
      size = size.divide(line, Rounding::Up) * line;
    }
    tenants.push_back({*allocation, std::move(fate), isInterleaved, size});
    return success();
  });
  return failure(result.wasInterrupted());
}

Val Promotion::countSlots() {
  HostNumber bytes = 0;
  for (const Tenant &tenant : tenants) {
    int64_t unit =
        tenant.isInterleaved ? tenant.allocation.getElementBytes() : 1;
    bytes = bytes +
            tenant.size * static_cast<double>(unit * countCopies(tenant.fate));
  }
  double most = isForGpu ? MostGpuSlots : MostCpuSlots;
  HostNumber points = 1;
  for (Value extent : map.getExtents())
    points = (points * bounds.get(extent).high.value.max(0)).min(most);
  return toIndex(
      HostNumber(TargetBytes).divide(bytes, Rounding::Down).max(1).min(points));
}

Value Promotion::dealPoints(Val slots) {
  Emitter e(map.getLoc(), map);
  Val step = e(slots);
  Vals extents = e.wrap(map.getExtents());
  Val points = multiplyAll(e, extents);
  Val share = isForGpu ? Val() : ceilDiv(points, maximum(step, 1));

  auto emitPoint = [&](Val number, ArrayRef<Val>) {
    for (size_t axis = extents.size(); axis-- > 0;) {
      Val index = number;
      if (axis != 0) {
        index = e.make<arith::RemUIOp>(number, extents[axis]);
        number = e.make<arith::DivUIOp>(number, extents[axis]);
      }
      map.getPoint()[axis].replaceAllUsesWith(index);
    }
    // Moved rather than copied, so that what was found about it still holds.
    Block &body = *map.getBody();
    e.getBlock()->getOperations().splice(e.getInsertionPoint(),
                                         body.getOperations(), body.begin(),
                                         std::prev(body.end()));
    return Vals();
  };
  MapOp dealt = fuse::emitMap(e, Value(slots), {}, {}, [&](ArrayRef<Val> slot) {
    for (auto buffer :
         llvm::make_early_inc_range(map.getBody()->getOps<memref::AllocaOp>()))
      if (buffer.getType().hasStaticShape())
        buffer->moveBefore(e.getBlock(), e.getInsertionPoint());
    if (isForGpu)
      return e.forRange(slot[0], points, step, {}, emitPoint);
    Val first = slot[0] * share;
    return e.forRange(first, minimum(first + share, points), e.index(1), {},
                      emitPoint);
  });
  dealt.setApartAttr(map.getApartAttr());
  dealt->setAttr(WorkspaceArraysAttr,
                 e.getArrayAttr(llvm::map_to_vector(
                     tenants, [](const Tenant &tenant) -> Attribute {
                       return tenant.allocation.getOp()->getLoc();
                     })));
  map.erase();
  return dealt.getPoint()[0];
}

void Promotion::replace(Tenant &tenant, Value slot, Value slots) {
  auto alloc = cast<memref::AllocOp>(tenant.allocation.getOp());
  Value size = toIndex(tenant.size);
  // This cannot overflow: there are several slots only if each is small. One
  // that is too large fails the call, as the workspace is planned.
  Val total = host(size) * host(slots);
  Type unit = tenant.isInterleaved ? alloc.getType().getElementType()
                                   : host.getI8Type();

  Emitter e(alloc.getLoc(), alloc);
  SmallVector<Value> copies;
  for (int64_t left = countCopies(tenant.fate); left > 0; --left) {
    Value room = memref::AllocOp::create(
        host, MemRefType::get({ShapedType::kDynamic}, unit),
        ValueRange(total.get()));
    copies.push_back(
        tenant.isInterleaved
            ? shapeLike(e, tenant.allocation, room, e(slot), e(slots))
            : memref::ViewOp::create(e, alloc.getType(), room,
                                     (e(slot) * e(size)).get(),
                                     alloc.getDynamicSizes()));
  }
  Value buffer = copies.front();
  if (copies.size() > 1)
    buffer = chooseFreeCopy(e, tenant.fate, copies, e(size).to(e.getI64Type()));
  // A cast cannot keep its type, which has no strides.
  if (tenant.isInterleaved)
    for (Value alias : llvm::make_first_range(tenant.fate.aliases))
      alias.replaceAllUsesWith(buffer);
  else
    alloc.replaceAllUsesWith(buffer);
}

void Promotion::run() {
  if (failed(findTenants()))
    return;
  Val slots = countSlots();
  // The map itself may be `start`, ahead of which the rest must still go.
  Operation *end = host.index(0).get().getDefiningOp();
  host.setInsertionPoint(end);
  Value slot = dealPoints(slots);
  SetVector<Operation *> dead;
  for (Tenant &tenant : tenants) {
    replace(tenant, slot, slots);
    dead.insert_range(tenant.fate.frees);
    for (Value alias : llvm::make_first_range(tenant.fate.aliases))
      if (tenant.isInterleaved || alias == tenant.allocation.getBuffer())
        dead.insert(alias.getDefiningOp());
  }
  for (Operation *op : dead)
    op->erase();
}

namespace {
struct PromoteToWorkspacePass
    : ingot::impl::PromoteToWorkspaceBase<PromoteToWorkspacePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    SetVector<MapOp> maps;
    kernel.walk([&](memref::AllocOp alloc) {
      if (auto map = alloc->getParentOfType<MapOp>();
          map && canUseWorkspace(map))
        maps.insert(map);
    });
    if (maps.empty())
      return markAllAnalysesPreserved();
    // What the host can work out by itself, it knows exactly.
    for (MapOp map : maps)
      hoistInvariants(map);
    hoistPrologue(kernel.front());
    for (MapOp map : maps)
      Promotion(map, device != DeviceKind::Cpu).run();
    simplify(kernel);
  }
};
} // namespace
