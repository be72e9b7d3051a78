//===- ProductForms.h - Putting another product into an expression --------===//

#ifndef INGOT_PASSES_SPARSE_PRODUCTFORMS_H
#define INGOT_PASSES_SPARSE_PRODUCTFORMS_H

#include "dialects/array/Support.h"

namespace ingot {

/// The product that has an entry wherever `sparse` does, if there is one.
std::optional<array::PatternRef> findProduct(mlir::Value sparse);

mlir::Value transpose(Emitter &e, mlir::Value matrix);

/// `expression`, but reading `replacement` where it reads that product at its
/// own position. Anything else, such as a sum of the product, stays as it is.
mlir::Value replaceProduct(Emitter &e, mlir::Value expression,
                           mlir::Value replacement);

/// The same matrix, from `(B.T @ A.T).T` in place of `A @ B`.
mlir::Value turnProduct(Emitter &e, mlir::Value expression);

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_PRODUCTFORMS_H
