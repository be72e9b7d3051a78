//===- Product.h - Using a product of sparse matrices row by row ----------===//

#ifndef INGOT_PASSES_SPARSE_PRODUCT_H
#define INGOT_PASSES_SPARSE_PRODUCT_H

#include "passes/sparse/SparseElements.h"

namespace ingot {

/// Emits maps over the rows of a product, each of which computes it anew and
/// hands on the entries of an expression of it. None stores the product itself.
class ProductRows {
public:
  /// The product that has an entry wherever `sparse` does, if that is so, and
  /// if `user` does better to compute it than to read it from memory.
  static array::ProductOp findFused(mlir::Value sparse, mlir::Operation *user);

  /// `expression` may be the product itself.
  ProductRows(Emitter &e, array::ProductOp product, mlir::Value expression,
              bool isRepeatable);

  /// The expression as a CSR matrix of `type`.
  mlir::Value store(mlir::RankedTensorType type);
  /// What `array.reduce_entries` gives for each row, with no factor.
  mlir::Value reduce(array::Reduction kind);
  /// The values of an `array.sample`.
  mlir::Value sample(mlir::Value matrix, mlir::StringAttr complaint);
  /// `dense`, plus or minus the expression.
  mlir::Value addTo(mlir::Value dense, bool isSubtracted);
  /// A stored matrix that has at least the `count` best entries of each row.
  mlir::Value shortlist(Val count);

private:
  struct Use {
    fuse::RowUse use;
    llvm::StringRef purpose;
    mlir::ValueRange updates;
    /// The op's own, with the row first. It stores into `updates`.
    llvm::function_ref<void(Val row, Val column, Val payload, Val rank)> take =
        {};
    /// For the op's result, if set.
    mlir::Type resultType = {};
    array::Reduction total = array::Reduction::Sum;
    /// If set, the rows' exact numbers of columns.
    mlir::Value bounds = {};
    Val count = {};
  };
  /// The updates, and then the op's result for each row if it has a type.
  mlir::ValueRange emit(const Use &use);
  void fillRegions(fuse::MultiplyRowOp op, Val row, const Use &use);
  /// Combines the lengths of the right matrix's rows that each row links to.
  mlir::Value measureRows(array::Reduction kind);
  mlir::Value countRows(llvm::StringRef purpose);

  Emitter &e;
  array::ProductOp product;
  mlir::Value expression;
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
