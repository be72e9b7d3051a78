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

#include "llvm/ADT/MapVector.h"

namespace ingot {

/// A load or store that every point makes, at `base + sum(coefficients[a] *
/// point[a])` in `buffer`.
struct LinearAccess {
  mlir::Value buffer;
  int64_t elementBytes = 0;
  Val base;
  /// Null for an axis along which the address does not change.
  Vals coefficients;
  /// If the array is row-major, the last axis may step through adjacent
  /// elements.
  bool followsRows = false;
  /// And so may the whole space.
  bool followsSpace = false;

  bool isUniform() const {
    return llvm::all_of(coefficients, [](Val c) { return c.isNull(); });
  }
};

/// A bufferized map in the form that schedules work from: it has at least one
/// axis, none that is known to have extent 1 unless that is all it has, and it
/// reaches memory only through flat buffers.
struct FlatMap {
  fuse::MapOp op;
  Vals extents;
  Val pointCount;
  /// The size of each flat buffer.
  Vals bufferSizes;
  llvm::MapVector<mlir::Operation *, LinearAccess> linearAccesses;
  /// Whether some address is not linear, as in a gather or a scatter.
  bool hasOtherAccesses = false;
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
