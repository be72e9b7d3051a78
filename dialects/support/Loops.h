//===- Loops.h - Loops that are sure to end -------------------------------===//

#ifndef INGOT_DIALECTS_SUPPORT_LOOPS_H
#define INGOT_DIALECTS_SUPPORT_LOOPS_H

#include "dialects/support/Emitter.h"

namespace ingot {

/// Notes that an `scf.while` ends whatever the elements of dense arrays are. It
/// may then run on what a launch that failed has left.
void markFinite(mlir::Operation *loop);
/// Whether `root` has an `scf.while` that is not so marked.
bool mayRunForever(mlir::Operation *root);

/// `Emitter::search`, in time that grows with the answer's distance from
/// `begin`. `isPast` must be safe at `end` too.
Val searchNear(Val begin, Val end, llvm::function_ref<Val(Val)> isPast);

/// Cuts the positions from 0 on into `count` consecutive lines. The last has no
/// end.
struct Partition {
  Val count;
  /// The first position of a line. It is asked about none past `count`, if
  /// there are positions to visit.
  std::function<Val(Val line)> getOffset;
};

/// Visits the positions from `begin` to `end` in order, each with its line in
/// every partition. An inner loop takes those that have the same lines.
void forEachInLines(
    Val begin, Val end, llvm::ArrayRef<Partition> partitions,
    llvm::function_ref<void(Val position, llvm::ArrayRef<Val> lines)> visit);

} // namespace ingot

#endif // INGOT_DIALECTS_SUPPORT_LOOPS_H
