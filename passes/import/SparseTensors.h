//===- SparseTensors.h - Importing ops on sparse_tensor matrices ----------===//
//
// They become sparse `array` expressions, so the language's rules for absent
// entries hold. An item of a sparse type is dense only if it is a
// `tensor.empty`, or a fill of one, that a `linalg` op is to start from.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_IMPORT_SPARSETENSORS_H
#define INGOT_PASSES_IMPORT_SPARSETENSORS_H

#include "passes/import/Importer.h"

namespace ingot::upstream {

/// Null unless `type` is a matrix whose encoding is that of CSR, CSC or COO.
array::StoredAttr findStorage(mlir::Type type);

/// Whether `op` takes or gives such a matrix.
bool hasSparseTensors(mlir::Operation *op);
/// Whether `importSparseOp` knows ops of this kind.
bool mayHaveSparseTensors(mlir::Operation *op);
void importSparseOp(Importer &importer, mlir::Operation *op);

// For SparseLoops.cpp.

void importSparseLoops(Importer &importer, mlir::Operation *op);
/// What the `arith` or `math` op gives for whole matrices. A scalar stands at
/// every position.
Item applyToMatrices(Importer &importer, mlir::Operation *op,
                     llvm::ArrayRef<Item> operands, llvm::ArrayRef<Val> shape);
Item toDense(Importer &importer, const Item &matrix);
/// Binds `result` to `matrix`, which becomes dense or sparse as its type says.
void bindMatrix(Importer &importer, mlir::Value result, Item matrix);

inline bool isSparse(const Item &item) {
  return array::isSparse(item.value.getType());
}

} // namespace ingot::upstream

#endif // INGOT_PASSES_IMPORT_SPARSETENSORS_H
