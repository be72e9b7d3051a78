//===- Crowds.h - Maps whose points are each the work of many threads -----===//
//
// The body of such a map is *scalar code*, with *inner maps* in it for its
// whole-array ops.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_CROWD_CROWDS_H
#define INGOT_PASSES_CROWD_CROWDS_H

#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot::crowd {

/// Readies the bufferized maps of `kernel` whose crowd is one of `crowds`, and
/// returns them. In each, a buffer of the scalar code is a `memref.alloc` of
/// the host's sizes that is only loaded and stored, and an inner map holds no
/// map. One that cannot be made so loses its crowd.
llvm::SmallVector<fuse::MapOp> prepareMaps(mlir::Operation *kernel,
                                           llvm::ArrayRef<fuse::Crowd> crowds);

/// Leaves each point of `map` to one thread after all.
void disperse(fuse::MapOp map, llvm::StringRef reason);

/// Replaces an inner map with one over its rows, in which the rest is loops.
fuse::MapOp serializeRows(fuse::MapOp map);

/// A load, a store or an atomic.
struct Access {
  static std::optional<Access> match(mlir::Operation *op);

  bool writes() const { return !llvm::isa<mlir::memref::LoadOp>(op); }
  mlir::Value getBuffer() const { return op->getOperand(writes() ? 1 : 0); }
  mlir::ValueRange getIndices() const {
    return op->getOperands().drop_front(writes() ? 2 : 1);
  }
  void redirect(mlir::Value buffer, mlir::ValueRange indices) const;

  mlir::Operation *op;
};

/// The accesses in `root`, in order.
llvm::SmallVector<Access> findAccesses(mlir::Operation *root);

} // namespace ingot::crowd

#endif // INGOT_PASSES_CROWD_CROWDS_H
