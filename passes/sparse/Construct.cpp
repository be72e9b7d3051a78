//===- Construct.cpp - A sparse matrix from triplets, or from rows --------===//

#include "passes/sparse/Lowering.h"

#include "dialects/array/Functions.h"
#include "dialects/host/HostOps.h"
#include "passes/sort/Sort.h"
#include "passes/support/Bits.h"
#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

Value ingot::lower(Emitter &e, CollectOp op, bool isForCpu) {
  Val count = e.make<tensor::DimOp>(op.getValues(), 0);
  StoredAttr storage = getStorage(op.getType());
  Vals sizes = e.wrap({op.getRowCount(), op.getColumnCount()});
  host::RequireOp::create(
      e, (equal(count, 0) | ((sizes[0] > 0) & (sizes[1] > 0))).get(),
      "a matrix of {} x {} has no room for a triplet", toValues(sizes));
  // The call goes on after a fault, so a bad index must still be safe.
  auto clamp = [&](Value indices, Val size, IntegerType type, StringRef axis) {
    requireFits(size, type, axis);
    Value safe = tabulate(count, [&](Val at) {
      return minimum(maximum(readIndex(indices, at), 0), size - 1).to(type);
    });
    return copyToMemory(e, safe, count.get());
  };
  Value givenRows =
      clamp(op.getRows(), sizes[0], storage.getMajorType(), "rows");
  Value givenColumns =
      clamp(op.getColumns(), sizes[1], storage.getMinorType(), "columns");
  auto permute = [&](Value array, Value order) {
    return tabulate(
        count, [&](Val at) { return e.load(array, {readIndex(order, at)}); });
  };
  Sorted sorted =
      sortStably(count, givenColumns, listIndices(count, e.getI64Type()),
                 countIndexBits(e(op.getColumnCount())), isForCpu,
                 "the triplets, to sort them by column");
  sorted = sortStably(count, permute(givenRows, sorted.order), sorted.order,
                      countIndexBits(e(op.getRowCount())), isForCpu,
                      "the triplets, to sort them by row");
  Value rows = sorted.keys;
  Value columns = permute(givenColumns, sorted.order);

  RankedSet firsts = RankedSet::collect(count, [&](Val at) {
    auto differs = [&](Value array) {
      return notEqual(e.load(array, {at}), e.load(array, {maximum(at - 1, 0)}));
    };
    return e.ifElse(
        at < count,
        [&] { return Vals{equal(at, 0) | differs(rows) | differs(columns)}; },
        [&] { return Vals{e.boolean(false)}; })[0];
  });
  Parts parts{op.getRowCount(), op.getColumnCount(), firsts.countAll()};
  Val entries = e(parts.entries);
  Value offsets =
      emitStores(count + 1, entries + 1, e.getI64Type(),
                 "the triplets, to find their repeats", [&](Val at) {
                   e.ifThen(firsts.contains(at) | equal(at, count), [&] {
                     storeEach(at.to(e.getI64Type()), firsts.countBelow(at));
                   });
                 })[0];

  auto takeFirsts = [&](Value array, Type type) {
    return tabulate(entries, [&](Val entry) {
      return e.load(array, {readIndex(offsets, entry)}).to(type);
    });
  };
  parts.major = takeFirsts(rows, storage.getMajorType());
  parts.minor = takeFirsts(columns, storage.getMinorType());
  // An entry's repeats are a line, of any length. Adding -0 changes nothing.
  Val zero = e.real(e.getF64Type(), -0.0);
  Val identity = convert(zero, op.getType().getElementType());
  parts.values = tabulate(entries, [&](Val entry) {
    return fuse::emitReduceLine(
        e, entry, count, [&](Val line) { return readIndex(offsets, line); },
        identity,
        [&](Val at) {
          return e.load(op.getValues(), {readIndex(sorted.order, at)});
        },
        [](Val a, Val b) { return apply(Function::Add, {a, b}); });
  });
  return parts.assemble(e, op.getType());
}

Value ingot::lower(Emitter &e, TakeRowsOp op) {
  Value matrix = store(e, op.getSource(), Format::Csr);
  Parts source = Parts::of(matrix);
  Val count = e.make<tensor::DimOp>(op.getRows(), 0);
  auto getStart = [&](Val row) {
    // A row that is out of range is empty: the call goes on after a fault.
    return readIndex(source.major, minimum(maximum(row, 0), e(source.rows)));
  };
  Value offsets = listOffsets(count, [&](Val line) {
    Val row = readIndex(op.getRows(), line);
    return getStart(row + 1) - getStart(row);
  });

  StoredAttr storage = getStorage(op.getType());
  Val entries = readIndex(offsets, count);
  Vals arrays = generate(e, entries.get(), [&](ArrayRef<Val> point) {
    auto getOffset = [&](Val line) { return readIndex(offsets, line); };
    Val line = fuse::emitLocate(e, point[0], count, getOffset);
    Val place =
        getStart(readIndex(op.getRows(), line)) + point[0] - getOffset(line);
    return Vals{e.load(source.minor, {place}).to(storage.getMinorType()),
                e.load(source.values, {place})};
  });
  Value major = tabulate(count + 1, [&](Val line) {
    return e.load(offsets, {line}).to(storage.getMajorType());
  });
  return Parts{count, source.columns, entries, major, arrays[0], arrays[1]}
      .assemble(e, op.getType());
}
