//===- Cleanup.h - Tidying that several passes share ----------------------===//

#ifndef INGOT_PASSES_SUPPORT_CLEANUP_H
#define INGOT_PASSES_SUPPORT_CLEANUP_H

#include "mlir/IR/Operation.h"

namespace ingot {

/// Folds ops, merges equal ones and erases dead ones. Unlike the canonicalizer
/// it keeps types and the order of ops, and leaves constants where they are.
void simplify(mlir::Operation *root);

/// Moves the scalar work, checks and buffer definitions of a kernel's `block`
/// ahead of its first map, in their order. Only what needs a map's result
/// stays.
void hoistPrologue(mlir::Block &block);

/// Moves what is the same at every point of `map`, and safe to compute even if
/// there is no point, out of it.
void hoistInvariants(mlir::Operation *map);

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_CLEANUP_H
