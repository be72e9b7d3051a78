//===- Buckets.cpp - A counting sort, for a CPU ---------------------------===//

#include "passes/sort/Buckets.h"

#include "dialects/host/HostOps.h"
#include "passes/support/Threads.h"
#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

/// A part's counters are passed over several times, which this many items for
/// each repay.
constexpr int64_t ItemsPerCounter = 2;

Buckets::Buckets(Val count, Val length, Val keyCount,
                 std::function<Val(Val)> getKey, Type position,
                 const Twine &about)
    : e(count.getEmitter()), count(count),
      rowCount(length.isNull() ? e.index(1)
                               : e.make<arith::DivUIOp>(count, length)),
      rowLength(length.isNull() ? count : length), getKey(std::move(getKey)),
      position(position), about(about.str()) {
  Val cores = e.make<host::CoresOp>(e.getIndexType(), e.index(0));
  Val worthy = rowLength / maximum(keyCount * ItemsPerCounter, CpuBlockPoints);
  parts = maximum(minimum(worthy, ceilDiv(cores, maximum(rowCount, 1))), 1);
  SmallVector<Value> shape = toValues({rowCount, parts, keyCount});
  Value zeros = generate(
      e, shape, [&](ArrayRef<Val>) { return Vals{e.integer(position, 0)}; })[0];
  Value counts = forEachPart(zeros, [&](Val begin, Val end, Advance advance) {
    e.forRange(begin, end, [&](Val item) { advance(item); });
  })[0];

  Value sums = ScanOp::create(e, counts.getType(), Reduction::Sum, counts, 1);
  auto getTotal = [&](Val row, Val key) {
    return e.load(sums, {row, parts - 1, key});
  };
  Value totals =
      generate(e, toValues({rowCount, keyCount}), [&](ArrayRef<Val> point) {
        return Vals{getTotal(point[0], point[1])};
      })[0];
  ends = ScanOp::create(e, totals.getType(), Reduction::Sum, totals, 1);
  starts = generate(e, shape, [&](ArrayRef<Val> point) {
    Val row = point[0];
    Val key = point[2];
    return Vals{(row * rowLength).to(position) + e.load(ends, {row, key}) -
                getTotal(row, key) + e.load(sums, point) -
                e.load(counts, point)};
  })[0];
}

ValueRange
Buckets::forEachPart(ValueRange updates,
                     function_ref<void(Val, Val, Advance)> body) const {
  Val share = ceilDiv(rowLength, parts);
  fuse::MapOp map = fuse::emitMap(
      e, toValues({rowCount, parts}), {}, updates, [&](ArrayRef<Val> point) {
        auto locate = [&](Val part) {
          return point[0] * rowLength + minimum(part * share, rowLength);
        };
        body(locate(point[1]), locate(point[1] + 1), [&](Val item) {
          return e.make<fuse::AdvanceOp>(
              position, e.integer(position, 1), updates.size() - 1,
              toValues({point[0], point[1], getKey(item)}));
        });
        return Vals();
      });
  map.setAbout(about);
  return map.getResults();
}

Val Buckets::countBelow(Val key) const {
  return e.ifElse(
      key > 0, [&] { return Vals{e.load(ends, {e.index(0), key - 1})}; },
      [&] { return Vals{e.integer(position, 0)}; })[0];
}

ValueRange Buckets::move(TypeRange elements,
                         function_ref<void(Val, Val, Put)> visit) const {
  auto updates = llvm::map_to_vector(
      elements, [&](Type element) { return emitVector(count, element); });
  updates.push_back(starts);
  return forEachPart(updates,
                     [&](Val begin, Val end, Advance advance) {
                       visit(begin, end, [&](Val item, ArrayRef<Val> values) {
                         storeEach(values, advance(item).to(e.getIndexType()));
                       });
                     })
      .drop_back();
}
