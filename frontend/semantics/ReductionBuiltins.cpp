//===- ReductionBuiltins.cpp - Reductions, and the matrix product ---------===//

#include "frontend/semantics/BuiltinTable.h"

#include <cmath>

#include "frontend/semantics/SparseMatrices.h"

using namespace mlir;
using ingot::array::Function;
using ingot::array::Reduction;

namespace ingot::frontend {

using Result = FailureOr<Operand>;

namespace {
/// Reduces arrays of one shape along some of its axes.
class Reducer {
public:
  Reducer(ArrayBuilder &arrays, const Operand &model, SmallVector<int64_t> axes)
      : arrays(arrays), e(arrays.getEmitter()), shape(model.shape),
        axes(std::move(axes)), isSparse(model.isSparse()) {
    llvm::sort(this->axes);
  }

  size_t getAxisCount() const { return axes.size(); }
  /// The number of elements that go into each result.
  Operand countTerms() const;
  Result reduce(Reduction kind, const Result &terms) const;
  /// Puts the reduced axes back, with size 1.
  Result keepAxes(const Result &reduced) const;
  Result mean(const Operand &x) const;
  /// The least or the greatest of the entries alone.
  Result reduceStored(Reduction kind, const Operand &x) const;

  ArrayBuilder &arrays;

private:
  Val hasTerms() const;

