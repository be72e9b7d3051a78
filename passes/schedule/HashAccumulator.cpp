//===- HashAccumulator.cpp - A row of few columns, in a hash table --------===//
//
// The table is at most half full, and probes in a line. Only the list of
// columns is sorted; each then finds its total again.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/RowTerms.h"

#include "passes/schedule/RowVariant.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

constexpr int64_t Vacant = -1;
/// 2^32 over the golden ratio, which spreads the runs and strides of a mesh.
constexpr int64_t Multiplier = -1640531527;

namespace {
class HashAccumulator final : public RowAccumulator {
public:
  HashAccumulator(Crew &crew, fuse::MultiplyRowOp op, int64_t capacity);

  Val compute(ProductRow &row) override;

private:
  /// The slot of `column`, which with `inserts` gets one if it has none.
  Val findSlot(Val column, bool inserts);

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  TermDealer dealer;
  EntrySink sink;
  /// `found` lists the `count[0]` columns as they come.
  SharedArray keys, totals, found, count;
  /// The slots in use for this row.
  Val size;
};
} // namespace

HashAccumulator::HashAccumulator(Crew &crew, fuse::MultiplyRowOp op,
                                 int64_t capacity)
    : crew(crew), e(crew.getEmitter()), op(op), dealer(crew, op),
      sink(crew, op), keys(e, 2 * capacity, e.getI32Type()),
      count(e, 1, e.getI32Type()) {
  if (needsValues(op))
    totals = SharedArray(e, 2 * capacity, dealer.getTotalType());
  if (!onlyCounts(op))
    found = SharedArray(e, capacity, e.getI32Type());
}

Val HashAccumulator::findSlot(Val column, bool inserts) {
  Val first =
      (column * Multiplier) >> (e.make<math::CountLeadingZerosOp>(size) + 1);
  auto claim = [&](Val slot) {
    Val old = crew.update(keys, slot, [&](Val key) {
      return select(equal(key, Vacant), column, key);
    });
    e.ifThen(equal(old, Vacant), [&] {
      Val place = crew.add(count, crew.number(0), crew.number(1));
      if (!onlyCounts(op))
        found.set(place, column);
    });
    return select(equal(old, Vacant), column, old);
  };
  return e.loop(
      first,
      [&](ArrayRef<Val> slot) -> Vals {
        return {notEqual(inserts ? claim(slot[0]) : keys[slot[0]], column),
                slot[0]};
      },
      [&](ArrayRef<Val> slot) { return Vals{(slot[0] + 1) & (size - 1)}; })[0];
}

Val HashAccumulator::compute(ProductRow &row) {
  size = 2 * roundUpToPowerOfTwo(row.get(op.getBound())).to(e.getI32Type());
  crew.forShare(size, [&](Val slot) {
    keys.set(slot, crew.number(Vacant));
    if (needsValues(op))
      totals.set(slot, dealer.encode(row.getIdentity()));
  });
  crew.onFirst([&] { count.set(crew.number(0), crew.number(0)); });
  crew.meet();
  dealer.forEach(row, std::nullopt, needsValues(op),
                 [&](Val column, Val value) {
                   Val slot = findSlot(column, /*inserts=*/true);
                   if (needsValues(op))
                     dealer.accumulate(row, totals, slot, value);
                 });
  Val columns = count[crew.number(0)];
  if (onlyCounts(op))
    return columns;
  if (sink.needsOrder())
    crew.sort(found, 1, columns);
  return sink.finish(
      row, sink.add(row, sink.start(row), columns, [&](Val index) {
        Val column = found[index];
        return std::pair(
            column,
            needsValues(op)
                ? dealer.decode(totals[findSlot(column, /*inserts=*/false)])
                : row.getIdentity());
      }));
}

std::unique_ptr<RowAccumulator>
ingot::makeHashAccumulator(Crew &crew, fuse::MultiplyRowOp op,
                           int64_t capacity) {
  return std::make_unique<HashAccumulator>(crew, op, capacity);
}
