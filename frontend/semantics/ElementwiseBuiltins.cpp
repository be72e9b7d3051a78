//===- ElementwiseBuiltins.cpp - NumPy's elementwise functions ------------===//

#include "frontend/semantics/BuiltinTable.h"

#include <numbers>

using namespace mlir;
using enum ingot::array::Function;

namespace ingot::frontend {

using Operands = ArrayRef<Operand>;
using Result = FailureOr<Operand>;
using Definition = std::function<Result(ArrayBuilder &, Operands)>;

static void define(BuiltinTable &table, StringRef name, size_t arity,
                   Definition definition) {
  static constexpr StringRef Parameters[][3] = {
      {"x"}, {"x1", "x2"}, {"condition", "x", "y"}};
  table[name] = {
      llvm::to_vector(ArrayRef(Parameters[arity - 1]).take_front(arity)), arity,
      [definition = std::move(definition)](ArrayBuilder &arrays,
                                           const Arguments &arguments) -> Item {
        SmallVector<Operand> operands;
        for (const std::optional<Argument> &argument : arguments)
          if (Result operand = toOperand(arrays, *argument); succeeded(operand))
            operands.push_back(*operand);
        if (operands.size() != arguments.size())
          return {};
        return definition(arrays, operands);
      }};
}

/// Lets calls nest: fails, without a word, if an operand has.
template <typename... Results>
static Result apply(ArrayBuilder &arrays, array::Function function,
                    const Results &...operands) {
  if ((failed(Result(operands)) || ...))
    return failure();
  return arrays.apply(function, {*Result(operands)...});
}

/// Converts, and keeps a weak operand weak.
static Operand cast(ArrayBuilder &arrays, const Operand &x, Type type) {
  Operand result = arrays.convert(x, type);
  result.element.isWeak = x.element.isWeak;
  return result;
}

static Operand toTruth(ArrayBuilder &arrays, const Operand &x) {
  return cast(arrays, x, arrays.getEmitter().getI1Type());
}

/// `x` in the type that a function of floats would compute in.
static Operand toFloat(ArrayBuilder &arrays, const Operand &x) {
  return x.getCategory() == Category::Float ? x : *apply(arrays, Rint, x);
}

static Result sinc(ArrayBuilder &b, Operands x) {
  Result angle = apply(b, Multiply, x[0], b.weakReal(std::numbers::pi));
  return apply(b, Where, apply(b, Equal, x[0], b.weakInteger(0)), b.weakReal(1),
               apply(b, Divide, apply(b, Sin, angle), angle));
}

static Item clip(ArrayBuilder &arrays, const Arguments &arguments) {
  Result result = toOperand(arrays, *arguments[0]);
  for (auto [bound, function] :
       {std::pair(arguments[1], Maximum), {arguments[2], Minimum}})
    if (bound && !bound->item.is<NoneItem>())
      result = apply(arrays, function, result, toOperand(arrays, *bound));
  return result;
}

/// Those that are not ops of their own, since they are short to say in others.
static void addDerived(BuiltinTable &table) {
  define(table, "positive", 1, [](ArrayBuilder &, Operands x) { return x[0]; });
  define(table, "square", 1, [](ArrayBuilder &b, Operands x) {
    return apply(b, Multiply, x[0], x[0]);
  });
  define(table, "reciprocal", 1, [](ArrayBuilder &b, Operands x) -> Result {
    if (x[0].getCategory() != Category::Float)
      return b.fail("'reciprocal' takes floats; write 1 / x");
    return apply(b, Divide, b.weakInteger(1), x[0]);
  });
  define(table, "fabs", 1, [](ArrayBuilder &b, Operands x) {
    return apply(b, Abs, toFloat(b, x[0]));
  });
  define(table, "round", 1, [](ArrayBuilder &b, Operands x) {
    return x[0].getCategory() == Category::Integer ? x[0]
                                                   : apply(b, Rint, x[0]);
  });
  for (auto [name, factor] : {std::pair("deg2rad", std::numbers::pi / 180),
                              {"rad2deg", 180 / std::numbers::pi}})
    define(table, name, 1, [factor](ArrayBuilder &b, Operands x) {
      return apply(b, Multiply, toFloat(b, x[0]), b.weakReal(factor));
    });
  define(table, "sinc", 1, sinc);
  define(table, "float_power", 2, [](ArrayBuilder &b, Operands x) {
    return apply(b, Power, cast(b, x[0], b.getEmitter().getF64Type()), x[1]);
  });
  define(table, "lcm", 2, [](ArrayBuilder &b, Operands x) {
    Result share =
        apply(b, FloorDivide, apply(b, Abs, x[0]), apply(b, Gcd, x[0], x[1]));
    return apply(b, Multiply, share, apply(b, Abs, x[1]));
  });
  define(table, "logical_not", 1, [](ArrayBuilder &b, Operands x) {
    return apply(b, Invert, toTruth(b, x[0]));
  });
  for (auto [name, function] : {std::pair("logical_and", BitwiseAnd),
                                {"logical_or", BitwiseOr},
                                {"logical_xor", BitwiseXor}})
    define(table, name, 2, [function](ArrayBuilder &b, Operands x) {
      return apply(b, function, toTruth(b, x[0]), toTruth(b, x[1]));
    });
  table["clip"] = {{"a", "min", "max"}, 1, clip};
}

void addElementwiseBuiltins(BuiltinTable &table) {
  for (uint32_t i = 0; i <= array::getMaxEnumValForFunction(); ++i) {
    auto function = static_cast<array::Function>(i);
    define(table, array::stringifyFunction(function), array::getArity(function),
           [function](ArrayBuilder &b, Operands x) {
             return b.apply(function, x);
           });
  }
  addDerived(table);

  for (StringRef name : getElementTypeNames())
    define(table, name, 1, [name](ArrayBuilder &b, Operands x) {
      return b.convert(x[0],
                       parseElementType(b.getEmitter().getContext(), name));
    });
  define(table, "dense", 1,
         [](ArrayBuilder &b, Operands x) { return b.densify(x[0]); });

  static constexpr std::pair<StringRef, StringRef> Aliases[] = {
      {"absolute", "abs"},       {"acos", "arccos"},
      {"acosh", "arccosh"},      {"asin", "arcsin"},
      {"asinh", "arcsinh"},      {"atan", "arctan"},
      {"atan2", "arctan2"},      {"atanh", "arctanh"},
      {"bitwise_not", "invert"}, {"degrees", "rad2deg"},
      {"fix", "trunc"},          {"mod", "remainder"},
      {"pow", "power"},          {"radians", "deg2rad"},
      {"true_divide", "divide"}};
  for (auto [alias, name] : Aliases)
    table[alias] = table.at(name);
}

} // namespace ingot::frontend
