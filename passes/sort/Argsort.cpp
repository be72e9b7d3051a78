//===- Argsort.cpp - Sorting along an axis --------------------------------===//
//
// An element of a short row finds its place by counting the others that precede
// it, in one launch. A thread sorts its own arrays that way too. Long rows take
// the radix sort, all at once.
//
//===----------------------------------------------------------------------===//

#include "passes/sort/Argsort.h"

#include "dialects/array/Elements.h"
#include "dialects/array/Sizes.h"
#include "passes/sort/Sort.h"
#include "passes/support/Vectors.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

/// Counting through a row of this length costs about what the radix passes do.
constexpr int64_t LongestCountedRow = 256;

static Value sortByCounting(Emitter &e, ArgsortOp op, ValueRange sizes) {
  Type i64 = e.getI64Type();
  Value source = op.getSource();
  Value ranks = generate(e, sizes, [&](ArrayRef<Val> point) {
    Val own = getRankingKey(e.load(source, point));
    return e.forRange(e.index(0), e(sizes.back()), e.index(1),
                      e.integer(i64, 0), [&](Val at, ArrayRef<Val> count) {
                        Vals index(point);
                        index.back() = at;
                        Val key = getRankingKey(e.load(source, index));
                        Val precedes =
                            select(equal(key, own), at < point.back(),
                                   e.make<arith::CmpIOp>(
                                       arith::CmpIPredicate::ugt, key, own));
                        return Vals{count[0] + precedes.to(i64)};
                      });
  })[0];
  Vals indices = generate(e, sizes, [&](ArrayRef<Val> point) {
    return llvm::map_to_vector(point, [&](Val entry) { return entry.to(i64); });
  });
  Value positions = std::exchange(indices.back(), e(ranks));
  return e.make<ScatterOp>(positions.getType(), Merge::Replace, positions,
                           fuse::emitEmpty(e, sizes, positions.getType()),
                           toValues(indices));
}

static Value sortByDigits(Emitter &e, ArgsortOp op, ValueRange sizes,
                          bool isForCpu) {
  Vals extents = e.wrap(sizes);
  Val count = multiplyAll(e, extents);
  // A ranking key falls as its value rises.
  Value keys = tabulate(count, [&](Val at) {
    return getRankingKey(e.load(op.getSource(), delinearize(at, extents))) ^ -1;
  });
  Value columns = tabulate(count, [&](Val at) {
    return delinearize(at, extents).back().to(e.getI64Type());
  });
  // The keys of bytes differ only in their low bits.
  Type element = getElementTypeOrSelf(op.getSource());
  bool isByte = element.getIntOrFloatBitWidth() <= 8;
  Value order =
      sortStably(
          count, keys, columns,
          e.index(isByte ? 8
                         : getElementTypeOrSelf(keys).getIntOrFloatBitWidth()),
          isForCpu, "the elements of an array, to sort them",
          extents.size() == 1 ? Val() : extents.back())
          .order;
  return generate(e, sizes, [&](ArrayRef<Val> point) {
    return Vals{e.load(order, {linearize(e, point, extents)})};
  })[0];
}

/// Has the sort, and whatever then takes the elements in order, read an
/// expression from memory: either reads it many times, or all over.
static void storeSource(Emitter &e, ArgsortOp op, ValueRange sizes) {
  Value source = op.getSource();
  auto copy = fuse::emitMap(
      e, sizes, fuse::emitEmpty(e, sizes, source.getType()), {},
      [&](ArrayRef<Val> point) { return Vals{e.load(source, point)}; });
  copy.setStored(true);
  Value stored = e.make<SizedOp>(source.getType(), copy.getResult(0), sizes);
  for (Operation *user : op->getUsers())
    if (auto reader = user->getParentOfType<GenerateOp>();
        reader && reader->getBlock() == op->getBlock())
      source.replaceUsesWithIf(stored, [&](OpOperand &use) {
        return reader->isProperAncestor(use.getOwner());
      });
  op.getSourceMutable().set(stored);
}

void ingot::expandArgsort(ArgsortOp op, bool isForCpu) {
  Emitter e(op.getLoc(), op);
  SmallVector<Value> sizes = getSizes(e(op.getSource()));
  auto byCounting = [&] {
    return Vals{castTo(e(sortByCounting(e, op, sizes)), op.getType())};
  };
  auto byDigits = [&] {
    return Vals{castTo(e(sortByDigits(e, op, sizes, isForCpu)), op.getType())};
  };
  bool isInThread =
      op->getParentOfType<GenerateOp>() || op->getParentOfType<fuse::MapOp>();
  if (!isInThread && op.getSource().getDefiningOp())
    storeSource(e, op, sizes);
  std::optional<int64_t> length = getConstantIntValue(sizes.back());
  Vals order;
  if (isInThread || (length && *length <= LongestCountedRow))
    order = byCounting();
  else if (length)
    order = byDigits();
  else
    order =
        e.ifElse(e(sizes.back()) <= LongestCountedRow, byCounting, byDigits);
  op.replaceAllUsesWith(e.make<SizedOp>(op.getType(), order[0], sizes).get());
  op.erase();
}
