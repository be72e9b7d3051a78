//===- Atomics.h - Atomic updates of memory -------------------------------===//

#ifndef INGOT_PASSES_SUPPORT_ATOMICS_H
#define INGOT_PASSES_SUPPORT_ATOMICS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {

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

#endif // INGOT_PASSES_SUPPORT_ATOMICS_H
