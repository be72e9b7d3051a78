//===- SparseBuiltins.cpp - Functions of sparse matrices ------------------===//

#include "frontend/semantics/BuiltinTable.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "frontend/semantics/SparseMatrices.h"

using namespace mlir;
using ingot::array::Format;
using ingot::array::Reduction;

namespace ingot::frontend {

using Result = FailureOr<Operand>;

static Result toSparse(ArrayBuilder &arrays, const Argument &argument) {
  Result x = toOperand(arrays, argument);
  if (succeeded(x) && !x->isSparse())
    return failExpecting(argument, "a sparse matrix");
  return x;
}

static Result toMatrix(ArrayBuilder &arrays, const Argument &argument) {
  Result x = toOperand(arrays, argument);
  if (succeeded(x) && x->shape.size() != 2)
    return x->isScalar()
               ? failExpecting(argument, "a matrix")
               : LogicalResult(emitError(argument.location)
                               << "expected a matrix, not an array of rank "
                               << x->shape.size());
  return x;
}

/// Keeps the elements whose column, less their row, passes `test`.
static Result keepDiagonals(ArrayBuilder &arrays, const Operand &x,
                            function_ref<Val(Val)> test) {
  Emitter &e = arrays.getEmitter();
  return keep(
      arrays, x,
      arrays.generate(x.shape, {e.getI1Type()}, [&](ArrayRef<Val> point) {
        return test((point[1] - point[0]).to(e.getI64Type()));
      }));
}

static Item keepWhere(ArrayBuilder &arrays, const Arguments &arguments) {
  Result x = toSparse(arrays, *arguments[0]);
  Result condition = toOperand(arrays, *arguments[1]);
  if (failed(x) || failed(condition))
    return {};
  if (condition->getCategory() != Category::Boolean)
    return Result(failExpecting(*arguments[1], "a condition, such as S > 0"));
  return keep(arrays, *x, *condition);
}

static Item keepTriangle(ArrayBuilder &arrays, const Arguments &arguments,
                         bool isLower) {
  Result x = toMatrix(arrays, *arguments[0]);
  FailureOr<Val> edge = arrays.getEmitter()(arrays.weakInteger(0).value);
  if (arguments[1])
    edge = toScalar(arrays, *arguments[1], Category::Integer, "k");
  if (failed(x) || failed(edge))
    return {};
  return keepDiagonals(arrays, *x, [&](Val diagonal) {
    return isLower ? diagonal <= *edge : diagonal >= *edge;
  });
}

static Item offDiagonal(ArrayBuilder &arrays, const Arguments &arguments) {
  Result x = toMatrix(arrays, *arguments[0]);
  if (failed(x))
    return {};
  return keepDiagonals(arrays, *x,
                       [](Val diagonal) { return notEqual(diagonal, 0); });
}

static Item diagonal(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Result x = toMatrix(arrays, *arguments[0]);
  if (failed(x))
    return {};
  Shape shape{minimum(e(x->shape[0]), e(x->shape[1]))};
  array::WindowAxis along{0, e.getIndexAttr(0), e.getIndexAttr(1)};
  if (!x->isSparse())
    return arrays.generate(shape, x->element, [&](ArrayRef<Val> point) {
      return e.load(x->value, {point[0], point[0]});
    });
  Result kept = keepDiagonals(arrays, *x,
                              [](Val diagonal) { return equal(diagonal, 0); });
  return arrays.view(*reduceSparse(arrays, Reduction::Sum, *kept, {1}),
                     {{along}, shape});
}

static Item countEntries(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Result x = toSparse(arrays, *arguments[0]);
  if (failed(x))
    return {};
  std::optional<array::PatternRef> pattern =
      array::findSupport(x->value).getExact();
  // A product is counted without being stored.
  if (!pattern || pattern->matrix.getDefiningOp<array::ProductOp>())
    return reduceEntries(arrays, Reduction::Sum, getPattern(arrays, *x),
                         {0, 1});
  Value values = array::UnpackOp::create(e, pattern->matrix).getValues();
  return Operand{arrays.fromSize(e.make<tensor::DimOp>(values, 0)).value,
                 {e.getI64Type()}};
}

static Item takeApart(ArrayBuilder &arrays, const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  Result x = toSparse(arrays, *arguments[0]);
  if (failed(x))
    return {};
  auto parts = array::UnpackOp::create(
      e, array::store(e, arrays.toStorage(*x), Format::Coo));
  Shape shape{e.make<tensor::DimOp>(parts.getValues(), 0)};
  auto getIndices = [&](Value part) {
    return arrays.convert(arrays.fromStorage(part, shape), e.getI64Type());
  };
  return Tuple{{getIndices(parts.getMajor()), getIndices(parts.getMinor()),
                arrays.fromStorage(parts.getValues(), shape)}};
}

static Result toIndices(ArrayBuilder &arrays, const Argument &argument) {
  Result indices = toDense(arrays, argument);
  if (succeeded(indices) && indices->getCategory() != Category::Integer)
    return failExpecting(argument, "integers for the indices");
  return indices;
}

/// `coo(rows, cols, values, shape)`.
static Result collectTriplets(ArrayBuilder &arrays,
                              const Arguments &arguments) {
  Emitter &e = arrays.getEmitter();
  if (!llvm::all_of(arguments, isGiven))
    return arrays.fail(
        "this takes either a matrix, or 'rows', 'cols', 'values' and 'shape'");
  Result given[] = {toIndices(arrays, *arguments[0]),
                    toIndices(arrays, *arguments[1]),
                    toDense(arrays, *arguments[2])};
  FailureOr<Shape> shape = toShape(arrays, *arguments[3]);
  if (failed(shape) ||
      llvm::any_of(given, [](const Result &array) { return failed(array); }))
    return failure();
  if (shape->size() != 2)
    return failExpecting(*arguments[3], "the two sizes of a matrix");
  FailureOr<Shape> common = arrays.broadcast({*given[0], *given[1], *given[2]});
  if (failed(common))
    return failure();
  for (Result &array : given) {
    Value whole = array->isScalar() ? *arrays.fill(*array, *common, "")
                                    : arrays.stretch(*array, *common);
    array = flatten(arrays, {whole, array->element, *common});
  }

  Type i64 = e.getI64Type();
  Vals sizes = e.wrap(*shape);
  Value count = given[2]->shape[0];
  array::generate(e, count, [&](ArrayRef<Val> point) {
    Val row = e.load(given[0]->value, point).to(i64);
    Val column = e.load(given[1]->value, point).to(i64);
    auto assumption = arrays.assume(arrays.readChosenOnDevice());
    (void)arrays.requireIfChosen(
        (row >= 0) & (row < sizes[0].to(i64)) & (column >= 0) &
            (column < sizes[1].to(i64)),
        "triplet {}, at row {} and column {}, is outside the {} x {} matrix",
        toValues({point[0], row, column, sizes[0], sizes[1]}));
    return Vals();
  });
  bool isWide = given[0]->element.type.isInteger(64) ||
                given[1]->element.type.isInteger(64);
  IntegerType index = e.getIntegerType(isWide ? 64 : 32);
  Type type = array::getTensorType(
      getAsOpFoldResult(*shape), getElementTypeOrSelf(given[2]->value),
      array::StoredAttr::get(e.getContext(), Format::Coo, index, index));
  return Operand{e.make<array::CollectOp>(
                     type, sizes[0], sizes[1],
                     arrays.convert(*given[0], index).value,
                     arrays.convert(*given[1], index).value, given[2]->value),
                 given[2]->element, *shape};
}

static Item convertTo(Format format, ArrayBuilder &arrays,
                      const Arguments &arguments) {
  Result x = llvm::any_of(llvm::drop_begin(arguments), isGiven)
                 ? collectTriplets(arrays, arguments)
                 : toMatrix(arrays, *arguments[0]);
  return failed(x) ? x : storeAs(arrays, *x, format);
}

static Item takeBest(ArrayBuilder &arrays, const Arguments &arguments,
                     bool listsColumns) {
  Emitter &e = arrays.getEmitter();
  Result x = toSparse(arrays, *arguments[0]);
  FailureOr<Val> count =
      toScalar(arrays, *arguments[1], Category::Integer, "k");
  if (failed(x) || failed(count) ||
      failed(arrays.require(*count >= 0, "k cannot be {}", {count->get()})))
    return {};
  Shape shape{x->shape[0], toIndex(*count)};
  if (listsColumns)
    return Operand{
        e.make<array::ArgtopkOp>(
            array::getTensorType(getAsOpFoldResult(shape), e.getI64Type()),
            x->value, shape[1]),
        {e.getI64Type()},
        shape};
  Value source = arrays.toStorage(*x);
  Operand best = arrays.fromStorage(
      e.make<array::TopkOp>(array::getStoredType(source, Format::Csr), source,
                            shape[1]),
      x->shape);
  best.element = x->element;
  return best;
}

void addSparseBuiltins(BuiltinTable &table) {
  table["pattern"] = {
      {"a"}, 1, [](ArrayBuilder &arrays, const Arguments &arguments) -> Item {
        Result x = toSparse(arrays, *arguments[0]);
        return failed(x) ? x : getPattern(arrays, *x);
      }};
  table["nnz"] = {{"a"}, 1, countEntries};
  table["entries"] = {{"a"}, 1, takeApart};
  for (Format format : {Format::Csr, Format::Csc, Format::Coo})
    table[array::stringifyFormat(format)] = {
        {"rows", "cols", "values", "shape"},
        1,
        std::bind_front(convertTo, format)};
  for (auto [name, listsColumns] :
       {std::pair("topk", false), {"argtopk", true}})
    table[name] = {
        {"a", "k"},
        2,
        [listsColumns](ArrayBuilder &arrays, const Arguments &arguments) {
          return takeBest(arrays, arguments, listsColumns);
        }};
  for (auto [name, isLower] : {std::pair("tril", true), {"triu", false}})
    table[name] = {{"m", "k"},
                   1,
                   [isLower](ArrayBuilder &arrays, const Arguments &arguments) {
                     return keepTriangle(arrays, arguments, isLower);
                   }};
  table["keep"] = {{"a", "condition"}, 2, keepWhere};
  table["offdiag"] = {{"a"}, 1, offDiagonal};
  table["diag"] = {{"v"}, 1, diagonal};
}

} // namespace ingot::frontend
