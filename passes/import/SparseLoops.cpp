//===- SparseLoops.cpp - A linalg op that has sparse operands -------------===//
//
// Two of its loops index the sparse operands: the *row* and the *column*. The
// body is rewritten, op by op, on whole matrices over those two. A third loop
// is the columns of a dense factor, or the terms of a sampled product. A
// product of two sparse operands is a form of its own.
//
//===----------------------------------------------------------------------===//

#include "passes/import/SparseTensors.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Support.h"
#include "passes/import/LoopNest.h"
#include "passes/import/Scalars.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::upstream;
using array::Function;

namespace {
class SparseNest {
public:
  SparseNest(Importer &importer, linalg::LinalgOp op)
      : importer(importer), e(importer.e), op(op), nest(importer, op),
        out(op.getDpsInitOperand(0)) {}

  /// Fails if the op has none of the forms.
  FailureOr<Item> emit();

private:
  using Loops = SmallVector<unsigned, 3>;

  /// Empty unless each axis of `operand` is a loop of its own.
  Loops getLoops(OpOperand *operand);
  LogicalResult findMatrixLoops();
  /// Notes which loops each value of the body depends on, and which are sparse.
  void analyze();
  bool dependsOn(Value value, unsigned loop) const {
    return (loopsOf.lookup(value) >> loop & 1) != 0;
  }
  void findFactors(Value value, SmallVectorImpl<Value> &factors);

  Item transpose(const Item &matrix);
  /// The product of `factors`, none of which is sparse, at each index of
  /// `loops`.
  Item tabulate(ArrayRef<Value> factors, ArrayRef<unsigned> loops);
  /// `value` over the row and the column loops.
  Item evaluate(Value value);
  Item apply(Function function, const Item &a, const Item &b);
  Item sumEntries(const Item &matrix, const Item *factor, ArrayRef<Val> shape);
  FailureOr<Item> emitSum(Value term, const Loops &kept);
  /// Fails unless `term` is the product of two sparse operands that share one
  /// loop.
  FailureOr<Item> emitProduct(Value term, const Loops &kept);

  Importer &importer;
  Emitter &e;
  linalg::LinalgOp op;
  LoopNest nest;
  OpOperand *out;
  unsigned row = 0, column = 0;
  DenseMap<Value, unsigned> loopsOf;
  DenseSet<Value> sparse;
  DenseMap<Value, Item> matrices;
};
} // namespace

SparseNest::Loops SparseNest::getLoops(OpOperand *operand) {
  AffineMap map = op.getMatchingIndexingMap(operand);
  if (!map.isProjectedPermutation())
    return {};
  return llvm::map_to_vector<3>(
      llvm::seq(map.getNumResults()),
      [&](unsigned axis) { return map.getDimPosition(axis); });
}

LogicalResult SparseNest::findMatrixLoops() {
  Loops shared;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isSparse(importer.get(operand.get())))
      continue;
    Loops own = getLoops(&operand);
    if (shared.empty())
      shared = own;
    if (own.empty() || !std::ranges::is_permutation(own, shared))
      return failure();
  }
  // The rows are the loop that the result follows first.
  Loops kept = getLoops(out);
  const auto *first = std::ranges::find_first_of(kept, shared);
  row = first == kept.end() ? shared[0] : *first;
  column = shared[0] + shared[1] - row;
  return success();
}

void SparseNest::analyze() {
  for (auto [operand, argument] : llvm::zip_equal(
           op.getOpOperandsMatchingBBargs(), op.getBlock()->getArguments())) {
    for (unsigned loop : llvm::seq(op.getNumLoops()))
      if (op.getMatchingIndexingMap(operand).isFunctionOfDim(loop))
        loopsOf[argument] |= 1U << loop;
    if (isSparse(importer.get(operand->get())))
      sparse.insert(argument);
  }
  for (Operation &top : *op.getBlock())
    top.walk([&](Operation *inner) {
      for (Value result : top.getResults()) {
        if (auto index = dyn_cast<linalg::IndexOp>(inner))
          loopsOf[result] |= 1U << index.getDim();
        for (Value operand : inner->getOperands()) {
          unsigned loops = loopsOf.lookup(operand);
          loopsOf[result] |= loops;
          if (sparse.contains(operand))
            sparse.insert(result);
        }
      }
    });
}

void SparseNest::findFactors(Value value, SmallVectorImpl<Value> &factors) {
  // A few, since a product that reuses its parts doubles with each level.
  constexpr size_t MostFactors = 16;
  Operation *product = value.getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product) ||
      product->getBlock() != op.getBlock() || factors.size() > MostFactors)
    return factors.push_back(value);
  for (Value operand : product->getOperands())
    findFactors(operand, factors);
}