  Emitter &e;
  Shape shape;
  SmallVector<int64_t> axes;
  bool isSparse;
};
} // namespace

Operand Reducer::countTerms() const {
  Vals sizes =
      llvm::map_to_vector(axes, [&](int64_t axis) { return e(shape[axis]); });
  return isSparse ? countPositions(arrays, toValues(sizes))
                  : arrays.fromSize(multiplyAll(e, sizes));
}

Val Reducer::hasTerms() const {
  Val has = e.boolean(true);
  for (int64_t axis : axes)
    has = (e(shape[axis]) > 0) & has;
  return has;
}

Result Reducer::reduce(Reduction kind, const Result &terms) const {
  if (failed(terms))
    return failure();
  if (kind != Reduction::Sum && kind != Reduction::Prod &&
      failed(arrays.require(hasTerms(), "there is no " +
                                            array::stringifyReduction(kind) +
                                            " of no elements")))
    return failure();
  if (terms->isSparse() && axes.empty())
    return reduce(kind, arrays.densify(*terms));
  if (terms->isSparse())
    return reduceSparse(arrays, kind, *terms, axes);
  Shape kept = shape;
  for (int64_t axis : llvm::reverse(axes))
    kept.erase(kept.begin() + axis);
  Value source =
      terms->isScalar() ? *arrays.fill(*terms, {}, "") : terms->value;
  Type element =
      array::findsPosition(kind) ? e.getI64Type() : terms->element.type;
  return Operand{e.make<array::ReduceOp>(kind, source, axes), {element}, kept};
}

Result Reducer::reduceStored(Reduction kind, const Operand &x) const {
  if (!x.isSparse() || axes.empty())
    return reduce(kind, x);
  // The sum of booleans is their maximum, and is false if there are none.
  bool isAny = kind == Reduction::Max && x.getCategory() == Category::Boolean;
  return reduceEntries(arrays, isAny ? Reduction::Sum : kind, x, axes);
}

Result Reducer::keepAxes(const Result &reduced) const {
  return failed(reduced) ? reduced : arrays.addAxes(*reduced, axes);
}

/// Integers are averaged and measured in `f64`.
static Operand toFloat(ArrayBuilder &arrays, const Operand &x) {
  return x.getCategory() == Category::Float
             ? x
             : arrays.convert(x, arrays.getEmitter().getF64Type());
}

Result Reducer::mean(const Operand &x) const {
  return arrays.call(Function::Divide,
                     reduce(Reduction::Sum, toFloat(arrays, x)), countTerms());
}

/// The reduction of `x`, given the call's arguments.
using Definition =
    std::function<Result(const Reducer &, const Operand &x, const Arguments &)>;

/// `extra` is a further parameter, after `axis` and `keepdims`.
static void define(BuiltinTable &table, StringRef name, Definition definition,
                   StringRef extra = {}) {
  auto call = [definition = std::move(definition)](
                  ArrayBuilder &arrays, const Arguments &arguments) -> Item {
    Result x = toOperand(arrays, *arguments[0]);
    if (failed(x))
      return {};
    FailureOr<SmallVector<int64_t>> axes =
        toAxes(arrays, arguments[1], x->shape.size());
    FailureOr<bool> keeps =
        arguments[2] ? toFlag(*arguments[2], "keepdims") : false;
    if (failed(axes) || failed(keeps))
      return {};
    Reducer reducer(arrays, *x, *axes);
    Result result = definition(reducer, *x, arguments);
    return *keeps ? reducer.keepAxes(result) : result;
  };
  table[name] = {{"a", "axis", "keepdims"}, 1, call, 1};
  if (!extra.empty())
    table[name].parameters.push_back(extra);
}

/// In two passes, since the mean of the squares less the squared mean cancels.
static Result sumSquaredGaps(const Reducer &r, const Operand &x) {
  ArrayBuilder &b = r.arrays;
  Result mean = r.mean(x);
  Result centre = r.keepAxes(mean);
  if (x.isSparse())
    centre = b.call(Function::Multiply, getPattern(b, x), centre);
  Result gap = b.call(Function::Subtract, x, centre);
  Result squares =
      r.reduce(Reduction::Sum, b.call(Function::Multiply, gap, gap));
  if (!x.isSparse())
    return squares;
  // Each absent element is the mean's own size away.
  Result absent = b.call(Function::Subtract, r.countTerms(),
                         r.reduce(Reduction::Sum, getPattern(b, x)));
  if (failed(absent))
    return failure();
  absent->element.isWeak = true;
  return b.call(Function::Add, squares,
                b.call(Function::Multiply,
                       b.call(Function::Multiply, absent, mean), mean));
}

static Result variance(const Reducer &r, const Operand &x,
                       const Arguments &arguments) {
  ArrayBuilder &b = r.arrays;
  Emitter &e = b.getEmitter();
  FailureOr<Val> lost = e.real(e.getF64Type(), 0);
  if (arguments[3])
    lost = toScalar(b, *arguments[3], Category::Float, "ddof");
  if (failed(lost))
    return failure();
  Result squares = sumSquaredGaps(r, toFloat(b, x));
  Val freedom = maximum(e(r.countTerms().value).to(e.getF64Type()) - *lost, 0);
  return b.call(Function::Divide, squares, b.weak(freedom));
}

static Result norm(const Reducer &r, const Operand &x,
                   const Arguments &arguments) {
  ArrayBuilder &b = r.arrays;
  std::optional<double> order = 2;
  if (isGiven(arguments[3])) {
    FailureOr<Val> given = toScalar(b, *arguments[3], Category::Float, "ord");
    if (failed(given))
      return failure();
    order = array::getConstant(*given);
    if (!order)
      return b.fail(
          "'ord' selects the code to compile, so it must be a literal");
    if (r.getAxisCount() != 1)
      return b.fail("with 'ord', norm takes one axis; for all of the elements, "
                    "reshape(x, -1)");
  }
  Operand real = toFloat(b, x);
  Result sizes = b.call(Function::Abs, real);
  if (std::isinf(*order))
    return r.reduce(*order > 0 ? Reduction::Max : Reduction::Min, sizes);
  if (*order == 0)
    return r.reduce(Reduction::Sum,
                    b.convert(b.convert(real, b.getEmitter().getI1Type()),
                              real.element.type));
  Result powers =
      b.call(Function::Power, *order == 2 ? real : sizes, b.weakReal(*order));
  return b.call(Function::Power, r.reduce(Reduction::Sum, powers),
                b.weakReal(1 / *order));
}

/// The sum and the product of a semiring. `a` and `b` are to be multiplied in
/// it.
static FailureOr<std::pair<Reduction, Function>>
toSemiring(const std::optional<Argument> &argument, ArrayBuilder &arrays,
           Operand &a, Operand &b) {
  const auto *name =
      isGiven(argument) ? argument->item.getIf<std::string>() : nullptr;
  if (!isGiven(argument) || (name && *name == "plus_times"))
    return std::pair(Reduction::Sum, Function::Multiply);
  if (!name || !llvm::is_contained({"min_plus", "max_times", "or_and"},
                                   StringRef(*name)))
    return failExpecting(
        *argument,
        R"("plus_times", "min_plus", "max_times" or "or_and" for the semiring)");
  if (!a.isSparse() || !b.isSparse())
    return emitError(
        argument->location,
        "this semiring needs two sparse matrices; csr(x) makes one");
  if (*name == "or_and")
    for (Operand *operand : {&a, &b})
      *operand = arrays.convert(*operand, arrays.getEmitter().getI1Type());
  if (*name == "min_plus")
    return std::pair(Reduction::Min, Function::Add);
  return std::pair(Reduction::Max, Function::Multiply);
}

static Item matmul(ArrayBuilder &arrays, const Arguments &arguments) {
  Result a = toOperand(arrays, *arguments[0]);
  Result b = toOperand(arrays, *arguments[1]);
  if (failed(a) || failed(b))
    return {};
  if (a->shape.empty() || b->shape.empty() ||
      std::max(a->shape.size(), b->shape.size()) == array::MaxRank)
    return Result(arrays.fail("'@' takes arrays of 1 to " +
                              Twine(array::MaxRank - 1) +
                              " axes; '*' multiplies by a scalar"));

  Emitter &e = arrays.getEmitter();
  bool hasColumns = b->shape.size() > 1;
  Value &inner = b->shape[b->shape.size() - (hasColumns ? 2 : 1)];
  Shape sizes = a->shape;
  llvm::append_range(sizes, b->shape);
  if (failed(arrays.require(equal(e(a->shape.back()), e(inner)),
                            "shapes " + getShapeFormat(a->shape) + " and " +
                                getShapeFormat(b->shape) +
                                " do not multiply as matrices",
                            sizes)))
    return {};
  inner = a->shape.back();
  auto semiring = toSemiring(arguments.size() > 2 ? arguments[2] : std::nullopt,
                             arrays, *a, *b);
  if (failed(semiring))
    return {};
  if (a->isSparse() && b->isSparse())
    return multiplyMatrices(arrays, *a, *b, semiring->first, semiring->second);
  if (a->isSparse() || b->isSparse())
    return multiplySparse(arrays, *a, *b);

  // The products have the axes [..., row, inner, column], and are never stored.
  if (hasColumns && a->shape.size() > 1)
    b = arrays.addAxes(*b, std::ssize(b->shape) - 2);
  if (hasColumns)
    a = arrays.addAxes(*a, std::ssize(a->shape));
  Result products = arrays.call(Function::Multiply, a, b);
  if (failed(products))
    return {};
  int64_t axis = std::ssize(products->shape) - (hasColumns ? 2 : 1);
  return Reducer(arrays, *products, {axis}).reduce(Reduction::Sum, products);
}

void addReductionBuiltins(BuiltinTable &table) {
  for (uint32_t i = 0; i <= array::getMaxEnumValForReduction(); ++i) {
    auto kind = static_cast<Reduction>(i);
    define(table, array::stringifyReduction(kind),
           [kind](const Reducer &r, const Operand &x, const Arguments &) {
             // As in NumPy, narrow integers add up in a wide one.
             bool widens =
                 (kind == Reduction::Sum || kind == Reduction::Prod) &&
                 x.getCategory() != Category::Float;
             return r.reduce(kind,
                             widens ? r.arrays.convert(
                                          x, r.arrays.getEmitter().getI64Type())
                                    : x);
           });
  }
  // The sum of booleans is their `or`, and the product their `and`.
  for (auto [name, kind] :
       {std::pair("any", Reduction::Sum), {"all", Reduction::Prod}})
    define(table, name,
           [kind](const Reducer &r, const Operand &x, const Arguments &) {
             return r.reduce(
                 kind, r.arrays.convert(x, r.arrays.getEmitter().getI1Type()));
           });
  for (auto [name, kind] : {std::pair("stored_min", Reduction::Min),
                            {"stored_max", Reduction::Max}})
    define(table, name,
           [kind](const Reducer &r, const Operand &x, const Arguments &) {
             return r.reduceStored(kind, x);
           });
  define(table, "mean",
         [](const Reducer &r, const Operand &x, const Arguments &) {
           return r.mean(x);
         });
  define(table, "var", variance, "ddof");
  define(
      table, "std",
      [](const Reducer &r, const Operand &x, const Arguments &arguments) {
        return r.arrays.call(Function::Sqrt, variance(r, x, arguments));
      },
      "ddof");
  define(table, "norm", norm, "ord");
  table["matmul"] = {{"x1", "x2", "semiring"}, 2, matmul, 2};
}

} // namespace ingot::frontend
