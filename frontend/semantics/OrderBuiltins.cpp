//===- OrderBuiltins.cpp - Functions that depend on order -----------------===//

#include "frontend/semantics/BuiltinTable.h"

using namespace mlir;

namespace ingot::frontend {

using Result = FailureOr<Operand>;

static Item scan(ArrayBuilder &arrays, const Arguments &arguments,
                 array::Reduction kind) {
  Emitter &e = arrays.getEmitter();
  Result x = toDense(arrays, *arguments[0]);
  if (failed(x))
    return {};
  FailureOr<size_t> axis = 0;
  if (isGiven(arguments[1]))
    axis = toAxis(arrays, *arguments[1], x->shape.size());
  else
    x = flatten(arrays, *x);
  if (failed(axis))
    return {};
  // As in NumPy, narrow integers add up in a wide one.
  if (x->getCategory() != Category::Float)
    x = arrays.convert(*x, e.getI64Type());
  return Operand{
      e.make<array::ScanOp>(x->value.getType(), kind, x->value, *axis),
      {x->element.type},
      x->shape};
}

/// `argsort`, or with `takesValues` `sort`.
static Item sort(ArrayBuilder &arrays, const Arguments &arguments,
                 bool takesValues) {
  Emitter &e = arrays.getEmitter();
  Result x = toDense(arrays, *arguments[0]);
  if (failed(x))
    return {};
  if (arguments[1] && !isGiven(arguments[1]))
    x = flatten(arrays, *x);
  FailureOr<size_t> axis = toAxis(
      arrays,
      isGiven(arguments[1]) ? *arguments[1]
                            : Argument{arrays.weakInteger(-1), e.getLoc()},
      x->shape.size());
  if (failed(axis))
    return {};
  auto swap = llvm::to_vector(llvm::seq<int64_t>(std::ssize(x->shape)));
  std::swap(swap[*axis], swap.back());
  Operand rows = arrays.permute(*x, swap);
  Value order = e.make<array::ArgsortOp>(
      cast<RankedTensorType>(rows.value.getType()).clone(e.getI64Type()),
      rows.value);
  auto take = [&](ArrayRef<Val> point) {
    Vals index(point);
    index.back() = e.load(order, point).to(e.getIndexType());
    return e.load(rows.value, index);
  };
  return arrays.permute(takesValues
                            ? arrays.generate(rows.shape, rows.element, take)
                            : Operand{order, {e.getI64Type()}, rows.shape},
                        swap);
}

/// The order in which NumPy sorts, with NaN last.
static Val precedes(Val a, Val b) {
  return (a < b) | (notEqual(b, b) & equal(a, a));
}

static Item searchSorted(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Result sorted = toDense(arrays, *arguments[0]);
  Result keys = toDense(arrays, *arguments[1]);
  if (failed(sorted) || failed(keys))
    return {};
  if (sorted->shape.size() != 1)
    return Result(
        arrays.fail("searchsorted searches an array with one axis, not " +
                    Twine(sorted->shape.size())));
  const auto *side =
      arguments[2] ? arguments[2]->item.getIf<std::string>() : nullptr;
  if (arguments[2] && (!side || (*side != "left" && *side != "right")))
    return Result(side ? arrays.fail(R"('side' must be "left" or "right")")
                       : failExpecting(*arguments[2], "a string for 'side'"));

  // Any integer can be compared with a narrow one, though it may not fit it.
  Type common = getComputeType(promote({*sorted, *keys}).type);
  if (common.isInteger() && keys->element.isWeak)
    common = e.getI64Type();
  return arrays.generate(
      keys->shape, {e.getI64Type()}, [&](ArrayRef<Val> point) {
        Val key = array::convert(arrays.readAt(keys->value, point), common);
        return e
            .search(e.index(0), e(sorted->shape[0]),
                    [&](Val position) {
                      Val element = array::convert(
                          e.load(sorted->value, {position}), common);
                      return side && *side == "right" ? precedes(key, element)
                                                      : !precedes(element, key);
                    })
            .to(e.getI64Type());
      });
}

/// The table of `xp` and `fp`, which has an entry at least, read at `x`.
static Val interpolate(Val x, const Operand &xp, const Operand &fp, Val left,
                       Val right) {
  Emitter &e = x.getEmitter();
  auto read = [&](const Operand &column, Val row) {
    return array::convert(e.load(column.value, {row}), x.getType());
  };
  Val last = e(xp.shape[0]) - 1;
  Val next = e.search(minimum(last, 1), last,
                      [&](Val row) { return x < read(xp, row); });
  Val row = maximum(next - 1, 0);
  Val x0 = read(xp, row), x1 = read(xp, next);
  Val y0 = read(fp, row), y1 = read(fp, next);
  // An entry's own value, and a flat piece, stand even if they are infinite.
  Val between = select(equal(x, x0) | equal(y0, y1), y0,
                       (y1 - y0) / (x1 - x0) * (x - x0) + y0);
  between = select(equal(x, x1), y1, select(notEqual(x, x), x, between));
  return select(x < x0, left.isNull() ? y0 : left,
                select(x > x1, right.isNull() ? y1 : right, between));
}

static Item interp(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Result x = toDense(arrays, *arguments[0]);
  Result xp = toDense(arrays, *arguments[1]);
  Result fp = toDense(arrays, *arguments[2]);
  if (failed(x) || failed(xp) || failed(fp))
    return {};
  if (xp->shape.size() != 1 || fp->shape.size() != 1)
    return Result(
        arrays.fail("interp takes a table of two arrays with one axis"));
  if (failed(arrays.require(equal(e(xp->shape[0]), e(fp->shape[0])),
                            "this table has {} points, but {} values",
                            {xp->shape[0], fp->shape[0]})) ||
      failed(arrays.require(e(xp->shape[0]) > 0, "this table is empty")))
    return {};

  ElementType element = promote({*x, *xp, *fp});
  if (getCategory(element.type) != Category::Float)
    element.type = e.getF64Type();
  Type real = getComputeType(element.type);
  Val beyond[2];
  for (auto [value, given] :
       llvm::zip(beyond, llvm::drop_begin(arguments, 3))) {
    if (!isGiven(given))
      continue;
    FailureOr<Val> number =
        toScalar(arrays, *given, Category::Float, "the value beyond a table");
    if (failed(number))
      return {};
    value = array::convert(*number, real);
  }
  auto compute = [&](ArrayRef<Val> point) {
    return interpolate(array::convert(arrays.readAt(x->value, point), real),
                       *xp, *fp, beyond[0], beyond[1]);
  };
  if (x->isScalar() && arrays.getContext() == ArrayBuilder::Context::Thread)
    return Operand{compute({}), element};
  return arrays.generate(x->shape, element, compute);
}

void addOrderBuiltins(BuiltinTable &table) {
  for (auto [name, kind] : {std::pair("cumsum", array::Reduction::Sum),
                            {"cumprod", array::Reduction::Prod}})
    table[name] = {{"a", "axis"},
                   1,
                   [kind](ArrayBuilder &arrays, const Arguments &arguments) {
                     return scan(arrays, arguments, kind);
                   },
                   1};
  for (auto [name, takesValues] : {std::pair("sort", true), {"argsort", false}})
    table[name] = {
        {"a", "axis"},
        1,
        [takesValues](ArrayBuilder &arrays, const Arguments &arguments) {
          return sort(arrays, arguments, takesValues);
        },
        1};
  table["interp"] = {{"x", "xp", "fp", "left", "right"}, 3, interp};
  table["searchsorted"] = {{"a", "v", "side"}, 2, searchSorted};
}

} // namespace ingot::frontend
