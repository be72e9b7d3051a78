//===- HashAccumulator.cpp - A row of a product, in a hash table ----------===//
//
// The table is at most half full, and its probes take steps of 1, 2, 3 and so
// on, which reach every slot.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/RowVariant.h"
#include "passes/schedule/product/EntrySink.h"
#include "passes/schedule/product/TermDealer.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;

constexpr int64_t Vacant = -1;
/// 2^32 over the golden ratio, which spreads the runs and strides of a mesh.
constexpr int64_t Multiplier = -1640531527;

namespace {
class HashTable {
public:
  HashTable(Crew &crew, int64_t capacity)
      : crew(crew), e(crew.getEmitter()), capacity(capacity),
        keys(e, 2 * capacity, e.getI32Type()) {}

  /// For all the crew, which must then meet. Makes room for `count` columns.
  void clear(Val count);
  Val getSize() const { return size; }
  /// The column's slot, which it gets if it has none.
  Val insert(Val column);
  /// The column's slot, and whether it has one.
  std::pair<Val, Val> find(Val column);
  /// Visits this thread's share of the slots, and carries a count.
  Val sweep(Val count, function_ref<Val(Val count, Val key)> step);

private:
  /// The first slot at which `read` gives the column or none, and what it gave.
  Vals probe(Val column, function_ref<Val(Val slot)> read);

  Crew &crew;
  Emitter &e;
  int64_t capacity;
  SharedArray keys;
  Val size, shift;
};
} // namespace

void HashTable::clear(Val count) {
  // A small row can afford an emptier table, in which a warp's longest probe is
  // shorter.
  size =
      minimum(4 * roundUpToPowerOfTwo(count.to(e.getIndexType())), 2 * capacity)
          .to(e.getI32Type());
  shift = e.make<math::CountLeadingZerosOp>(size) + 1;
  keys.fill(crew, size, crew.number(Vacant));
}

Vals HashTable::probe(Val column, function_ref<Val(Val)> read) {
  return e.loop(
      {(column * Multiplier) >> shift, crew.number(1)},
      [&](ArrayRef<Val> now) -> Vals {
        Val key = read(now[0]);
        return {notEqual(key, column) & notEqual(key, Vacant), now[0], key,
                now[1]};
      },
      [&](ArrayRef<Val> now) {
        return Vals{(now[0] + now[2]) & (size - 1), now[2] + 1};
      });
}

Val HashTable::insert(Val column) {
  Val vacant = crew.number(Vacant);
  return probe(column, [&](Val slot) {
    return crew.update(keys, slot, [&](Val key) {
      return select(equal(key, vacant), column, key);
    });
  })[0];
}

std::pair<Val, Val> HashTable::find(Val column) {
  Vals found = probe(column, [&](Val slot) { return keys[slot]; });
  return {found[0], equal(found[1], column)};
}

Val HashTable::sweep(Val count, function_ref<Val(Val, Val)> step) {
  return e.forRange(crew.getMember(), size >> 2, crew.number(crew.getSize()),
                    count, [&](Val quad, ArrayRef<Val> now) {
                      Vals four =
                          llvm::map_to_vector(llvm::seq(4), [&](int which) {
                            return keys[4 * quad + which];
                          });
                      return Vals{llvm::accumulate(four, now[0], step)};
                    })[0];
}

//===----------------------------------------------------------------------===//
// A row whose columns are to be found
//===----------------------------------------------------------------------===//

namespace {
class HashAccumulator final : public RowAccumulator {
public:
  HashAccumulator(Crew &crew, fuse::MultiplyRowOp op, int64_t capacity)
      : crew(crew), e(crew.getEmitter()), op(op), capacity(capacity),
        dealer(crew, op), sink(crew, op), table(crew, capacity),
        totals(e, 2 * capacity, dealer.getTotalType()),
        found(e, capacity, e.getI32Type()) {}

  Val compute(ProductRow &row) override;

private:
  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  int64_t capacity;
  TermDealer dealer;
  EntrySink sink;
  HashTable table;
  /// `found` lists the columns. Only it is sorted; each then finds its total
  /// again.
  SharedArray totals, found;
};
} // namespace

Val HashAccumulator::compute(ProductRow &row) {
  table.clear(row.get(op.getBound()));
  if (needsValues(op))
    totals.fill(crew, table.getSize(), dealer.encode(row.getIdentity()));
  crew.meet();
  dealer.forEach(row, nullptr, needsValues(op), [&](Val column, Val value) {
    Val slot = table.insert(column);
    if (needsValues(op))
      dealer.accumulate(row, totals, slot, value);
  });
  auto tally = [](Val count, Val key) {
    return count + notEqual(key, Vacant).to(count.getType());
  };
  auto [columns, before] = crew.sumUp(table.sweep(crew.number(0), tally));
  if (onlyCounts(op))
    return columns;
  table.sweep(before, [&](Val place, Val key) {
    e.ifThen(notEqual(key, Vacant), [&] { found.set(place, key); });
    return tally(place, key);
  });
  crew.meet();
  if (Val sorts = sink.needsOrder(row); !matchPattern(sorts.get(), m_Zero()))
    e.ifThen(sorts, [&] { crew.sortKeys(found, columns, capacity); });
  return sink.finish(
      row, sink.add(row, sink.start(row), columns, [&](Val index) {
        Val column = found[index];
        return std::pair(column,
                         needsValues(op)
                             ? dealer.decode(totals[table.find(column).first])
                             : row.getIdentity());
      }));
}

