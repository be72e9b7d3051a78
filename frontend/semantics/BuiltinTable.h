//===- BuiltinTable.h - Where each family of built-in functions signs up --===//

#ifndef INGOT_FRONTEND_SEMANTICS_BUILTINTABLE_H
#define INGOT_FRONTEND_SEMANTICS_BUILTINTABLE_H

#include "frontend/semantics/Builtins.h"

#include <map>

namespace ingot::frontend {

using BuiltinTable = std::map<llvm::StringRef, Builtin>;

void addElementwiseBuiltins(BuiltinTable &table);
void addOrderBuiltins(BuiltinTable &table);
void addRandomBuiltins(BuiltinTable &table);
void addRearrangingBuiltins(BuiltinTable &table);
void addReductionBuiltins(BuiltinTable &table);
void addShapeBuiltins(BuiltinTable &table);
void addSparseBuiltins(BuiltinTable &table);

mlir::FailureOr<Operand> toDense(ArrayBuilder &arrays,
                                 const Argument &argument);
/// `reshape(x, -1)`.
Operand flatten(ArrayBuilder &arrays, const Operand &x);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_BUILTINTABLE_H
