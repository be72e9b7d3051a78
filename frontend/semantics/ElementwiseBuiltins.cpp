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
  return x.getCategory() == Category::Float ? x : *arrays.call(Rint, x);
}

static Result sinc(ArrayBuilder &b, Operands x) {
  Result angle = b.call(Multiply, x[0], b.weakReal(std::numbers::pi));
  return b.call(Where, b.call(Equal, x[0], b.weakInteger(0)), b.weakReal(1),
                b.call(Divide, b.call(Sin, angle), angle));
}

static Item clip(ArrayBuilder &arrays, const Arguments &arguments) {
  Result result = toOperand(arrays, *arguments[0]);
  for (const auto &[bound, function] :
       {std::pair(arguments[1], Maximum), {arguments[2], Minimum}})
    if (isGiven(bound))
      result = arrays.call(function, result, toOperand(arrays, *bound));
  return result;
}

/// An optional number, as an operand.
static Result toOperandOr(ArrayBuilder &arrays,
                          const std::optional<Argument> &argument,
                          double fallback) {
  return isGiven(argument) ? toOperand(arrays, *argument)
                           : arrays.weakReal(fallback);
}

static Item isClose(ArrayBuilder &b, const Arguments &arguments) {
  Result x = toOperand(b, *arguments[0]);
  Result y = b.call(Multiply, toOperand(b, *arguments[1]), b.weakReal(1));
  Result allowed = b.call(
      Add, toOperandOr(b, arguments[3], 1e-8),
      b.call(Multiply, toOperandOr(b, arguments[2], 1e-5), b.call(Abs, y)));
  Result isNear =
      b.call(LessEqual, b.call(Abs, b.call(Subtract, x, y)), allowed);
  return b.call(BitwiseOr, b.call(BitwiseAnd, isNear, b.call(Isfinite, y)),
                b.call(Equal, x, y));
}

static Item nanToNum(ArrayBuilder &b, const Arguments &arguments) {
  Result x = toOperand(b, *arguments[0]);
  if (failed(x) || x->getCategory() != Category::Float)
    return x;
  double largest =
      APFloat::getLargest(
          llvm::cast<FloatType>(x->element.type).getFloatSemantics())
          .convertToDouble();

  Result result =
      b.call(Where, b.call(Isnan, x), toOperandOr(b, arguments[1], 0), x);
  for (const auto &[sign, replacement] :
       {std::pair(1.0, arguments[2]), {-1.0, arguments[3]}})
    result = b.call(
        Where,
        b.call(Equal, x,
               b.weakReal(sign * std::numeric_limits<double>::infinity())),
        toOperandOr(b, replacement, sign * largest), result);
  return result;
}

/// Those that are not ops of their own, since they are short to say in others.
static void addDerived(BuiltinTable &table) {
  define(table, "positive", 1, [](ArrayBuilder &, Operands x) { return x[0]; });
  define(table, "square", 1, [](ArrayBuilder &b, Operands x) {
    return b.call(Multiply, x[0], x[0]);
  });
  define(table, "reciprocal", 1, [](ArrayBuilder &b, Operands x) -> Result {
    if (x[0].getCategory() != Category::Float)
      return b.fail("'reciprocal' takes floats; write 1 / x");
    return b.call(Divide, b.weakInteger(1), x[0]);
  });
  define(table, "fabs", 1, [](ArrayBuilder &b, Operands x) {
    return b.call(Abs, toFloat(b, x[0]));
  });
  define(table, "round", 1, [](ArrayBuilder &b, Operands x) {
    return x[0].getCategory() == Category::Integer ? x[0] : b.call(Rint, x[0]);
  });
  for (auto [name, factor] : {std::pair("deg2rad", std::numbers::pi / 180),
                              {"rad2deg", 180 / std::numbers::pi}})
    define(table, name, 1, [factor](ArrayBuilder &b, Operands x) {
      return b.call(Multiply, toFloat(b, x[0]), b.weakReal(factor));
    });
  define(table, "sinc", 1, sinc);
  define(table, "float_power", 2, [](ArrayBuilder &b, Operands x) {
    return b.call(Power, cast(b, x[0], b.getEmitter().getF64Type()), x[1]);
  });
  define(table, "lcm", 2, [](ArrayBuilder &b, Operands x) {
    Result share =
        b.call(FloorDivide, b.call(Abs, x[0]), b.call(Gcd, x[0], x[1]));
    return b.call(Multiply, share, b.call(Abs, x[1]));
  });
  define(table, "logical_not", 1, [](ArrayBuilder &b, Operands x) {
    return b.call(Invert, toTruth(b, x[0]));
  });
  for (auto [name, function] : {std::pair("logical_and", BitwiseAnd),
                                {"logical_or", BitwiseOr},
                                {"logical_xor", BitwiseXor}})
    define(table, name, 2, [function](ArrayBuilder &b, Operands x) {
      return b.call(function, toTruth(b, x[0]), toTruth(b, x[1]));
    });
  table["clip"] = {{"a", "min", "max"}, 1, clip};
  table["isclose"] = {{"a", "b", "rtol", "atol"}, 2, isClose};
  table["nan_to_num"] = {{"x", "nan", "posinf", "neginf"}, 1, nanToNum, 1};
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
