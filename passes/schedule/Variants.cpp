//===- Variants.cpp - The ways to run a map, and when each applies --------===//

#include "passes/schedule/Variants.h"

#include "passes/schedule/Widen.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using Layout = Variant::Layout;

/// The widest load and store of a GPU thread.
constexpr int64_t GpuVectorBytes = 16;
/// Leaves room for the indices of the threads past the last point.
constexpr int64_t NarrowLimit = (int64_t{1} << 31) - (int64_t{1} << 24);

bool Variant::vectorizes(const LinearAccess &access) const {
  return (layout == Layout::Contiguous && access.followsSpace) ||
         (layout == Layout::Rows && access.followsRows);
}

std::string Variant::getName() const {
  static constexpr StringLiteral Names[] = {"contiguous", "rows", "strided"};
  return (Names[static_cast<size_t>(layout)] + (isNarrow ? "32" : "")).str();
}

//===----------------------------------------------------------------------===//
// Choice
//===----------------------------------------------------------------------===//

SmallVector<Variant> ingot::chooseVariants(const FlatMap &map,
                                           Machine machine) {
  auto accesses = llvm::make_second_range(map.linearAccesses);
  fuse::MapOp op = map.op;
  // A GPU thread takes several points only to widen its accesses. If the body
  // branches, loops or scatters, the warp's own lanes follow that better.
  bool isIrregular = map.hasOtherAccesses ||
                     llvm::any_of(*op.getBody(), [](Operation &inner) {
                       return inner.getNumRegions() != 0;
                     });
  bool widens = canWiden(*op.getBody()) && !(machine.hasThreads && isIrregular);
  unsigned cpuLanes = widens ? std::max(machine.vectorBits / 32, 1U) : 1;

  bool hasRows = map.extents.size() > 1;
  bool allFollowSpace =
      !map.usesPoint && llvm::all_of(accesses, [](const LinearAccess &access) {
        return access.followsSpace || access.isUniform();
      });
  bool narrows = hasRows && map.indicesMayWrap;

  SmallVector<Variant> variants;
  auto addVectorVariant = [&](Layout layout) {
    Variant variant{layout, cpuLanes,
                    narrows &&
                        !(layout == Layout::Contiguous && allFollowSpace)};
    int64_t widest = 0;
    for (const LinearAccess &access : accesses)
      if (variant.vectorizes(access))
        widest = std::max(widest, access.elementBytes);
    if (!widens || widest == 0 || (layout == Layout::Rows && !hasRows))
      return;
    if (machine.hasThreads)
      variant.lanes = GpuVectorBytes / widest;
    variants.push_back(variant);
  };
  // When points have to be turned into rows and columns at all, doing so once
  // for a group beats doing so for each of its lanes.
  addVectorVariant(allFollowSpace ? Layout::Contiguous : Layout::Rows);
  addVectorVariant(allFollowSpace ? Layout::Rows : Layout::Contiguous);

  unsigned lanes = machine.hasThreads ? 1 : cpuLanes;
  if (narrows && !op.hasLoop())
    variants.push_back({Layout::Strided, lanes, /*isNarrow=*/true});
  variants.push_back({Layout::Strided, lanes, /*isNarrow=*/false});
  return variants;
}

//===----------------------------------------------------------------------===//
// Legality
//===----------------------------------------------------------------------===//

/// Whether `access` steps through adjacent elements within each group.
static Val isAdjacent(const FlatMap &map, Layout layout,
                      const LinearAccess &access) {
  if (layout == Layout::Rows)
    return equal(access.coefficients.back(), 1);
  Emitter &e = map.pointCount.getEmitter();
  Val holds = e.boolean(true);
  Val stride = e.index(1);
  for (auto [coefficient, extent] :
       llvm::reverse(llvm::zip_equal(access.coefficients, map.extents))) {
    holds = equal(coefficient, stride) & holds;
    stride = extent * stride;
  }
  return holds;
}

/// Whether each group's first element is aligned as a whole vector must be.
static Val isAligned(const Variant &variant, const LinearAccess &access) {
  Emitter &e = access.base.getEmitter();
  Val bits = e.make<memref::ExtractAlignedPointerAsIndexOp>(access.buffer) +
             access.base * access.elementBytes;
  if (variant.layout == Layout::Rows)
    for (Val coefficient : ArrayRef(access.coefficients).drop_back())
      if (!coefficient.isNull())
        bits = bits | (coefficient * access.elementBytes);
  return equal(bits & (variant.lanes * access.elementBytes - 1), 0);
}

Val ingot::emitGuard(const FlatMap &map, const Variant &variant,
                     Machine machine) {
  Val holds = map.pointCount.getEmitter().boolean(true);
  for (const LinearAccess &access :
       llvm::make_second_range(map.linearAccesses)) {
    if (!variant.vectorizes(access))
      continue;
    holds = isAdjacent(map, variant.layout, access) & holds;
    if (machine.hasThreads)
      holds = isAligned(variant, access) & holds;
  }
  if (variant.layout == Layout::Rows)
    holds = (map.extents.back() >= int64_t{variant.lanes}) & holds;
  if (variant.isNarrow) {
    holds = (map.pointCount <= NarrowLimit) & holds;
    for (Val size : map.bufferSizes)
      holds = (size <= NarrowLimit) & holds;
  }
  return holds;
}

std::string ingot::describeGuard(const Variant &variant, Machine machine) {
  SmallVector<std::string> conditions;
  std::string aligned = machine.hasThreads ? " and aligned" : "";
  if (variant.layout == Layout::Contiguous)
    conditions.push_back("full-size arrays are contiguous" + aligned);
  if (variant.layout == Layout::Rows)
    conditions.push_back("rows are contiguous" + aligned);
  if (variant.isNarrow)
    conditions.emplace_back("indices fit 32 bits");
  return conditions.empty() ? "any layout" : llvm::join(conditions, ", ");
}
