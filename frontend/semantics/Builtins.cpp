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
    addOrderBuiltins(all);
    addRandomBuiltins(all);
    addRearrangingBuiltins(all);
    addReductionBuiltins(all);
    addShapeBuiltins(all);
    addSparseBuiltins(all);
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
      .Case("amax", "write max(x)")
      .Case("amin", "write min(x)")
      .Case("dot", "write a @ b")
      .Case("count_nonzero", "write sum(x != 0)")
      .Case("median", "take the middle of sort(x)")
      .Cases({"array", "asarray"}, "write an array as [[1, 2], [3, 4]]")
      .Cases({"astype", "float", "float32", "float64", "int"},
             "convert with a type's name, as in f32(x)")
      .Cases({"len", "size"}, "shape(x, 0) is the size of an axis")
      .Case("expand_dims", "x[:, None] adds an axis")
      .Case("squeeze", "x[:, 0] drops an axis")
      .Cases({"ravel", "flatten"}, "write reshape(x, -1)")
      .Cases({"hstack", "vstack", "append"},
             "write concatenate([a, b], axis = 0)")
      .Case("take_along_axis", "write x[arange(shape(x, 0))[:, None], indices]")
      .Cases({"eye", "identity"},
             "write [f64(i == j) for i in 0..n, j in 0..n]")
      .Case("take", "write x[indices]")
      .Cases({"bincount", "histogram"}, "write counts[indices] += 1")
      .Case("digitize", "write searchsorted(bins, x, side = \"right\")")
      .Case("diff", "write x[1:] - x[:-1]")
      .Case("outer", "write a[:, None] * b")
      .Case("divmod", "write a // b and a % b")
      .Cases({"toarray", "todense"}, "write dense(S)")
      .Cases({"sigmoid", "expit"}, "write 1 / (1 + exp(-x))")
      .Case("relu", "write maximum(x, 0)")
      .Case("ldexp", "write x * exp2(n)")
      .Case("modf", "write trunc(x) and x - trunc(x)")
      .Cases({"grad", "gradient", "derivative"},
             "write deriv(f, x) or jacobian(f, x)")
      .Case("ln", "the natural logarithm is log(x)")
      .Default("");
}

} // namespace ingot::frontend
