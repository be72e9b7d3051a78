//===- Scatters.cpp - The maps that do a scatter --------------------------===//
//
// Integer sums and maxima do not depend on the order of their terms, so the
// other scatters are ordered by way of those. To replace, each element first
// finds the last position that names it. To add floats, it first finds the
// largest exponent among its terms, and then adds them in fixed point.
//
//===----------------------------------------------------------------------===//

#include "passes/fusion/Scatters.h"

#include "dialects/array/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;
using array::Merge;

constexpr int64_t FractionBits = 52;
constexpr int64_t ExponentBias = 1023;

namespace {

class Scatterer {
public:
  Scatterer(Emitter &e, array::ScatterOp op, ValueRange valueSizes,
            ValueRange destSizes)
      : e(e), op(op), valueSizes(valueSizes), destSizes(destSizes),
        i64(e.getI64Type()), f64(e.getF64Type()) {}

  Value emitPlain();
  Value emitOrderedReplace();
  Value emitOrderedAdd();

private:
  /// One of the values, and the element that it goes to.
  struct Term {
    Val value, position;
    /// If it is left out, `index` is still in range.
    Val isKept;
    Vals index;
  };

  ValueRange forEachTerm(ValueRange updates,
                         function_ref<void(const Term &)> body);
  void merge(Merge how, Val value, unsigned update, const Term &term) {
    fuse::ScatterOp::create(e, how, value.get(), update, toValues(term.index));
  }
  /// A tensor of the destination's shape.
  Value tabulate(Type element, function_ref<Val(ArrayRef<Val>)> body);
  Value fill(int64_t number) {
    return tabulate(i64, [&](ArrayRef<Val>) { return e.integer(i64, number); });
  }
  Val getPowerOfTwo(Val exponent) {
    return ((exponent + ExponentBias) << FractionBits).bitcast(f64);
  }

  Emitter &e;
  array::ScatterOp op;
  ValueRange valueSizes, destSizes;
  Type i64, f64;
};

} // namespace

ValueRange Scatterer::forEachTerm(ValueRange updates,
                                  function_ref<void(const Term &)> body) {
  return fuse::emitMap(
             e, valueSizes, {}, updates,
             [&](ArrayRef<Val> point) {
               Term term{e.load(op.getValues(), point), e.integer(i64, 0),
                         e.boolean(true)};
               for (auto [entry, size] : llvm::zip_equal(point, valueSizes))
                 term.position =
                     term.position * e(size).to(i64) + entry.to(i64);
               for (Value indices : op.getIndices()) {
                 Val entry = e.load(indices, point);
                 term.isKept = (entry >= 0) & term.isKept;
                 term.index.push_back(maximum(entry, 0).to(e.getIndexType()));
               }
               body(term);
               return Vals();
             })
      .getResults();
}

Value Scatterer::tabulate(Type element, function_ref<Val(ArrayRef<Val>)> body) {
  Value empty = fuse::emitEmpty(e, destSizes, op.getType().clone(element));
  return fuse::emitMap(e, destSizes, empty, {},
                       [&](ArrayRef<Val> point) { return Vals{body(point)}; })
      .getResult(0);
}

Value Scatterer::emitPlain() {
  return forEachTerm(op.getDest(), [&](const Term &term) {
    // Adding -0 changes nothing, and needs no branch.
    if (op.getMerge() == Merge::Add)
      merge(
          Merge::Add,
          select(term.isKept, term.value, -e.integer(term.value.getType(), 0)),
          0, term);
    else
      e.ifThen(term.isKept, [&] { merge(op.getMerge(), term.value, 0, term); });
  })[0];
}

Value Scatterer::emitOrderedReplace() {
  Value last = forEachTerm(fill(-1), [&](const Term &term) {
    merge(Merge::Max, select(term.isKept, term.position, -1), 0, term);
  })[0];
  return forEachTerm(op.getDest(), [&](const Term &term) {
    e.ifThen(equal(e.load(last, term.index), term.position),
             [&] { merge(Merge::Replace, term.value, 0, term); });
  })[0];
}

Value Scatterer::emitOrderedAdd() {
  Type element = op.getType().getElementType();
  auto getFinite = [&](const Term &term) {
    return select(term.isKept &
                      array::apply(array::Function::Isfinite, {term.value}),
                  term.value.to(f64), 0);
  };
  // Both 2^peak and 2^-peak must be normal numbers.
  ValueRange first = forEachTerm(
      {fill(1 - ExponentBias), op.getDest()}, [&](const Term &term) {
        Val exponent =
            (abs(getFinite(term)).bitcast(i64) >> FractionBits) - ExponentBias;
        merge(Merge::Max, minimum(exponent, ExponentBias - 1), 0, term);
        // Infinities and NaNs add up to the same in any order.
        e.ifThen(term.isKept & notEqual(getFinite(term), term.value.to(f64)),
                 [&] { merge(Merge::Add, term.value, 1, term); });
      });
  Value peaks = first[0];

  // A term is less than 4 * 2^peak, and no sum of them all may overflow.
  Val count = multiplyAll(e, e.wrap(valueSizes)).to(i64);
  Val digit = getPowerOfTwo(e.make<math::CountLeadingZerosOp>(count) - 4);
  SmallVector<Value> zeros{fill(0)};
  if (element.isF64())
    zeros.push_back(fill(0));
  ValueRange sums = forEachTerm(zeros, [&](const Term &term) {
    Val rest = getFinite(term) * getPowerOfTwo(-e.load(peaks, term.index));
    for (unsigned place = 0; place < zeros.size(); ++place) {
      Val whole = array::apply(array::Function::Rint, {rest * digit});
      merge(Merge::Add, whole.to(i64), place, term);
      rest = rest * digit - whole;
    }
  });
  return tabulate(element, [&](ArrayRef<Val> point) {
    Val total = e.real(f64, 0);
    for (Value sum : llvm::reverse(sums))
      total = (e.load(sum, point).to(f64) + total) / digit;
    Val old = e.load(first[1], point);
    return select(equal(total, 0), old,
                  (total * getPowerOfTwo(e.load(peaks, point)) + old.to(f64))
                      .to(element));
  });
}

Value ingot::emitScatter(Emitter &e, array::ScatterOp op, ValueRange valueSizes,
                         ValueRange destSizes, bool isOrdered) {
  Scatterer scatterer(e, op, valueSizes, destSizes);
  if (isOrdered && op.getMerge() == Merge::Replace)
    return scatterer.emitOrderedReplace();
  if (isOrdered && !op.getType().getElementType().isInteger())
    return scatterer.emitOrderedAdd();
  return scatterer.emitPlain();
}
