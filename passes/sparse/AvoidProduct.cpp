//===- AvoidProduct.cpp - Sums that need no product of sparse matrices ----===//

#include "passes/sparse/Product.h"

#include "passes/sparse/ProductForms.h"
#include "passes/support/Vectors.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

namespace {
/// `left @ right`, or part of it.
struct Factors {
  enum Part : uint8_t { All, Diagonal, OffDiagonal };

  Value left, right;
  Part part = All;
};
} // namespace

/// What `condition` keeps, if it only compares its column less its row with 0.
static std::optional<Factors::Part> findPart(Value condition) {
  auto generate = condition.getDefiningOp<GenerateOp>();
  if (!generate || generate.getNumResults() != 1)
    return std::nullopt;
  Block &body = generate.getBody().front();
  auto test =
      body.getTerminator()->getOperand(0).getDefiningOp<arith::CmpIOp>();
  auto gap = m_Op<arith::IndexCastOp>(
      m_Op<arith::SubIOp>(matchers::m_Val(body.getArgument(1)),
                          matchers::m_Val(body.getArgument(0))));
  if (!test || !test.getLhs().getType().isInteger(64) ||
      !matchPattern(test.getLhs(), gap) ||
      !matchPattern(test.getRhs(), m_Zero()))
    return std::nullopt;
  if (test.getPredicate() == arith::CmpIPredicate::eq)
    return Factors::Diagonal;
  return test.getPredicate() == arith::CmpIPredicate::ne
             ? std::optional(Factors::OffDiagonal)
             : std::nullopt;
}

static std::optional<Factors> findFactors(Emitter &e, Value sparse) {
  if (auto product = sparse.getDefiningOp<ProductOp>()) {
    if (product.getKind() != Reduction::Sum ||
        product.getTimes() != Function::Multiply)
      return std::nullopt;
    return Factors{product.getLeft(), product.getRight()};
  }
  Operation *op = sparse.getDefiningOp();
  if (!isa_and_present<ViewOp, KeepOp>(op))
    return std::nullopt;
  std::optional<Factors> inner = findFactors(e, op->getOperand(0));
  if (!inner)
    return std::nullopt;
  if (isa<ViewOp>(op))
    return Factors{transpose(e, inner->right), transpose(e, inner->left),
                   inner->part};
  std::optional<Factors::Part> part = findPart(op->getOperand(1));
  if (!part || inner->part != Factors::All)
    return std::nullopt;
  return Factors{inner->left, inner->right, *part};
}

/// `matrix @ factor`, or without a factor the sums of its rows.
static Value multiply(Emitter &e, Value matrix, Value factor) {
  SmallVector<Value> shape{e.make<tensor::DimOp>(matrix, 0)};
  if (factor && cast<ShapedType>(factor.getType()).getRank() == 2)
    shape.push_back(e.make<tensor::DimOp>(factor, 1));
  // With many columns, a sort costs less than the atomics of a scatter.
  if (shape.size() == 2 && getNaturalFormat(matrix) == Format::Csc)
    matrix = store(e, matrix, Format::Csr);
  return ReduceEntriesOp::create(
      e, getTensorType(getAsOpFoldResult(shape), getElementTypeOrSelf(matrix)),
      Reduction::Sum, matrix, factor);
}

static Value countRowEntries(Emitter &e, Value matrix) {
  auto type =
      RankedTensorType::get(cast<ShapedType>(matrix.getType()).getShape(),
                            e.getI64Type(), SparseAttr::get(e.getContext()));
  return multiply(e, PatternOp::create(e, type, matrix), {});
}

/// The left matrix, less the entries that meet an empty row. They are in no
/// term of the product, so an infinity among them must not meet a sum of 0.
static Value dropUnlinked(Emitter &e, const Factors &factors) {
  auto type = cast<RankedTensorType>(factors.left.getType());
  if (!isa<FloatType>(type.getElementType()))
    return factors.left;
  Value counts = countRowEntries(e, factors.right);
  SmallVector<Value> shape{e.make<tensor::DimOp>(factors.left, 0),
                           e.make<tensor::DimOp>(factors.left, 1)};
  Val isLinked = generate(e, shape, [&](ArrayRef<Val> point) {
    return Vals{e.load(counts, {point[1]}) > 0};
  })[0];
  return KeepOp::create(e,
                        type.cloneWithEncoding(SparseAttr::get(e.getContext())),
                        factors.left, isLinked.get());
}

