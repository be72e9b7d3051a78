//===- SparseReductions.cpp - Reductions and products of a sparse matrix --===//

#include "frontend/semantics/SparseMatrices.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using ingot::array::Function;
using ingot::array::Reduction;

namespace ingot::frontend {

using Result = FailureOr<Operand>;

Operand countPositions(ArrayBuilder &arrays, ArrayRef<Value> sizes) {
  Emitter &e = arrays.getEmitter();
  Val count = e.real(e.getF64Type(), 1);
  for (Value size : sizes)
    count = e(arrays.fromSize(size).value).to(e.getF64Type()) * count;
  return arrays.weak(count);
}

/// `array.reduce_entries`, for any type of element.
static Operand reduceRows(ArrayBuilder &arrays, Reduction kind,
                          const Operand &x, const Shape &shape,
                          Value factor = {}) {
  Emitter &e = arrays.getEmitter();
  Type own = getElementTypeOrSelf(x.value);
  Type wide = own.getIntOrFloatBitWidth() < 32 ? e.getI32Type() : own;
  // Counting could wrap to 0.
  if (own.isInteger(1) && kind == Reduction::Sum)
    wide = e.getI64Type();
  Value terms = array::convert(e(x.value), wide);
  if (factor)
    factor = array::convert(e(factor), wide);
  Val reduced = e.make<array::ReduceEntriesOp>(
      array::getTensorType(getAsOpFoldResult(shape), wide), kind, terms,
      factor);
  return {array::convert(reduced, own), {x.element.type}, shape};
}

Operand reduceEntries(ArrayBuilder &arrays, Reduction kind, const Operand &x,
                      ArrayRef<int64_t> axes) {
  Operand rows = axes.back() == 0 ? arrays.transpose(x) : x;
  return reduceRows(arrays, kind, rows,
                    Shape(ArrayRef(rows.shape).drop_back(axes.size())));
}

/// The first absent position of each row, or of the whole if `axes` are both.
/// It is the first at which an entry is not where a dense one would be.
static Result findFirstAbsent(ArrayBuilder &arrays, const Operand &x,
                              const Operand &positions,
                              ArrayRef<int64_t> axes) {
  Emitter &e = arrays.getEmitter();
  Value stored =
      array::store(e, getPattern(arrays, x).value, array::Format::Csr);
  auto parts = array::UnpackOp::create(e, stored);
  Operand places =
      numberPositions(arrays, {e.make<tensor::DimOp>(parts.getValues(), 0)});
  Operand ranks{array::refill(e, stored, places.value), places.element,
                x.shape};
  if (axes.size() == 1) {
    Operand starts =
        arrays.generate(x.shape, places.element, [&](ArrayRef<Val> point) {
          return e.load(parts.getMajor(), {point[0]});
        });
    ranks = *arrays.call(
        Function::Subtract, ranks,
        arrays.call(Function::Multiply, getPattern(arrays, ranks), starts));
  }
  Operand late =
      *keep(arrays, ranks, arrays.call(Function::NotEqual, ranks, positions));
  return arrays.call(
      Function::Minimum, reduceEntries(arrays, Reduction::Min, late, axes),
      reduceEntries(arrays, Reduction::Sum, getPattern(arrays, ranks), axes));
}

static Result findBest(ArrayBuilder &arrays, Reduction kind, const Operand &x,
                       ArrayRef<int64_t> axes) {
  if (axes.back() == 0)
    return findBest(arrays, kind, arrays.transpose(x), {1});
  Emitter &e = arrays.getEmitter();
  Operand positions =
      numberPositions(arrays, axes.size() == 1 ? Shape{x.shape[1]} : x.shape);
  Result best = reduceSparse(
      arrays, kind == Reduction::Argmin ? Reduction::Min : Reduction::Max, x,
      axes);
  Result wanted = axes.size() == 1 ? arrays.addAxes(*best, {1}) : best;
  Result isBest =
      arrays.call(Function::BitwiseOr, arrays.call(Function::Equal, x, wanted),
                  arrays.call(Function::NotEqual, x, x));
  Operand first = reduceEntries(
      arrays, Reduction::Min,
      *keep(arrays,
            *arrays.call(Function::Multiply, getPattern(arrays, x), positions),
            isBest),
      axes);
  // If no element is absent, that position is past them all.
  Operand zero{e.integer(getElementTypeOrSelf(best->value), 0), best->element};
  return arrays.call(Function::Where, arrays.call(Function::Equal, best, zero),
                     arrays.call(Function::Minimum, first,
                                 findFirstAbsent(arrays, x, positions, axes)),
                     first);
}

Result reduceSparse(ArrayBuilder &arrays, Reduction kind, const Operand &x,
                    ArrayRef<int64_t> axes) {
  if (array::findsPosition(kind))
    return findBest(arrays, kind, x, axes);
  Emitter &e = arrays.getEmitter();
  Operand stored = reduceEntries(arrays, kind, x, axes);
  if (kind == Reduction::Sum)
    return stored;

  Operand terms = countPositions(
      arrays,
      llvm::map_to_vector(axes, [&](int64_t axis) { return x.shape[axis]; }));
  Operand count =
      reduceEntries(arrays, Reduction::Sum, getPattern(arrays, x), axes);
  Operand zero{e.integer(getElementTypeOrSelf(stored.value), 0),
               stored.element};
  Function withZero = kind == Reduction::Prod  ? Function::Multiply
                      : kind == Reduction::Min ? Function::Minimum
                                               : Function::Maximum;
  Result result =
      arrays.call(Function::Where, arrays.call(Function::Equal, count, terms),
                  stored, arrays.call(withZero, stored, zero));
  if (kind == Reduction::Prod)
    return result;
  // A narrow type does not hold the identity of the wide one that it reduces
  // in.
  return arrays.call(Function::Where,
                     arrays.call(Function::Equal, count, arrays.weakInteger(0)),
                     zero, result);
}

Operand multiplyMatrices(ArrayBuilder &arrays, const Operand &a,
                         const Operand &b, Reduction kind, Function times) {
  // Two matrices that are stored by columns need no conversion.
  if (array::getNaturalFormat(a.value) == array::Format::Csc &&
      array::getNaturalFormat(b.value) == array::Format::Csc)
    return arrays.transpose(multiplyMatrices(arrays, arrays.transpose(b),
                                             arrays.transpose(a), kind, times));
  Emitter &e = arrays.getEmitter();
  ElementType element = promote({a, b});
  Type own = getComputeType(element.type);
  Type wide = own.getIntOrFloatBitWidth() < 32 ? e.getI32Type() : own;
  // Counting could wrap to 0.
  if (own.isInteger(1) && kind == Reduction::Sum)
    kind = Reduction::Max;
  auto widen = [&](const Operand &x) {
    return array::convert(e(arrays.convert(x, element.type).value), wide);
  };
  Val left = widen(a);
  Val product = e(array::multiply(e, kind, times, left, widen(b)));
  return {array::convert(product, own), element, {a.shape[0], b.shape[1]}};
}

Result multiplySparse(ArrayBuilder &arrays, const Operand &a,
                      const Operand &b) {
  if (std::max(a.shape.size(), b.shape.size()) > 2)
    return arrays.fail(
        "'@' multiplies a sparse matrix only by a vector or a matrix");
  if (b.isSparse())
    return arrays.transpose(
        *multiplySparse(arrays, arrays.transpose(b), arrays.transpose(a)));
  Type element = promote({a, b}).type;
  Shape shape = b.shape;
  shape.front() = a.shape.front();
  return reduceRows(arrays, Reduction::Sum, arrays.convert(a, element), shape,
                    arrays.convert(b, element).value);
}

} // namespace ingot::frontend
