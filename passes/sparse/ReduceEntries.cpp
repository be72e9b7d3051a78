//===- ReduceEntries.cpp - Reductions and products of a sparse matrix -----===//
//
// Each pattern that covers the expression is swept once, less the entries that
// an earlier one has. If its lines are the rows, each is a `fuse.reduce_line`.
// If they are the columns, its entries are scattered.
//
//===----------------------------------------------------------------------===//

#include "passes/sparse/Lowering.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"
#include "passes/sparse/SparseElements.h"
#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

namespace {
/// The part of the reduction that one pattern covers.
class Part {
public:
  /// That pattern is the last of `patterns`. `shape` is the result's.
  Part(Emitter &e, ReduceEntriesOp op, ArrayRef<PatternRef> patterns,
       ArrayRef<Value> shape)
      : e(e), op(op), kind(op.getKind()),
        element(op.getType().getElementType()), patterns(patterns),
        shape(shape) {}

  Val emit(Flips &flips, bool isForCpu) {
    if (shape.empty())
      return emitWhole(Slots(e, patterns.back()));
    // No device multiplies atomically.
    if (patterns.back().isByRows() || kind == Reduction::Prod)
      return emitAlongLines(Slots(e, {patterns.back()}, /*isByRows=*/true,
                                  /*needsOffsets=*/true, flips));
    return emitScatter(Slots(e, patterns.back()), isForCpu);
  }

private:
  Val getIdentity() { return getIdentities(e, kind, element)[0]; }
  /// What `entry` gives the result at `point`, whose first index does not
  /// count.
  Val emitTerm(const Slots &slots, const Slots::Entry &entry,
               ArrayRef<Val> point);

  Val emitWhole(const Slots &slots);
  Val emitAlongLines(const Slots &slots);
  Val emitScatter(const Slots &slots, bool isForCpu);

  Emitter &e;
  ReduceEntriesOp op;
  Reduction kind;
  Type element;
  ArrayRef<PatternRef> patterns;
  ArrayRef<Value> shape;
};
} // namespace

static Vals withFirst(Val first, ArrayRef<Val> point) {
  Vals index(point);
  index.front() = first;
  return index;
}

Val Part::emitTerm(const Slots &slots, const Slots::Entry &entry,
                   ArrayRef<Val> point) {
  ElementReader reader(slots, entry);
  auto [value, counts] = reader.read(op.getSource());
  counts = counts & !reader.isInAny(patterns.drop_back());
  if (op.getFactor())
    value = value * e.load(op.getFactor(), withFirst(entry.column, point));
  return select(counts, value, getIdentity());
}

Val Part::emitWhole(const Slots &slots) {
  Value terms = tabulate(slots.getCount(), [&](Val slot) {
    return emitTerm(slots, slots.getEntry(slot), {});
  });
  return e.make<ReduceOp>(kind, terms, ArrayRef<int64_t>{0});
}

Val Part::emitAlongLines(const Slots &slots) {
  Val identity = getIdentity();
  return generate(e, shape, [&](ArrayRef<Val> point) {
    return Vals{fuse::emitReduceLine(
        e, point[0], slots.getCount(),
        [&](Val line) { return slots.getOffset(line); }, identity,
        [&](Val slot) {
          return emitTerm(slots, slots.getEntry(slot, point[0]), point);
        },
        [&](Val a, Val b) { return combine(kind, {a}, {b})[0]; })};
  })[0];
}

/// Between a float's bits and an integer that has the same order, either way.
static Val reorderNegatives(Val bits) {
  return select(bits < 0,
                bits ^ llvm::maxIntN(bits.getType().getIntOrFloatBitWidth()),
                bits);
}

/// Devices have an atomic maximum of integers only. This is the integer that
/// wins where `value` does, which a NaN always does.
static Val toKey(Reduction kind, Val value) {
  unsigned width = value.getType().getIntOrFloatBitWidth();
  Val key = value.isFloat() ? reorderNegatives(value.bitcast(
                                  value.getEmitter().getIntegerType(width)))
                            : value;
  key = kind == Reduction::Min ? key ^ -1 : key;
  return select(equal(value, value), key, llvm::maxIntN(width));
}

static Val fromKey(Reduction kind, Val key, Type element) {
  key = kind == Reduction::Min ? key ^ -1 : key;
  return element.isInteger() ? key : reorderNegatives(key).bitcast(element);
}

/// A scatter leaves out negative indices. Testing for those is half of a CPU's
/// work. On a GPU so wide a mask would rule out the variant with 32-bit
/// indices.
static Val markUnsigned(Val index) { return index & int64_t{INT64_MAX}; }

Val Part::emitScatter(const Slots &slots, bool isForCpu) {
  bool isSum = kind == Reduction::Sum;
  auto encode = [&](Val value) { return isSum ? value : toKey(kind, value); };
  // Stored if each entry has many terms, and otherwise fused.
  Value columns = tabulate(slots.getCount(), [&](Val slot) {
    return slots.getEntry(slot).column.to(e.getI64Type());
  });
  Vals terms = generate(
      e, toValues(withFirst(slots.getCount(), e.wrap(shape))),
      [&](ArrayRef<Val> point) {
        Slots::Entry entry = slots.getEntry(
            point[0], e.load(columns, {point[0]}).to(e.getIndexType()));
        Vals all{encode(emitTerm(slots, entry, point))};
        for (Val index :
             withFirst(isForCpu ? markUnsigned(entry.row) : entry.row, point))
          all.push_back(index.to(e.getI64Type()));
        return all;
      });
  Val start = generate(
      e, shape, [&](ArrayRef<Val>) { return Vals{encode(getIdentity())}; })[0];
  Val merged = e.make<ScatterOp>(start.getType(),
                                 isSum ? Merge::Add : Merge::Max, terms[0],
                                 start, toValues(ArrayRef(terms).drop_front()));
  if (isSum)
    return merged;
  return generate(e, shape, [&](ArrayRef<Val> point) {
    return Vals{fromKey(kind, e.load(merged, point), element)};
  })[0];
}

Value ingot::lower(Emitter &e, ReduceEntriesOp op, Flips &flips,
                   bool isForCpu) {
  SmallVector<Value> shape;
  for (int64_t axis : llvm::seq(op.getType().getRank()))
    shape.push_back(e.make<tensor::DimOp>(
        axis == 0 ? op.getSource() : op.getFactor(), axis));
  Patterns cover = findSupport(op.getSource()).cover;
  Val result;
  for (size_t count = 1; count <= cover.size(); ++count) {
    Val part = Part(e, op, ArrayRef(cover).take_front(count), shape)
                   .emit(flips, isForCpu);
    result =
        result.isNull() ? part : combine(op.getKind(), {result}, {part})[0];
  }
  return result;
}