Item SparseNest::transpose(const Item &matrix) {
  OpFoldResult zero = e.getIndexAttr(0);
  OpFoldResult one = e.getIndexAttr(1);
  return importer.tensors.view(matrix, {{1, zero, one}, {0, zero, one}},
                               {matrix.shape[1], matrix.shape[0]});
}

Item SparseNest::tabulate(ArrayRef<Value> factors, ArrayRef<unsigned> loops) {
  SetVector<Value> needed(llvm::from_range, factors);
  for (size_t next = 0; next < needed.size(); ++next)
    if (Operation *source = needed[next].getDefiningOp();
        source && op->isProperAncestor(source))
      source->walk(
          [&](Operation *inner) { needed.insert_range(inner->getOperands()); });
  Val product;
  Item item = importer.tensors.generateOne(
      nest.getExtents(loops), [&](ArrayRef<Val> point) {
        Vals indices =
            nest.getIndices({.kept = SmallVector<unsigned>(loops)}, point);
        llvm::SaveAndRestore saved(importer.loopIndices, indices);
        for (auto [operand, argument] :
             llvm::zip_equal(op.getOpOperandsMatchingBBargs(),
                             op.getBlock()->getArguments()))
          if (needed.contains(argument))
            importer.bind(argument, nest.read(operand, indices));
        for (Operation &inner : *op.getBlock())
          if (llvm::any_of(inner.getResults(), [&](Value result) {
                return needed.contains(result);
              }))
            importer.import(&inner);
        for (Value factor : factors) {
          Val next = importer.getScalar(factor);
          next = isHalf(next.getType()) && factors.size() > 1
                     ? next.to(e.getF32Type())
                     : next;
          product = product.isNull() ? next : product * next;
        }
        return product;
      });
  // `maximum(S, 0)` is sparse only if it is seen to take a constant.
  if (importer.tensors.isFromHost(product))
    item.known = {product};
  return item;
}

Item SparseNest::evaluate(Value value) {
  if (auto found = matrices.find(value); found != matrices.end())
    return found->second;
  Item item;
  if (!sparse.contains(value)) {
    item = tabulate(value, {row, column});
  } else if (auto argument = dyn_cast<BlockArgument>(value)) {
    OpOperand *operand =
        op.getOpOperandsMatchingBBargs()[argument.getArgNumber()];
    item = importer.get(operand->get());
    item = getLoops(operand)[0] == row ? item : transpose(item);
  } else {
    Operation *source = value.getDefiningOp();
    item = applyToMatrices(importer, source,
                           llvm::map_to_vector<1>(source->getOperands(),
                                                  [&](Value operand) {
                                                    return evaluate(operand);
                                                  }),
                           nest.getExtents({row, column}));
  }
  return matrices[value] = item;
}

/// The type in which sums and products of `element`s are taken.
static Type getSumType(Type element) {
  Builder builder(element.getContext());
  if (isHalf(element))
    return builder.getF32Type();
  return element.isIndex() || element.getIntOrFloatBitWidth() >= 32
             ? getStoredType(element)
             : builder.getI32Type();
}

Item SparseNest::apply(Function function, const Item &a, const Item &b) {
  Type type = getSumType(a.element);
  return {array::apply(function, {array::convert(a.value, type),
                                  array::convert(b.value, type)}),
          type, a.shape};
}

Item SparseNest::sumEntries(const Item &matrix, const Item *factor,
                            ArrayRef<Val> shape) {
  Type type = getSumType(matrix.element);
  Val sum = e.make<array::ReduceEntriesOp>(
      array::getTensorType(getAsOpFoldResult(toValues(shape)), type),
      array::Reduction::Sum, array::convert(matrix.value, type),
      factor ? array::convert(factor->value, type).get() : Value());
  return {sum, type, Vals(shape)};
}

FailureOr<Item> SparseNest::emitSum(Value term, const Loops &kept) {
  bool hasThird = op.getNumLoops() == 3;
  unsigned third = 0 + 1 + 2 - row - column;
  SmallVector<Value> outer, inner;
  findFactors(term, outer);
  llvm::copy_if(outer, std::back_inserter(inner), [&](Value factor) {
    return hasThird && dependsOn(factor, third);
  });
  llvm::erase_if(
      outer, [&](Value factor) { return llvm::is_contained(inner, factor); });
  if (outer.empty() || hasThird == inner.empty() ||
      llvm::any_of(inner,
                   [&](Value factor) { return sparse.contains(factor); }))
    return failure();
  Item matrix = evaluate(outer.front());
  for (Value factor : llvm::drop_begin(outer))
    matrix = apply(Function::Multiply, matrix, evaluate(factor));
  if (!isSparse(matrix))
    return failure();
  if (!hasThird)
    return sumEntries(matrix, nullptr, nest.getExtents(kept));

  if (kept == Loops{row, column}) {
    Item terms = tabulate(inner, {row, column, third});
    terms = {array::convert(terms.value, getSumType(terms.element)),
             getSumType(terms.element), terms.shape};
    return apply(Function::Multiply, matrix,
                 importer.tensors.reduce(array::Reduction::Sum, terms, 2));
  }
  if (!std::ranges::is_permutation(kept, Loops{row, third}) ||
      llvm::any_of(inner, [&](Value factor) { return dependsOn(factor, row); }))
    return failure();
  Item factor = tabulate(inner, {column, third});
  Item product = sumEntries(matrix, &factor, nest.getExtents({row, third}));
  return kept[0] == row ? product : transpose(product);
}