/// A product that a sum must not absorb, since it is to cancel a rounded one.
static Val multiplyAndRound(Val a, Val b) {
  return a.isFloat() ? a.getEmitter().make<arith::MulFOp>(a, b) : a * b;
}

/// The diagonal of the product, or the rest, times `factor`. Row `i` of the
/// whole is the sum over `k` of `left[i, k] * (right @ factor)[k]`, and its own
/// share of that last is `right[k, i] * factor[i]`. Subtracting inside the sum
/// leaves exactly 0 of a row that has no other share.
static Value multiplyPart(Emitter &e, const Factors &factors, Value factor) {
  Value left = store(e, factors.left, Format::Csr);
  Slots slots(e, getPattern(left));
  Val columns = e.make<tensor::DimOp>(factors.right, 1);
  Val zero = e.integer(getElementTypeOrSelf(left), 0);
  Vals own = generate(e, slots.getCount().get(), [&](ArrayRef<Val> point) {
    Slots::Entry entry = slots.getEntry(point[0]);
    return e.ifElse(
        entry.row < columns,
        [&] {
          auto [value, isPresent] =
              ElementReader::atEntry(entry.column, entry.row)
                  .read(factors.right);
          return Vals{value, isPresent};
        },
        [&] { return Vals{zero, e.boolean(false)}; });
  });
  Value whole = factors.part == Factors::Diagonal
                    ? Value()
                    : multiply(e, factors.right, factor);

  Value weights = Parts::of(left).values;
  if (whole && zero.isFloat()) {
    // As in `dropUnlinked`, but a row's own entry does not count.
    Value counts = countRowEntries(e, factors.right);
    weights = tabulate(slots.getCount(), [&](Val slot) {
      Val count = e.load(counts, {slots.getEntry(slot).column});
      return select(count > select(e.load(own[1], {slot}),
                                   e.integer(count.getType(), 1), 0),
                    e.load(weights, {slot}), zero);
    });
  }

  SmallVector<Value> shape{slots.getLineCount()};
  if (factor && cast<ShapedType>(factor.getType()).getRank() == 2)
    shape.push_back(e.make<tensor::DimOp>(factor, 1));
  return generate(e, shape, [&](ArrayRef<Val> point) {
    auto readRow = [&](Value dense, Val row) {
      Vals index(point);
      index.front() = row;
      return e.load(dense, index);
    };
    auto emitTerm = [&](Val slot) {
      Slots::Entry entry = slots.getEntry(slot, point[0]);
      Val share = e.load(own[0], {slot});
      Val isOwn = e.load(own[1], {slot});
      if (factor)
        share = e.ifElse(
            isOwn,
            [&] {
              return Vals{multiplyAndRound(share, readRow(factor, point[0]))};
            },
            [&] { return Vals{zero}; })[0];
      Val weight = e.load(weights, {slot});
      return whole ? weight * (readRow(whole, entry.column) - share)
                   : select(isOwn, weight * share, zero);
    };
    return Vals{fuse::emitReduceLine(
        e, point[0], slots.getCount(),
        [&](Val line) { return slots.getOffset(line); }, zero, emitTerm,
        [](Val a, Val b) { return a + b; })};
  })[0];
}

Value ingot::avoidProduct(Emitter &e, ReduceEntriesOp op, StringRef &name) {
  std::optional<Factors> factors = op.getKind() == Reduction::Sum
                                       ? findFactors(e, op.getSource())
                                       : std::nullopt;
  if (!factors)
    return {};
  Value factor = op.getFactor();
  Value rows;
  if (factors->part == Factors::All) {
    name = factor ? "(A @ B) @ X as A @ (B @ X)"
                  : "sum(A @ B) from the sums of the rows of B";
    rows = multiply(e, dropUnlinked(e, *factors),
                    multiply(e, factors->right, factor));
  } else {
    name = factors->part == Factors::Diagonal
               ? "diag(A @ B) from each row of A and that column of B"
               : "offdiag(A @ B) @ X as A @ (B @ X), less each row's own terms";
    rows = multiplyPart(e, *factors, factor);
  }
  if (op.getType().getRank() != 0)
    return rows;
  return e.make<ReduceOp>(Reduction::Sum, rows, ArrayRef<int64_t>{0});
}
