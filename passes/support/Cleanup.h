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

inline mlir::arith::AtomicRMWKind getAddition(mlir::Type element) {
  return element.isInteger() ? mlir::arith::AtomicRMWKind::addi
                             : mlir::arith::AtomicRMWKind::addf;
}
inline bool isAddition(mlir::memref::AtomicRMWOp atomic) {
  return atomic.getKind() == getAddition(atomic.getType());
}

/// Replaces an atomic that no other thread can meet with a load and a store.
void dropAtomic(mlir::memref::AtomicRMWOp atomic);

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_CLEANUP_H
