//===- Product.h - Using a product of sparse matrices row by row ----------===//

#ifndef INGOT_PASSES_SPARSE_PRODUCT_H
#define INGOT_PASSES_SPARSE_PRODUCT_H

#include "passes/sparse/SparseElements.h"

namespace ingot {

/// Emits maps over the rows of a product, each of which computes it anew and
/// hands on the entries of an expression of it. None stores the product itself.
class ProductRows {
public:
  /// Whether `sparse` has entries only where a product does, and `user` does
  /// better to compute that than to read it from memory.
  static bool canFuse(mlir::Value sparse, mlir::Operation *user);

  /// `expression` may be the product itself. If it holds that transposed, rows
  /// and columns change places in what follows.
  ProductRows(Emitter &e, mlir::Value expression, bool isRepeatable);

  /// The expression as a CSR matrix of `type`.
  mlir::Value store(mlir::RankedTensorType type);
  /// What `array.reduce_entries` gives for each row, with no factor.
  mlir::Value reduce(array::Reduction kind);
  /// The values of an `array.sample`.
  mlir::Value sample(mlir::Value matrix, mlir::StringAttr complaint);
  /// The expression, less the entries that `matrix` lacks. That is stored by
  /// rows.
  mlir::Value restrictTo(mlir::Value matrix);
  /// `dense`, plus or minus the expression.
  mlir::Value addTo(mlir::Value dense, bool isSubtracted);
  /// A CSR matrix that has at least the `count` best entries of each row.
  mlir::Value shortlist(Val count);

private:
  struct Entry {
    Val column, payload, rank, isKept;
  };
  struct Use {
    fuse::RowUse use;
    llvm::StringRef purpose;
    mlir::ValueRange updates;
    /// The op's own, with the row first. It stores into `updates`.
    llvm::function_ref<void(Val row, const Entry &entry)> take = {};
    /// For the op's result, if set.
    mlir::Type resultType = {};
    array::Reduction total = array::Reduction::Sum;
    /// If set, the rows' exact numbers of columns.
    mlir::Value bounds = {};
    Val count = {};
    /// For `RowUse::Given`. With a complaint, any other column is a fault.
    const StoredPattern *given = nullptr;
    mlir::StringAttr complaint = {};
  };
  /// The updates, and then the op's result for each row if it has a type.
  mlir::ValueRange emit(const Use &use);
  void fillRegions(fuse::MultiplyRowOp op, Val row, const Use &use);
  /// Combines the lengths of the right matrix's rows that each row links to.
  mlir::Value measureRows(array::Reduction kind);
  mlir::Value countRows();
  /// Whether the expression has an entry wherever the product does.
  bool hasAllEntries() const;
  /// The index in the expression of an entry of the product.
  Vals getIndex(Val row, Val column) const;

  Emitter &e;
  mlir::Value expression;
  array::PatternRef place;
  array::ProductOp product;
  bool isRepeatable;
  Parts left, right;
  mlir::Value work;
};

/// What `op` gives, computed without its product, or null. `name` is then set
/// to what `explain` says of it.
mlir::Value avoidProduct(Emitter &e, array::ReduceEntriesOp op,
                         llvm::StringRef &name);

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_PRODUCT_H
