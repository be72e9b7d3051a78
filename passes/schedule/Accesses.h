//===- Accesses.h - Where a map reads and writes --------------------------===//
//
// Strides, offsets and steps are run-time values, so an address is described by
// values that the host computes. In `y[i, j] = x[2 * i + 1, j] + b[i]`, the
// read of x has
//
//   base          x.strides[0]
//   coefficients  2 * x.strides[0], x.strides[1]
//
// and that of b has no coefficient for j. The IR shows which accesses *might*
// be contiguous; a variant's guard finds out whether they are.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_ACCESSES_H
#define INGOT_PASSES_SCHEDULE_ACCESSES_H

#include "dialects/fuse/FuseOps.h"
#include "passes/schedule/Slabs.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

namespace ingot {

/// An index that the body computes, and the stride that it is multiplied by.
using Jump = std::pair<mlir::Value, Val>;

/// A load or store that is made at every index of a map, or of a reduction in
/// it, at `base + sum(coefficients[a] * index[a])` in `buffer`, plus any jumps.
struct LinearAccess {
  bool variesAlong(size_t axis) const { return !coefficients[axis].isNull(); }
  size_t countAxes() const {
    return llvm::count_if(coefficients, [](Val c) { return !c.isNull(); });
  }
  /// The address at `index`, whose missing and null entries count as 0, and
  /// without the jumps.
  Val getAddress(llvm::ArrayRef<Val> index) const;
  /// Whether `lanes` elements from any index that is a multiple of `lanes`
  /// along `axis` are adjacent, and if `mustAlign` aligned to their whole size
  /// too.
  Val isVector(size_t axis, unsigned lanes, bool mustAlign) const;
  /// Likewise, if the points along `axes`, in row-major order, count as one
  /// axis.
  Val isOneRun(llvm::ArrayRef<size_t> axes, llvm::ArrayRef<Val> extents,
               unsigned lanes, bool mustAlign) const;

  mlir::Value buffer;
  int64_t elementBytes = 0;
  Val base;
  /// Null for an axis along which the address does not change.
  Vals coefficients;
  /// The axis that may step through adjacent elements, if the array is
  /// row-major.
  std::optional<size_t> adjacentAxis;
  /// Whether the whole space, in row-major order, may then do so.
  bool followsSpace = false;
  /// As in `table[rows[i], j]`. None depends on `adjacentAxis`.
  llvm::SmallVector<Jump, 0> jumps;
};

/// A store that has `fuse::RunAttr`.
struct RunStore {
  mlir::memref::StoreOp op;
  /// Its place in the run.
  Val position;
  /// On the host. The run's length is 0 unless its elements are adjacent.
  Val length;
};

/// A bufferized map in the form that schedules work from: it has at least one
/// axis, none that is known to have extent 1 unless that is all it has, and it
/// reaches memory only through flat buffers.
struct FlatMap {
  mlir::Block &getBody() const { return *fuse::MapOp(op).getBody(); }
  size_t getAxis(mlir::Value index) const {
    return llvm::find(indices, index) - indices.begin();
  }
  llvm::SmallVector<size_t> getAxes(fuse::ReduceOp reduce) const {
    return llvm::map_to_vector(
        reduce.getTerms().getArguments(),
        [&](mlir::Value index) { return getAxis(index); });
  }
  Vals getExtents(llvm::ArrayRef<size_t> axes) const {
    return llvm::map_to_vector(axes,
                               [&](size_t axis) { return extents[axis]; });
  }
  auto getAccesses() const { return llvm::make_second_range(linearAccesses); }
  /// Null if `access` is not linear.
  const LinearAccess *find(mlir::Operation *access) const {
    const auto *found = linearAccesses.find(access);
    return found == linearAccesses.end() ? nullptr : &found->second;
  }

  /// Host code that tells whether every index and address fits 32 bits.
  Val isNarrow() const;

  fuse::MapOp op;
  /// The map's axes, then those of each reduction in it.
  llvm::SmallVector<mlir::Value> indices;
  Vals extents;
  Val pointCount;
  llvm::MapVector<mlir::Value, Val> bufferSizes;
  llvm::MapVector<mlir::Operation *, LinearAccess> linearAccesses;
  llvm::SmallVector<RunStore, 0> runStores;
  std::optional<Slabs> slabs;
  bool hasLoop = false;
  /// Whether the body branches, loops, gathers or scatters. A GPU then does
  /// better if adjacent points go to adjacent threads than to one.
  bool isIrregular = false;
  /// Whether the point matters other than through `linearAccesses`.
  bool usesPoint = false;
  /// Whether indices other than the point itself serve only as addresses. They
  /// may then wrap in 32 bits, as long as the addresses fit.
  bool indicesMayWrap = true;
};

/// Replaces `map`. Emits what the host must compute at `e`, before it.
FlatMap flatten(Emitter &e, fuse::MapOp map);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_ACCESSES_H
