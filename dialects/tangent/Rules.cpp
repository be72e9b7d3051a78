//===- Rules.cpp - The derivative of each function ------------------------===//

#include "dialects/tangent/Rules.h"

#include "dialects/array/Sizes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numbers>

using namespace mlir;
using ingot::array::apply;
using ingot::array::Function;
using ingot::array::Reduction;

namespace ingot::tangent {

using enum Function;

Val add(Val a, Val b) {
  if (a.isNull() || b.isNull())
    return a.isNull() ? b : a;
  return apply(Add, {a, b});
}

Val subtract(Val a, Val b) {
  if (b.isNull())
    return a;
  return a.isNull() ? apply(Negative, {b}) : apply(Subtract, {a, b});
}

Val multiply(Val a, Val b) {
  if (a.isNull() || b.isNull())
    return {};
  if (array::getConstant(a) == 1 || array::getConstant(b) == 1)
    return array::getConstant(a) == 1 ? b : a;
  return apply(Multiply, {a, b});
}

template <typename Op>
static DenseMap<TypeID, Function>::value_type entry(Function function) {
  return {TypeID::get<Op>(), function};
}

std::optional<Function> getFunction(Operation *op) {
  using namespace arith;
  using namespace math;
  // clang-format off
  static const DenseMap<TypeID, Function> functions{
      entry<AddFOp>(Add), entry<SubFOp>(Subtract), entry<MulFOp>(Multiply),
      entry<DivFOp>(Divide), entry<NegFOp>(Negative), entry<RemFOp>(Fmod),
      entry<MaximumFOp>(Maximum), entry<MinimumFOp>(Minimum),
      entry<MaxNumFOp>(Fmax), entry<MinNumFOp>(Fmin), entry<SelectOp>(Where),
      entry<AbsFOp>(Abs), entry<FloorOp>(Floor), entry<CeilOp>(Ceil),
      entry<TruncOp>(Trunc), entry<RoundEvenOp>(Rint), entry<SqrtOp>(Sqrt),
      entry<RsqrtOp>(Rsqrt), entry<CbrtOp>(Cbrt), entry<ExpOp>(Exp),
      entry<Exp2Op>(Exp2), entry<ExpM1Op>(Expm1), entry<LogOp>(Log),
      entry<Log2Op>(Log2), entry<Log10Op>(Log10), entry<Log1pOp>(Log1p),
      entry<SinOp>(Sin), entry<CosOp>(Cos), entry<TanOp>(Tan),
      entry<AsinOp>(Arcsin), entry<AcosOp>(Arccos), entry<AtanOp>(Arctan),
      entry<SinhOp>(Sinh), entry<CoshOp>(Cosh), entry<TanhOp>(Tanh),
      entry<AsinhOp>(Arcsinh), entry<AcoshOp>(Arccosh), entry<AtanhOp>(Arctanh),
      entry<ErfOp>(Erf), entry<ErfcOp>(Erfc), entry<PowFOp>(Power),
      entry<Atan2Op>(Arctan2), entry<CopySignOp>(Copysign)};
  // clang-format on
  auto found = functions.find(op->getName().getTypeID());
  return found == functions.end() ? std::nullopt : std::optional(found->second);
}

namespace {
/// A number or an array, with the operators that keep the rules readable.
struct Number {
  Number(Val value) : value(value) {}
  Number like(double number) const {
    return value.getEmitter().real(value.getElementType(), number);
  }
  Val value;
};
} // namespace

template <typename... Numbers>
static Number call(Function function, Numbers... operands) {
  return apply(function, {Number(operands).value...});
}
static Number operator+(Number a, Number b) { return call(Add, a, b); }
static Number operator-(Number a, Number b) { return call(Subtract, a, b); }
static Number operator*(Number a, Number b) { return call(Multiply, a, b); }
static Number operator/(Number a, Number b) { return call(Divide, a, b); }

/// A product that is zero wherever `small` is, though `large` be infinite.
static Val multiplyStrongly(Val small, Val large) {
  if (small.isNull() || large.isNull() ||
      array::getConstant(small).value_or(0) != 0)
    return multiply(small, large);
  Number zero = Number(small).like(0);
  return call(Where, call(Equal, small, zero), zero, multiply(small, large))
      .value;
}

/// The derivative of `y`, which is a smooth function of `x` alone.
static Number getSlope(Function function, Number x, Number y) {
  using namespace std::numbers;
  Number one = x.like(1);
  auto bell = [&](double sign) {
    return x.like(sign * 2 * inv_sqrtpi) * call(Exp, call(Negative, x * x));
  };
  // clang-format off
  switch (function) {
  case Abs: return call(Sign, x);
  case Sqrt: return x.like(0.5) / y;
  case Rsqrt: return x.like(-0.5) * y / x;
  case Cbrt: return x.like(1.0 / 3) / (y * y);
  case Exp: return y;
  case Exp2: return x.like(ln2) * y;
  case Expm1: return call(Exp, x);
  case Log: return one / x;
  case Log2: return x.like(log2e) / x;
  case Log10: return x.like(log10e) / x;
  case Log1p: return one / (one + x);
  case Sin: return call(Cos, x);
  case Cos: return call(Negative, call(Sin, x));
  case Tan: return one + y * y;
  case Arcsin: return call(Rsqrt, (one - x) * (one + x));
  case Arccos: return call(Negative, call(Rsqrt, (one - x) * (one + x)));
  case Arctan: return one / (one + x * x);
  case Sinh: return call(Cosh, x);
  case Cosh: return call(Sinh, x);
  case Tanh: return (one - y) * (one + y);
  case Arcsinh: return one / call(Hypot, x, one);
  case Arccosh: return call(Rsqrt, (x - one) * (x + one));
  case Arctanh: return one / ((one - x) * (one + x));
  case Erf: return bell(1);
  case Erfc: return bell(-1);
  default: llvm_unreachable("not a smooth function of one operand");
  }
  // clang-format on
}

/// The share of a minimum or a maximum `y` that is `a`'s. Ties split evenly.
static Val getShare(Number a, Number b, Number y) {
  return call(Where, call(Equal, a, b), y.like(0.5),
              call(Where, call(Equal, a, y), y.like(1), y.like(0)))
      .value;
}

static Val differentiatePower(Number a, Number b, Number y, Val da, Val db) {
  Val byBase = multiplyStrongly(
      da, multiplyStrongly(b.value, call(Power, a, b - b.like(1)).value));
  if (db.isNull())
    return byBase;
  return add(byBase, multiplyStrongly(
                         db, multiplyStrongly(y.value, call(Log, a).value)));
}

Val differentiate(Function function, ArrayRef<Val> operands, Val result,
                  ArrayRef<Val> tangents) {
  Number a = operands.front(), b = operands.back(), y = result;
  Val da = tangents.front(), db = tangents.back();
  auto weigh = [&](Number byA, Number byB) {
    return add(multiply(da, byA.value), multiply(db, byB.value));
  };
  // The root in x^1.5 has no finite slope at 0, but the product has.
  auto scale = [](Val factor, Val moving, Val tangent) {
    return moving.get().getDefiningOp<math::SqrtOp>()
               ? multiplyStrongly(factor, tangent)
               : multiply(factor, tangent);
  };
  switch (function) {
  case Sign:
  case Floor:
  case Ceil:
  case Trunc:
  case Rint:
  case FloorDivide:
    return {};
  case Negative:
    return subtract({}, da);
  case Nextafter:
    return da;
  case Add:
    return add(da, db);
  case Subtract:
    return subtract(da, db);
  case Multiply:
    return add(scale(b.value, a.value, da), scale(a.value, b.value, db));
  case Divide:
    return (Number(subtract(da, multiply(result, db))) / b).value;
  case Remainder:
  case Fmod:
    return subtract(da, multiply(db, call(Rint, (a - y) / b).value));
  case Power:
    return differentiatePower(a, b, y, da, db);
  case Minimum:
  case Maximum:
  case Fmin:
  case Fmax:
    return add(multiplyStrongly(getShare(a, b, y), da),
               multiplyStrongly(getShare(b, a, y), db));
  case Arctan2: {
    Number length = call(Hypot, a, b);
    return weigh(b / length / length, call(Negative, a / length / length));
  }
  case Hypot: {
    Number length = call(Where, call(Equal, y, y.like(0)), y.like(1), y);
    return weigh(a / length, b / length);
  }
  case Copysign:
    return multiply(
        da,
        (call(Copysign, y.like(1), a) * call(Copysign, y.like(1), b)).value);
  case Heaviside:
    return multiply(
        db, call(Where, call(Equal, a, a.like(0)), y.like(1), y.like(0)).value);
  case Logaddexp:
    return weigh(call(Exp, a - y), call(Exp, b - y));
  case Logaddexp2:
    return weigh(call(Exp2, a - y), call(Exp2, b - y));
  case Where: {
    Val zero = y.like(0).value;
    return call(Where, a, tangents[1].isNull() ? zero : tangents[1],
                db.isNull() ? zero : db)
        .value;
  }
  case Sqrt:
  case Rsqrt:
  case Cbrt:
  case Log:
  case Log2:
  case Log10:
  case Arcsin:
  case Arccos:
  case Arccosh:
    return multiplyStrongly(da, getSlope(function, a, y).value);
  default:
    return multiply(da, getSlope(function, a, y).value);
  }
}

/// The tangent of products, which `combine` takes. One factor may be zero.
static Val
differentiateProduct(Number x, Number dx,
                     function_ref<Number(Reduction, Number)> combine) {
  Number zero = x.like(0), one = x.like(1);
  Number isZero = call(Equal, x, zero);
  Number others = call(Where, isZero, one, x);
  Number zeros = combine(Reduction::Sum, call(Where, isZero, one, zero));
  Number rate = call(Where, call(Equal, zeros, zero),
                     combine(Reduction::Sum, dx / others),
                     combine(Reduction::Sum, call(Where, isZero, dx, zero)));
  return call(Where, call(Greater, zeros, one), zero,
              combine(Reduction::Prod, others) * rate)
      .value;
}

Val differentiate(array::ReduceOp op, Val source, Val result, Val tangent) {
  Emitter &e = source.getEmitter();
  auto combine = [&](Reduction kind, Number terms) -> Number {
    return e.make<array::ReduceOp>(kind, terms.value, op.getAxes());
  };
  if (op.getKind() == Reduction::Prod)
    return differentiateProduct(source, tangent, combine);

  SmallVector<Value> sizes = array::getSizes(source);
  array::Window kept = array::getWholeWindow(e, std::ssize(sizes));
  llvm::erase_if(kept, [&](const array::WindowAxis &entry) {
    return op.isReduced(entry.axis);
  });
  Number isBest =
      call(Equal, source,
           e.make<array::ViewOp>(result, kept, getAsOpFoldResult(sizes)));
  Number zero = Number(source).like(0);
  return (combine(Reduction::Sum, call(Where, isBest, tangent, zero)) /
          combine(Reduction::Sum, call(Where, isBest, zero.like(1), zero)))
      .value;
}

Val differentiate(array::ScanOp op, Val source, Val tangent) {
  return differentiateProduct(
      source, tangent, [&](Reduction kind, Number terms) -> Number {
        return source.getEmitter().make<array::ScanOp>(
            terms.value.getType(), kind, terms.value, op.getAxis());
      });
}

} // namespace ingot::tangent
