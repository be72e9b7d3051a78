//===- Builtins.cpp - The functions and constants that need no definition -===//

#include "frontend/semantics/Builtins.h"

#include "frontend/semantics/BuiltinTable.h"

#include <numbers>

using namespace mlir;

namespace ingot::frontend {

static const BuiltinTable &getTable() {
  static const BuiltinTable table = [] {
    BuiltinTable all;
    addElementwiseBuiltins(all);
    addShapeBuiltins(all);
    return all;
  }();
  return table;
}

const Builtin *findBuiltin(StringRef name) {
  auto found = getTable().find(name);
  return found == getTable().end() ? nullptr : &found->second;
}

SmallVector<StringRef> getBuiltinNames() {
  return llvm::to_vector(llvm::make_first_range(getTable()));
}

ArrayRef<StringRef> getBuiltinConstantNames() {
  static constexpr StringRef Names[] = {"true", "false", "None", "pi",
                                        "e",    "inf",   "nan"};
  return Names;
}

std::optional<Item> getBuiltinConstant(ArrayBuilder &arrays, StringRef name) {
  Emitter &e = arrays.getEmitter();
  if (name == "true" || name == "false")
    return arrays.weak(e.boolean(name == "true"));
  if (name == "None")
    return NoneItem();
  if (Type type = parseElementType(e.getContext(), name))
    return type;
  std::optional<double> number =
      llvm::StringSwitch<std::optional<double>>(name)
          .Case("pi", std::numbers::pi)
          .Case("e", std::numbers::e)
          .Case("inf", std::numeric_limits<double>::infinity())
          .Case("nan", std::numeric_limits<double>::quiet_NaN())
          .Default(std::nullopt);
  if (!number)
    return std::nullopt;
  return arrays.weakReal(*number);
}

StringRef getAlternative(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"max", "amax"}, "maximum(a, b) is the larger at each position")
      .Cases({"min", "amin"}, "minimum(a, b) is the smaller at each position")
      .Cases({"sum", "prod", "mean", "any", "all", "argmin", "argmax", "norm",
              "cumsum"},
             "there are no reductions, so write the terms to an 'out' array")
      .Cases({"matmul", "dot"},
             "there are no matrix products; '*' is elementwise")
      .Cases({"rand", "randn"}, "pass random numbers as an argument")
      .Cases({"array", "asarray"}, "write an array as [[1, 2], [3, 4]]")
      .Cases({"astype", "float", "float32", "float64", "int"},
             "convert with a type's name, as in f32(x)")
      .Cases({"len", "size"}, "shape(x, 0) is the size of an axis")
      .Cases({"expand_dims", "reshape"}, "x[:, None] adds an axis")
      .Case("flip", "x[::-1] reverses an axis")
      .Cases({"roll", "concatenate", "stack"}, "assign to slices of an array")
      .Case("diff", "write x[1:] - x[:-1]")
      .Case("outer", "write a[:, None] * b")
      .Case("divmod", "write a // b and a % b")
      .Cases({"toarray", "todense"}, "write dense(S)")
      .Case("ln", "the natural logarithm is log(x)")
      .Default("");
}

} // namespace ingot::frontend
