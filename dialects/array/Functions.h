//===- Functions.h - What the elementwise functions compute ---------------===//

#ifndef INGOT_DIALECTS_ARRAY_FUNCTIONS_H
#define INGOT_DIALECTS_ARRAY_FUNCTIONS_H

#include "dialects/array/ArrayOps.h"

namespace ingot::array {

/// The element types on which a function is defined. Floats are `f32` and
/// `f64`: the half types are for storage only.
enum class Domain : uint8_t {
  All,
  /// Integers and floats.
  Numbers,
  Floats,
  Integers,
  /// Integers and `i1`.
  Bits
};

unsigned getArity(Function function);
Domain getDomain(Function function);
bool isDefinedOn(Function function, mlir::Type element);
/// Whether the result is `i1` whatever the operands are.
bool isPredicate(Function function);
mlir::Type getResultType(Function function, mlir::Type element);

/// Emits `function` as `arith` and `math` ops if all operands are scalars, and
/// as an `array.apply` otherwise. So code that is written with it serves
/// scalars and arrays alike.
Val apply(Function function, llvm::ArrayRef<Val> operands);

/// Likewise for `array.convert`. A sparse operand stays sparse.
Val convert(Val value, mlir::Type element);

/// The value of a scalar constant.
std::optional<double> getConstant(mlir::Value value);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_FUNCTIONS_H