FailureOr<Item> SparseNest::emitProduct(Value term, const Loops &kept) {
  SmallVector<Value> factors;
  findFactors(term, factors);
  if (factors.size() != 2 || kept.size() != 2 || op.getNumLoops() != 3)
    return failure();
  unsigned inner = 0 + 1 + 2 - kept[0] - kept[1];
  auto find = [&](const Loops &wanted) -> Value {
    for (auto [operand, argument] : llvm::zip_equal(
             op.getOpOperandsMatchingBBargs(), op.getBlock()->getArguments())) {
      if (!llvm::is_contained(factors, argument) ||
          !sparse.contains(argument) ||
          !std::ranges::is_permutation(getLoops(operand), wanted))
        continue;
      Item matrix = importer.get(operand->get());
      return array::convert(
          (getLoops(operand) == wanted ? matrix : transpose(matrix)).value,
          getSumType(matrix.element));
    }
    return {};
  };
  Value left = find({kept[0], inner});
  Value right = find({inner, kept[1]});
  if (!left || !right)
    return failure();
  return Item{e(array::multiply(e, array::Reduction::Sum, Function::Multiply,
                                left, right)),
              getElementTypeOrSelf(left), nest.getExtents(kept)};
}

FailureOr<Item> SparseNest::emit() {
  Loops kept = getLoops(out);
  Item start = importer.get(out->get());
  if (op.getNumDpsInits() != 1 || op.getNumLoops() > 3 ||
      kept.size() != start.shape.size())
    return failure();
  bool sharesLoops = succeeded(findMatrixLoops());
  analyze();
  for (Operation &inner : op.getBlock()->without_terminator())
    if (inner.getNumResults() == 0 ||
        (sparse.contains(inner.getResult(0)) &&
         (!isArithmetic(&inner) || inner.getNumResults() != 1)))
      return failure();

  Value next = op.getBlock()->getTerminator()->getOperand(0);
  Value accumulator = nest.combiners.getAccumulator(0);
  Operation *sum = next.getDefiningOp();
  bool accumulates = accumulator && accumulator.hasOneUse() &&
                     isa_and_present<arith::AddFOp, arith::AddIOp>(sum) &&
                     llvm::is_contained(sum->getOperands(), accumulator);
  FailureOr<Item> result = failure();
  if (sharesLoops && kept.size() == 2 && op.getNumLoops() == 2) {
    if (!accumulates)
      return evaluate(next);
    result =
        evaluate(sum->getOperand(sum->getOperand(0) == accumulator ? 1 : 0));
  } else if (accumulates && !start.element.isInteger(1)) {
    Value term = sum->getOperand(sum->getOperand(0) == accumulator ? 1 : 0);
    result = sharesLoops ? emitSum(term, kept) : emitProduct(term, kept);
  }
  if (failed(result))
    return failure();
  // An empty matrix to start from must not make the result dense.
  if (start.known.size() != 1 || array::getConstant(start.known.front()) != 0.0)
    result = apply(Function::Add, start, *result);
  return Item{array::convert(result->value, getStoredType(start.element)),
              start.element, start.shape};
}

void upstream::importSparseLoops(Importer &importer, Operation *structured) {
  auto op = cast<linalg::LinalgOp>(structured);
  if (llvm::none_of(importer.get(op->getOperands()), isSparse)) {
    importLinalgOp(importer, op);
    for (Value result : op->getResults())
      if (Item item = importer.get(result);
          item.known.size() != 1 ||
          array::getConstant(item.known.front()) != 0.0)
        bindMatrix(importer, result, item);
    return;
  }
  FailureOr<Item> result = SparseNest(importer, op).emit();
  if (succeeded(result))
    return bindMatrix(importer, op->getResult(0), *result);
  importer.tensors.fail("'" + op->getName().getStringRef() +
                        "' op has a sparse operand, so it must have one "
                        "result, and be elementwise, a sum of entries, a "
                        "matrix product or a sampled product; "
                        "sparse_tensor.convert makes an operand dense");
  importer.bind(op->getResults(), importer.get(op.getDpsInits()));
}
