//===- ShapeBuiltins.cpp - Making arrays, and asking for their shapes -----===//

#include "frontend/semantics/BuiltinTable.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace ingot::frontend {

/// The type that an optional `dtype` argument names, or else `fallback`.
static FailureOr<Type> toType(const std::optional<Argument> &dtype,
                              Type fallback) {
  if (!isGiven(dtype))
    return fallback;
  if (const auto *type = dtype->item.getIf<Type>())
    return *type;
  return failExpecting(*dtype, "a type such as f32");
}

static Item fill(ArrayBuilder &arrays, const Shape &shape,
                 const Argument &value, const std::optional<Argument> &dtype,
                 Type fallback = {}) {
  FailureOr<Operand> operand = toOperand(arrays, value);
  if (failed(operand))
    return {};
  FailureOr<Type> type =
      toType(dtype, fallback ? fallback : operand->element.type);
  if (failed(type) || failed(arrays.requireFits(*operand, *type)))
    return {};
  FailureOr<Value> filled =
      arrays.fill(arrays.convert(*operand, *type), shape, "full(...)");
  if (failed(filled))
    return {};
  return Operand{*filled, {*type}, shape};
}

static Item full(ArrayBuilder &arrays, const Arguments &arguments) {
  FailureOr<Shape> shape = toShape(arrays, *arguments[0]);
  return failed(shape) ? Item()
                       : fill(arrays, *shape, *arguments[1], arguments[2]);
}

static Item fullLike(ArrayBuilder &arrays, const Arguments &arguments) {
  FailureOr<Operand> model = toOperand(arrays, *arguments[0]);
  if (failed(model))
    return {};
  return fill(arrays, model->shape, *arguments[1], arguments[2],
              model->element.type);
}

/// `function` with its second argument given.
static auto withValue(Item (*function)(ArrayBuilder &, const Arguments &),
                      double value) {
  return [=](ArrayBuilder &arrays, const Arguments &arguments) {
    return function(arrays,
                    {arguments[0],
                     Argument{arrays.weakReal(value), arguments[0]->location},
                     arguments[1]});
  };
}

static Item arange(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Argument zero{arrays.weakInteger(0), e.getLoc()};
  Argument one{arrays.weakInteger(1), e.getLoc()};
  Argument given[] = {arguments[1] ? *arguments[0] : zero,
                      arguments[1].value_or(*arguments[0]),
                      arguments[2].value_or(one)};
  bool isWhole = llvm::all_of(given, [](const Argument &argument) {
    const auto *operand = argument.item.getIf<Operand>();
    return operand && operand->getCategory() == Category::Integer;
  });
  Vals bounds;
  for (const Argument &argument : given) {
    FailureOr<Val> bound =
        toScalar(arrays, argument,
                 isWhole ? Category::Integer : Category::Float, "arange");
    if (failed(bound))
      return {};
    bounds.push_back(*bound);
  }
  Val start = bounds[0], stop = bounds[1], step = bounds[2];
  FailureOr<Type> type = toType(arguments[3], start.getType());
  if (failed(type) ||
      failed(arrays.require(notEqual(step, 0), "arange's step cannot be 0")))
    return {};

  Val count;
  if (isWhole) {
    count = -array::apply(array::Function::FloorDivide, {start - stop, step});
  } else {
    Val steps = array::apply(array::Function::Ceil, {(stop - start) / step});
    if (failed(
            arrays.require(steps < 0x1p62, "this arange has no finite length")))
      return {};
    count = array::convert(steps, e.getI64Type());
  }
  Shape shape{maximum(count, 0).to(e.getIndexType())};
  // As that very size, it is known to match the array that the size came from.
  if (isWhole && isZeroInteger(start.get()) && isOneInteger(step.get()) &&
      stop.get().getDefiningOp<array::ExtentOp>())
    shape = {toIndex(stop)};
  return arrays.convert(
      arrays.generate(shape, {start.getType()},
                      [&](ArrayRef<Val> point) {
                        return point[0].to(start.getType()) * step + start;
                      }),
      *type);
}

