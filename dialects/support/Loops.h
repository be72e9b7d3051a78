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

} // namespace ingot

#endif // INGOT_DIALECTS_SUPPORT_LOOPS_H
