//===- Types.h - Element types and their promotion ------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_TYPES_H
#define INGOT_FRONTEND_SEMANTICS_TYPES_H

#include "mlir/IR/BuiltinTypes.h"

namespace ingot::frontend {

llvm::ArrayRef<llvm::StringRef> getElementTypeNames();
/// Null if `name` is not one of those.
mlir::Type parseElementType(mlir::MLIRContext *context, llvm::StringRef name);
llvm::StringRef getName(mlir::Type element);

/// In the order in which one can be stored as another.
enum class Category : uint8_t { Boolean, Integer, Float };
Category getCategory(mlir::Type element);

/// The type in which values of `element` are held: `f32` for the half types.
mlir::Type getComputeType(mlir::Type element);

/// An element type. A weak one, such as a literal's, gives way to any strong
/// one of its category or a later one. It is `i1`, `i64` or `f64`.
struct ElementType {
  mlir::Type type;
  bool isWeak = false;
};

/// The type that NumPy 2 gives to a sum of the two.
ElementType promote(ElementType a, ElementType b);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_TYPES_H
