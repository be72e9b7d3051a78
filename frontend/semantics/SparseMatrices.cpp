//===- SparseMatrices.cpp - Operations on sparse operands -----------------===//

#include "frontend/semantics/SparseMatrices.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using ingot::array::Function;

namespace ingot::frontend {

using Result = FailureOr<Operand>;

static Type getSparseType(const Operand &model, Type element) {
  return RankedTensorType::get(
      cast<ShapedType>(model.value.getType()).getShape(), element,
      array::SparseAttr::get(element.getContext()));
}

Operand getPattern(ArrayBuilder &arrays, const Operand &x) {
  Emitter &e = arrays.getEmitter();
  return {e.make<array::PatternOp>(getSparseType(x, e.getI64Type()), x.value),
          {e.getI64Type(), /*isWeak=*/true},
          x.shape};
}

Operand findAbsent(ArrayBuilder &arrays, const Operand &x) {
  return *arrays.call(Function::Equal, getPattern(arrays, x),
                      arrays.weakInteger(0));
}

Result keep(ArrayBuilder &arrays, const Operand &x, const Result &condition) {
  Emitter &e = arrays.getEmitter();
  Type element = getElementTypeOrSelf(x.value);
  if (!x.isSparse())
    return arrays.call(Function::Where, condition, x,
                       Operand{e.integer(element, 0), x.element});
  if (failed(condition) || failed(arrays.broadcast({x, *condition})))
    return failure();
  return Operand{e.make<array::KeepOp>(getSparseType(x, element), x.value,
                                       arrays.stretch(*condition, x.shape)),
                 x.element, x.shape};
}

Operand numberPositions(ArrayBuilder &arrays, const Shape &shape) {
  Emitter &e = arrays.getEmitter();
  return arrays.generate(shape, {e.getI64Type()}, [&](ArrayRef<Val> point) {
    Val number =
        shape.size() == 1 ? point[0] : point[0] * e(shape[1]) + point[1];
    return number.to(e.getI64Type());
  });
}

/// An operand for `stored`, whose elements are as memory holds those of
/// `model`.
static Operand fromStorageLike(ArrayBuilder &arrays, Value stored, Shape shape,
                               const Operand &model) {
  Operand operand = arrays.fromStorage(stored, std::move(shape));
  operand.element = model.element;
  return operand;
}

Operand storeAs(ArrayBuilder &arrays, const Operand &x, array::Format format) {
  return fromStorageLike(
      arrays, array::store(arrays.getEmitter(), arrays.toStorage(x), format),
      x.shape, x);
}

Operand settlePattern(ArrayBuilder &arrays, const Operand &x) {
  return array::findSupport(x.value).getExact()
             ? x
             : storeAs(arrays, x, array::getNaturalFormat(x.value));
}

array::PatternRef getSettledPattern(const Operand &x) {
  return array::findSupport(x.value).cover.front();
}

Value sampleAt(ArrayBuilder &arrays, const Operand &x,
               array::PatternRef pattern, StringAttr complaint) {
  return array::sample(
      arrays.getEmitter(),
      arrays.toStorage(pattern.isTransposed ? arrays.transpose(x) : x),
      pattern.matrix, complaint);
}

Operand refillAt(ArrayBuilder &arrays, array::PatternRef pattern, Value values,
                 const Operand &model) {
  Value stored = array::refill(arrays.getEmitter(), pattern.matrix, values);
  if (!pattern.isTransposed)
    return fromStorageLike(arrays, stored, model.shape, model);
  return arrays.transpose(
      fromStorageLike(arrays, stored, {model.shape[1], model.shape[0]}, model));
}

static Operand takeRows(ArrayBuilder &arrays, const Operand &x,
                        const Operand &rows) {
  Emitter &e = arrays.getEmitter();
  Value source = arrays.toStorage(x);
  array::StoredAttr storage =
      array::getStorage(array::getStoredType(source, array::Format::Csr));
  Shape shape{rows.shape[0], x.shape[1]};
  // A row may be taken many times, so the source's offsets may be too narrow.
  Type type = array::getTensorType(
      getAsOpFoldResult(shape), getElementTypeOrSelf(source),
      array::StoredAttr::get(e.getContext(), array::Format::Csr, e.getI64Type(),
                             storage.getMinorType()));
  return fromStorageLike(
      arrays, e.make<array::TakeRowsOp>(type, source, rows.value), shape, x);
}

static Result takeRows(ArrayBuilder &arrays, const Operand &x,
                       const Subscript &subscript) {
  if (subscript.kind == Subscript::Slice && !subscript.start &&
      !subscript.stop && !subscript.step)
    return x;
  Operand all = numberPositions(arrays, {x.shape[0]});
  FailureOr<Selection> selection = arrays.select(all, subscript);
  if (failed(selection))
    return failure();
  return takeRows(arrays, x, arrays.view(all, *selection));
}

Operand repeatLine(ArrayBuilder &arrays, const Operand &x, size_t axis,
                   Value count) {
  if (axis == 1)
    return arrays.transpose(repeatLine(arrays, arrays.transpose(x), 0, count));
  Operand zero = arrays.weakInteger(0);
  return takeRows(
      arrays, x,
      Operand{*arrays.fill(zero, {count}, ""), zero.element, {count}});
}

Result takeLines(ArrayBuilder &arrays, const Operand &x,
                 ArrayRef<Subscript> subscripts) {
  if (subscripts.size() > 2)
    return arrays.fail("too many indices: " + Twine(subscripts.size()) +
                       " for a matrix");
  for (const Subscript &subscript : subscripts)
    if (subscript.kind != Subscript::Slice &&
        (subscript.kind != Subscript::Gather ||
         subscript.indices.shape.size() != 1))
      return emitError(subscript.location,
                       "a sparse matrix keeps its two axes, so its index must "
                       "be a slice or a "
                       "vector; S[i:i + 1] takes one row");
  if (subscripts.size() == 2 && subscripts[0].kind == Subscript::Gather &&
      subscripts[1].kind == Subscript::Gather)
    return arrays.fail(
        "two vectors would pick single elements, which a sparse matrix cannot "
        "give; S[rows][:, columns] takes those rows and columns");
  Result taken = takeRows(arrays, x, subscripts[0]);
  if (failed(taken) || subscripts.size() == 1)
    return taken;
  taken = takeRows(arrays, arrays.transpose(*taken), subscripts[1]);
  return failed(taken) ? taken : arrays.transpose(*taken);
}

} // namespace ingot::frontend