std::unique_ptr<RowAccumulator>
ingot::makeHashAccumulator(Crew &crew, fuse::MultiplyRowOp op,
                           int64_t capacity) {
  return std::make_unique<HashAccumulator>(crew, op, capacity);
}

//===----------------------------------------------------------------------===//
// A row whose columns are given
//===----------------------------------------------------------------------===//

namespace {
class GivenAccumulator final : public RowAccumulator {
public:
  GivenAccumulator(Crew &crew, fuse::MultiplyRowOp op, int64_t capacity,
                   bool isSplit)
      : crew(crew), e(crew.getEmitter()), op(op), capacity(capacity),
        isSplit(isSplit), dealer(crew, op), track(crew), table(crew, capacity),
        totals(e, 2 * capacity, dealer.getTotalType()),
        hits(e, 2 * capacity, e.getI8Type()),
        slots(e, capacity, e.getI16Type()), stray(e, 1, e.getI32Type()) {}

  Val compute(ProductRow &row) override;

private:
  void computeRun(ProductRow &row, Val first, Val count,
                  const TermDealer::Window *window);

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  int64_t capacity;
  bool isSplit;
  TermDealer dealer;
  TermDealer::Track track;
  HashTable table;
  /// `slots` is by rank, and `stray` has the op's result.
  SharedArray totals, hits, slots, stray;
};
} // namespace

void GivenAccumulator::computeRun(ProductRow &row, Val first, Val count,
                                  const TermDealer::Window *window) {
  table.clear(count);
  totals.fill(crew, table.getSize(), dealer.encode(row.getIdentity()));
  hits.fill(crew, table.getSize(), e.integer(e.getI8Type(), 0));
  crew.meet();
  crew.forShare(count, [&](Val rank) {
    slots.set(rank,
              table.insert(row.getGiven(first + rank)).to(e.getI16Type()));
  });
  crew.meet();
  dealer.forEach(row, window, /*usesValues=*/true, [&](Val column, Val value) {
    auto [slot, isGiven] = table.find(column);
    e.ifThen(isGiven, [&] {
      hits.set(slot, e.integer(e.getI8Type(), 1));
      dealer.accumulate(row, totals, slot, value);
    });
    if (!op->use_empty())
      e.ifThen(!isGiven, [&] {
        crew.merge(arith::AtomicRMWKind::mins, stray, crew.number(0), column);
      });
  });
  crew.forShare(count, [&](Val rank) {
    Val slot = slots[rank].to(rank.getType());
    Val column = row.getGiven(first + rank);
    Val hasTerm = notEqual(hits[slot], 0);
    ProductRow::Visited visited =
        row.visit(column, dealer.decode(totals[slot]));
    row.take(column, select(hasTerm, visited.payload, 0), first + rank,
             hasTerm & visited.isKept);
  });
}

Val GivenAccumulator::compute(ProductRow &row) {
  Val count = row.get(op.getBound()).to(e.getI32Type());
  crew.onFirst([&] { stray.set(crew.number(0), crew.number(INT32_MAX)); });
  if (!isSplit) {
    computeRun(row, crew.number(0), count, nullptr);
    return stray[crew.number(0)];
  }
  track.rewind();
  // Even a row of no columns has a run, to look for others.
  e.forRange(crew.number(0), maximum(count, 1), crew.number(capacity),
             crew.number(0), [&](Val first, ArrayRef<Val> begin) {
               Val end = e.ifElse(
                   count - first > capacity,
                   [&] { return Vals{row.getGiven(first + capacity)}; },
                   [&] {
                     return Vals{row.get(op.getColumns()).to(count.getType())};
                   })[0];
               TermDealer::Window window{begin[0], end, track};
               computeRun(row, first, minimum(count - first, capacity),
                          &window);
               crew.meet();
               return Vals{end};
             });
  return stray[crew.number(0)];
}

std::unique_ptr<RowAccumulator>
ingot::makeGivenAccumulator(Crew &crew, fuse::MultiplyRowOp op,
                            int64_t capacity, bool isSplit) {
  return std::make_unique<GivenAccumulator>(crew, op, capacity, isSplit);
}

int64_t ingot::countGivenCapacity(fuse::MultiplyRowOp op, int32_t threads,
                                  int64_t bytes) {
  // A column has two slots of a key, a total and a flag, and the number of one.
  int64_t each =
      2 * (sizeof(int32_t) + getTotalBytes(op) + 1) + sizeof(int16_t);
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      (bytes - TermDealer::countBytes(threads, op)) / each));
}
