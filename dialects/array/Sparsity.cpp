//===- Sparsity.cpp - Which entries of a result are stored ----------------===//

#include "dialects/array/Sparsity.h"

#include "dialects/array/Functions.h"

using namespace mlir;

namespace ingot::array {

using enum Function;

/// Whether `function` is 0 at the operands `a` and `b`, of which one is 0.
static bool isZeroAt(Function function, double a, double b) {
  // clang-format off
  switch (function) {
  case Negative: case Abs: case Sign: case Floor: case Ceil: case Trunc:
  case Rint: case Signbit: case Isnan: case Isinf: case Sqrt: case Cbrt:
  case Expm1: case Log1p: case Sin: case Tan: case Arcsin: case Arctan:
  case Sinh: case Tanh: case Arcsinh: case Arctanh: case Erf:
    return true;
  case Add: case Subtract: case Hypot: case Gcd: case BitwiseOr:
  case BitwiseXor: case NotEqual:
    return a == b;
  case FloorDivide: case Remainder: case Fmod: return b < 0 || b > 0;
  case Power: return b > 0;
  case Minimum: case Fmin: return a >= 0 && b >= 0;
  case Maximum: case Fmax: return a <= 0 && b <= 0;
  case Copysign: case LeftShift: case RightShift: return a == 0;
  case Equal: return a != b;
  case Less: return !(a < b);
  case LessEqual: return !(a <= b);
  case Greater: return !(a > b);
  case GreaterEqual: return !(a >= b);
  default: return false;
  }
  // clang-format on
}

static Absence getSparseRule(Function function) {
  // `and` is the product of booleans.
  if (function == Multiply || function == BitwiseAnd)
    return Absence::InAny;
  return function == Divide ? Absence::InFirst : Absence::InAll;
}

Absence getAbsence(ApplyOp op) {
  return isSparse(op.getType()) ? getSparseRule(op.getFunction())
                                : Absence::Ends;
}

bool staysSparse(Function function, ValueRange operands) {
  auto sparse = [](Value operand) { return isSparse(operand.getType()); };
  if (llvm::none_of(operands, sparse))
    return false;
  if (Absence rule = getSparseRule(function); rule != Absence::InAll)
    return rule == Absence::InAny || sparse(operands.front());

  auto whereAbsent = [&](Value operand) {
    return sparse(operand) ? 0.0 : getConstant(operand);
  };
  std::optional<double> a = whereAbsent(operands.front());
  std::optional<double> b = whereAbsent(operands.back());
  return a && b && isZeroAt(function, *a, *b);
}

} // namespace ingot::array