static Item linspace(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Type f64 = e.getF64Type();
  ElementType element{f64, /*isWeak=*/true};
  SmallVector<Operand, 2> ends;
  for (const std::optional<Argument> &end : ArrayRef(arguments).take_front(2)) {
    const auto *operand = end->item.getIf<Operand>();
    if (!operand || !operand->shape.empty())
      return FailureOr<Operand>(
          failExpecting(*end, "a number for an end of linspace"));
    ends.push_back(*operand);
    element = promote(element, operand->element);
  }
  Argument num =
      arguments[2].value_or(Argument{arrays.weakInteger(50), e.getLoc()});
  if (failed(toScalar(arrays, num, Category::Integer, "'num'")))
    return {};
  FailureOr<Shape> shape = toShape(arrays, num);
  FailureOr<bool> hasEnd =
      arguments[3] ? toFlag(*arguments[3], "endpoint") : true;
  FailureOr<Type> type = toType(arguments[4], element.type);
  if (failed(shape) || failed(hasEnd) || failed(type))
    return {};

  Operand points = arrays.generate(*shape, {f64}, [&](ArrayRef<Val> point) {
    Val start = array::convert(arrays.readAt(ends[0].value, point), f64);
    Val stop = array::convert(arrays.readAt(ends[1].value, point), f64);
    Val intervals = maximum(e(shape->front()).to(f64) - (*hasEnd ? 1 : 0), 1);
    Val index = point[0].to(f64);
    // The last point is `stop` exactly, whatever the step's rounding.
    return select(equal(index, intervals), stop,
                  index * ((stop - start) / intervals) + start);
  });
  // NumPy rounds down to an integer type here, rather than towards zero.
  if (getCategory(*type) != Category::Float)
    points = *arrays.apply(array::Function::Floor, points);
  return arrays.convert(points, *type);
}

static Item shapeOf(ArrayBuilder &arrays, const Arguments &arguments) {
  FailureOr<Operand> operand = toOperand(arrays, *arguments[0]);
  if (failed(operand))
    return {};
  Tuple sizes;
  for (Value size : operand->shape)
    sizes.elements.emplace_back(arrays.fromSize(size));
  if (!arguments[1])
    return sizes;

  FailureOr<size_t> axis = toAxis(arrays, *arguments[1], operand->shape.size());
  return failed(axis) ? Item() : sizes.elements[*axis];
}

static Item ndim(ArrayBuilder &arrays, const Arguments &arguments) {
  FailureOr<Operand> operand = toOperand(arrays, *arguments[0]);
  return failed(operand) ? Item()
                         : arrays.weakInteger(std::ssize(operand->shape));
}

static Item callable(ArrayBuilder &arrays, const Arguments &arguments) {
  const Item &item = arguments[0]->item;
  if (item.is<Unknown>())
    return {};
  return arrays.weak(
      arrays.getEmitter().boolean(item.is<const ast::Function *>()));
}

void addShapeBuiltins(BuiltinTable &table) {
  table["full"] = {{"shape", "fill_value", "dtype"}, 2, full};
  table["zeros"] = {{"shape", "dtype"}, 1, withValue(full, 0)};
  table["ones"] = {{"shape", "dtype"}, 1, withValue(full, 1)};
  table["full_like"] = {{"a", "fill_value", "dtype"}, 2, fullLike};
  table["zeros_like"] = {{"a", "dtype"}, 1, withValue(fullLike, 0)};
  table["ones_like"] = {{"a", "dtype"}, 1, withValue(fullLike, 1)};
  table["arange"] = {{"start", "stop", "step", "dtype"}, 1, arange};
  table["linspace"] = {
      {"start", "stop", "num", "endpoint", "dtype"}, 2, linspace, 4};
  table["shape"] = {{"a", "axis"}, 1, shapeOf};
  table["ndim"] = {{"a"}, 1, ndim};
  table["callable"] = {{"f"}, 1, callable};
}

} // namespace ingot::frontend
