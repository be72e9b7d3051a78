//===- ArrayEnums.td - Elementwise functions and sparse formats -----------===//

#ifndef INGOT_DIALECTS_ARRAY_ARRAYENUMS_TD
#define INGOT_DIALECTS_ARRAY_ARRAYENUMS_TD

include "mlir/IR/EnumAttr.td"

// Ordered by the number of operands: one, two from `add` on, three for `where`.
def Array_Function : I32Enum<"Function", "a NumPy elementwise function", [
  I32EnumCase<"Negative", 0, "negative">,
  I32EnumCase<"Abs", 1, "abs">,
  I32EnumCase<"Sign", 2, "sign">,
  I32EnumCase<"Floor", 3, "floor">,
  I32EnumCase<"Ceil", 4, "ceil">,
  I32EnumCase<"Trunc", 5, "trunc">,
  I32EnumCase<"Rint", 6, "rint">,
  I32EnumCase<"Signbit", 7, "signbit">,
  I32EnumCase<"Isnan", 8, "isnan">,
  I32EnumCase<"Isinf", 9, "isinf">,
  I32EnumCase<"Isfinite", 10, "isfinite">,
  I32EnumCase<"Sqrt", 11, "sqrt">,
  I32EnumCase<"Rsqrt", 12, "rsqrt">,
  I32EnumCase<"Cbrt", 13, "cbrt">,
  I32EnumCase<"Exp", 14, "exp">,
  I32EnumCase<"Exp2", 15, "exp2">,
  I32EnumCase<"Expm1", 16, "expm1">,
  I32EnumCase<"Log", 17, "log">,
  I32EnumCase<"Log2", 18, "log2">,
  I32EnumCase<"Log10", 19, "log10">,
  I32EnumCase<"Log1p", 20, "log1p">,
  I32EnumCase<"Sin", 21, "sin">,
  I32EnumCase<"Cos", 22, "cos">,
  I32EnumCase<"Tan", 23, "tan">,
  I32EnumCase<"Arcsin", 24, "arcsin">,
  I32EnumCase<"Arccos", 25, "arccos">,
  I32EnumCase<"Arctan", 26, "arctan">,
  I32EnumCase<"Sinh", 27, "sinh">,
  I32EnumCase<"Cosh", 28, "cosh">,
  I32EnumCase<"Tanh", 29, "tanh">,
  I32EnumCase<"Arcsinh", 30, "arcsinh">,
  I32EnumCase<"Arccosh", 31, "arccosh">,
  I32EnumCase<"Arctanh", 32, "arctanh">,
  I32EnumCase<"Erf", 33, "erf">,
  I32EnumCase<"Erfc", 34, "erfc">,
  I32EnumCase<"Invert", 35, "invert">,
  I32EnumCase<"Add", 36, "add">,
  I32EnumCase<"Subtract", 37, "subtract">,
  I32EnumCase<"Multiply", 38, "multiply">,
  I32EnumCase<"Divide", 39, "divide">,
  I32EnumCase<"FloorDivide", 40, "floor_divide">,
  I32EnumCase<"Remainder", 41, "remainder">,
  I32EnumCase<"Fmod", 42, "fmod">,
  I32EnumCase<"Power", 43, "power">,
  I32EnumCase<"Minimum", 44, "minimum">,
  I32EnumCase<"Maximum", 45, "maximum">,
  I32EnumCase<"Fmin", 46, "fmin">,
  I32EnumCase<"Fmax", 47, "fmax">,
  I32EnumCase<"Arctan2", 48, "arctan2">,
  I32EnumCase<"Hypot", 49, "hypot">,
  I32EnumCase<"Copysign", 50, "copysign">,
  I32EnumCase<"Nextafter", 51, "nextafter">,
  I32EnumCase<"Heaviside", 52, "heaviside">,
  I32EnumCase<"Logaddexp", 53, "logaddexp">,
  I32EnumCase<"Logaddexp2", 54, "logaddexp2">,
  I32EnumCase<"Gcd", 55, "gcd">,
  I32EnumCase<"BitwiseAnd", 56, "bitwise_and">,
  I32EnumCase<"BitwiseOr", 57, "bitwise_or">,
  I32EnumCase<"BitwiseXor", 58, "bitwise_xor">,
  I32EnumCase<"LeftShift", 59, "left_shift">,
  I32EnumCase<"RightShift", 60, "right_shift">,
  I32EnumCase<"Equal", 61, "equal">,
  I32EnumCase<"NotEqual", 62, "not_equal">,
  I32EnumCase<"Less", 63, "less">,
  I32EnumCase<"LessEqual", 64, "less_equal">,
  I32EnumCase<"Greater", 65, "greater">,
  I32EnumCase<"GreaterEqual", 66, "greater_equal">,
  I32EnumCase<"Where", 67, "where">
]> {
  let cppNamespace = "::ingot::array";
}

def Array_Format : I32EnumAttr<"Format", "a sparse format", [
  I32EnumAttrCase<"Csr", 0, "csr">,
  I32EnumAttrCase<"Csc", 1, "csc">,
  I32EnumAttrCase<"Coo", 2, "coo">
]> {
  let cppNamespace = "::ingot::array";
}

#endif // INGOT_DIALECTS_ARRAY_ARRAYENUMS_TD
