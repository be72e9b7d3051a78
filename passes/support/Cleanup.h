//===- Cleanup.h - Tidying that several passes share ----------------------===//

#ifndef INGOT_PASSES_SUPPORT_CLEANUP_H
#define INGOT_PASSES_SUPPORT_CLEANUP_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {

/// Folds ops, merges equal ones and erases dead ones. Unlike the canonicalizer
/// it keeps types and the order of ops, and leaves constants where they are.
void simplify(mlir::Operation *root);
/// The first and the last of those steps, which cost far less than merging.
void foldOps(mlir::Operation *root);
void eraseDeadOps(mlir::Operation *root);

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_CLEANUP_H
