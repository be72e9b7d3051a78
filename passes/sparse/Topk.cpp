//===- Topk.cpp - The best entries of each row ----------------------------===//
//
// All entries are sorted by value and then by row, so the cost depends neither
// on the count nor on the lengths of the rows.
//
//===----------------------------------------------------------------------===//

#include "passes/sparse/Lowering.h"

#include "passes/sort/Sort.h"
#include "passes/support/Bits.h"
#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

/// The positions of a CSR matrix, by row, and in each row best first.
static Value rankEntries(Emitter &e, Value matrix, bool isForCpu) {
  StoredPattern pattern(e, matrix);
  Val count = pattern.getEntryCount();
  Value values = Parts::of(matrix).values;
  Value keys = tabulate(
      count, [&](Val at) { return getRankingKey(e.load(values, {at})); });
  keys = copyToMemory(e, keys, count.get());
  Value order =
      sortStably(count, keys, listIndices(count, pattern.getPositionType()),
                 e.index(getElementTypeOrSelf(keys).getIntOrFloatBitWidth()),
                 isForCpu, describeEntries(matrix) + ", to sort them by value")
          .order;
  Value lines = tabulate(
      count, [&](Val at) { return pattern.findLine(at).to(e.getI64Type()); });
  keys = tabulate(count, [&](Val at) {
    return e.load(lines, {e.load(order, {at}).to(e.getIndexType())});
  });
  return sortStably(count, keys, order, countIndexBits(pattern.getLineCount()),
                    isForCpu, describeEntries(matrix) + ", to sort them by row")
      .order;
}

Value ingot::lower(Emitter &e, TopkOp op, bool isForCpu) {
  Value matrix = store(e, op.getSource(), Format::Csr);
  Value order = rankEntries(e, matrix, isForCpu);
  StoredPattern pattern(e, matrix);
  Val count = pattern.getEntryCount();
  Value isKept = emitStores(
      count, count, e.getI1Type(), describeEntries(matrix), [&](Val at) {
        storeEach(at - pattern.getOffset(pattern.findLine(at)) <
                      e(op.getCount()),
                  e.load(order, {at}).to(e.getIndexType()));
      })[0];
  Value kept = KeepOp::create(
      e, op.getType().cloneWithEncoding(SparseAttr::get(e.getContext())),
      matrix, refill(e, matrix, isKept));
  return StoreOp::create(e, op.getType(), kept);
}

Value ingot::lower(Emitter &e, ArgtopkOp op, bool isForCpu) {
  Value matrix = store(e, op.getSource(), Format::Csr);
  Value order = rankEntries(e, matrix, isForCpu);
  StoredPattern pattern(e, matrix);
  return generate(
      e, {pattern.getLineCount().get(), op.getCount()},
      [&](ArrayRef<Val> point) {
        auto [begin, end] = pattern.findRange(point[0]);
        Val at = begin + point[1];
        return e.ifElse(
            at < end,
            [&] {
              Val position = e.load(order, {at}).to(e.getIndexType());
              return Vals{pattern.getMinor(position).to(e.getI64Type())};
            },
            [&] { return Vals{e.integer(e.getI64Type(), -1)}; });
      })[0];
}
