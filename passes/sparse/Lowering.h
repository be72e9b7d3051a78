//===- Lowering.h - Sparse ops as dense ones and maps ---------------------===//
//
// Sparse intermediates do not exist. An op that needs an expression's entries
// numbers those that it may have (Slots.h), and evaluates it at each from its
// stored operands (SparseElements.h).
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SPARSE_LOWERING_H
#define INGOT_PASSES_SPARSE_LOWERING_H

#include "passes/sparse/Slots.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

struct SparseOptions {
  bool isDeterministic, mayReassociate, isForCpu;
};

/// Leaves only elementwise sparse expressions, for dense maps to read, and the
/// `array.assemble` that each new matrix and each sparse result then is.
mlir::LogicalResult lowerSparseOps(mlir::func::FuncOp kernel,
                                   SparseOptions options);

// Each of these emits what its op gives, and may use other sparse ops for it.

// ReduceEntries.cpp
mlir::Value lower(Emitter &e, array::ReduceEntriesOp op, Flips &flips,
                  bool isForCpu);

// Store.cpp
mlir::Value lower(Emitter &e, array::StoreOp op, Flips &flips, bool isForCpu);
mlir::Value lower(Emitter &e, array::SampleOp op);

// Construct.cpp
mlir::Value lower(Emitter &e, array::CollectOp op, bool isForCpu);
mlir::Value lower(Emitter &e, array::TakeRowsOp op);

// Topk.cpp
mlir::Value lower(Emitter &e, array::TopkOp op, bool isForCpu);
mlir::Value lower(Emitter &e, array::ArgtopkOp op, bool isForCpu);

// UpdateEntries.cpp
mlir::ValueRange lower(Emitter &e, array::OverlayOp op);
/// For `D + S`, `S + D` or `D - S`, as `element`s. Null unless `D` holds
/// `element`s, or is widened from an array that does.
mlir::Value lowerSum(Emitter &e, array::ApplyOp op, mlir::Type element);

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_LOWERING_H
