//===- Slabs.h - Scatters whose columns never meet ------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_SLABS_H
#define INGOT_PASSES_SCHEDULE_SLABS_H

#include "dialects/fuse/FuseOps.h"

#include "llvm/ADT/MapVector.h"

namespace ingot {

/// Says that the points with one last index add only into the *slab* of each
/// target that has this first index, as in `h[arange(n), bins] += w`.
struct Slabs {
  /// Host code that tells whether that is so for the arguments.
  Val holds;
  /// For each target's buffer, the elements from one slab to the next.
  llvm::MapVector<mlir::Value, Val> strides;
  /// The conditions in the body that `holds` decides.
  llvm::MapVector<mlir::Value, bool> decided;
};

/// Whether `index` is the last index of `map`, behind the wrapping and the
/// clamps of a gather, given what this adds to `slabs`.
bool isLastIndex(fuse::MapOp map, mlir::Value index, Slabs &slabs);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_SLABS_H
