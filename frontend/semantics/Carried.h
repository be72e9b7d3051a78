//===- Carried.h - Variables that cross a region's edge -------------------===//
//
// Names stand for SSA values, so the variables that a branch or a loop changes
// become the results of its op. The same ops serve on the host, over whole
// arrays, and in a thread.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_CARRIED_H
#define INGOT_FRONTEND_SEMANTICS_CARRIED_H

#include "frontend/semantics/ArrayBuilder.h"

namespace ingot::frontend {

/// `operand` with the element type `element`, and if `isArray` not a scalar.
Operand widen(ArrayBuilder &arrays, const Operand &operand, ElementType element,
              bool isArray);

/// Fails if the variable `name` is sparse, and its two values may differ in
/// pattern.
mlir::LogicalResult checkPattern(ArrayBuilder &arrays, const Operand &a,
                                 const Operand &b, llvm::StringRef name);

/// `operand` as memory would hold it, with the type of `model`. Of a sparse
/// matrix only the values are carried, so `checkPattern` must have passed.
mlir::Value pack(ArrayBuilder &arrays, const Operand &operand,
                 const Operand &model);
Operand unpack(ArrayBuilder &arrays, mlir::Value value, const Operand &model);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_CARRIED_H
