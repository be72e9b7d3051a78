//===- SparseMatrices.h - Operations on sparse operands -------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_SPARSEMATRICES_H
#define INGOT_FRONTEND_SEMANTICS_SPARSEMATRICES_H

#include "dialects/array/Support.h"
#include "frontend/semantics/ArrayBuilder.h"

namespace ingot::frontend {

/// `pattern(x)`.
Operand getPattern(ArrayBuilder &arrays, const Operand &x);
/// A dense matrix that is true where `x` has no entry.
Operand findAbsent(ArrayBuilder &arrays, const Operand &x);
/// `keep(x, condition)`. Of a dense matrix, the other elements become 0.
mlir::FailureOr<Operand> keep(ArrayBuilder &arrays, const Operand &x,
                              const mlir::FailureOr<Operand> &condition);
/// Each element's place in the row-major order of `shape`.
Operand numberPositions(ArrayBuilder &arrays, const Shape &shape);

/// `x`, which may be dense, in memory.
Operand storeAs(ArrayBuilder &arrays, const Operand &x, array::Format format);
/// Stores `x` unless it already has the pattern of a stored matrix.
Operand settlePattern(ArrayBuilder &arrays, const Operand &x);
/// `x` must have been settled.
array::PatternRef getSettledPattern(const Operand &x);
/// The elements of `x`, as memory holds them, at the entries of `pattern`.
/// `complaint` is as for `array.sample`.
mlir::Value sampleAt(ArrayBuilder &arrays, const Operand &x,
                     array::PatternRef pattern,
                     mlir::StringAttr complaint = {});
/// The inverse of that, for a matrix of the shape and element type of `model`.
Operand refillAt(ArrayBuilder &arrays, array::PatternRef pattern,
                 mlir::Value values, const Operand &model);

/// `x`, whose size along `axis` is 1, `count` times over.
Operand repeatLine(ArrayBuilder &arrays, const Operand &x, size_t axis,
                   mlir::Value count);
/// `x[subscripts]`.
mlir::FailureOr<Operand> takeLines(ArrayBuilder &arrays, const Operand &x,
                                   llvm::ArrayRef<Subscript> subscripts);

// SparseReductions.cpp

/// The product of some sizes of a sparse matrix, as a weak float, since it may
/// not fit an integer.
Operand countPositions(ArrayBuilder &arrays, llvm::ArrayRef<mlir::Value> sizes);
/// Reduces the entries of `x` along one of its axes or both. It finds no
/// position.
Operand reduceEntries(ArrayBuilder &arrays, array::Reduction kind,
                      const Operand &x, llvm::ArrayRef<int64_t> axes);
/// Reduces all its elements, with absent as 0.
mlir::FailureOr<Operand> reduceSparse(ArrayBuilder &arrays,
                                      array::Reduction kind, const Operand &x,
                                      llvm::ArrayRef<int64_t> axes);
/// `a @ b`, of which one is sparse. Their sizes are known to agree.
mlir::FailureOr<Operand> multiplySparse(ArrayBuilder &arrays, const Operand &a,
                                        const Operand &b);

/// Likewise, if both are sparse, with `kind` and `times` for the sum and the
/// product.
Operand multiplyMatrices(ArrayBuilder &arrays, const Operand &a,
                         const Operand &b, array::Reduction kind,
                         array::Function times);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_SPARSEMATRICES_H
