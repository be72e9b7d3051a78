//===- Rules.h - The derivative of each function ----------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_TANGENT_RULES_H
#define INGOT_DIALECTS_TANGENT_RULES_H

#include "dialects/array/Functions.h"

namespace ingot::tangent {

/// In all of these a null tangent is zero, and costs no code. A scalar tangent
/// stands for the same at each element.
Val add(Val a, Val b);
Val subtract(Val a, Val b);
Val multiply(Val a, Val b);

/// The function that a scalar op computes from its operands, if it is one.
std::optional<array::Function> getFunction(mlir::Operation *op);

/// The tangent of `result`, which is `function` of `operands`.
Val differentiate(array::Function function, llvm::ArrayRef<Val> operands,
                  Val result, llvm::ArrayRef<Val> tangents);

/// Likewise for a reduction or a scan of `source`.
Val differentiate(array::ReduceOp op, Val source, Val result, Val tangent);
Val differentiate(array::ScanOp op, Val source, Val tangent);

} // namespace ingot::tangent

#endif // INGOT_DIALECTS_TANGENT_RULES_H
