//===- EntrySink.cpp - Using the totals of a product's row ----------------===//

#include "passes/schedule/product/EntrySink.h"

using namespace mlir;
using namespace ingot;
using fuse::MultiplyRowOp;
using fuse::RowUse;

constexpr int64_t MostCandidates = 2 * MultiplyRowOp::MostBest;

static Type getPayloadType(MultiplyRowOp op) {
  return op.getTake().getArgument(1).getType();
}

EntrySink::EntrySink(Crew &crew, MultiplyRowOp op)
    : crew(crew), e(crew.getEmitter()), op(op) {
  if (op.getUse() != RowUse::Best)
    return;
  Type held = getHeldType(getPayloadType(op));
  for (Type element : {held, Type(e.getI32Type()), held})
    candidates.emplace_back(e, MostCandidates, element);
  asked = SharedArray(e, 1, e.getI32Type());
}

int64_t EntrySink::countBytes() const {
  int64_t bits = 0;
  for (const SharedArray &array : candidates)
    bits += getElementTypeOrSelf(array.get()).getIntOrFloatBitWidth();
  return MostCandidates * bits / 8;
}

Val EntrySink::needsOrder(ProductRow &row) const {
  MultiplyRowOp own = op;
  if (own.getUse() == RowUse::Best)
    return takesAll(row);
  return e.boolean(own.getUse() == RowUse::InOrder ||
                   (own.getUse() == RowUse::Reduce && own.getRepeatable()));
}

Val EntrySink::takesAll(ProductRow &row) const {
  return row.get(MultiplyRowOp(op).getCount()) > MultiplyRowOp::MostBest;
}

// The state is the result so far. For the best entries, that is how many are
// held, and the key and the column that a new one must precede follow.
Vals EntrySink::getFirstState(ProductRow &row) const {
  Vals state = row.getMonoid().identities;
  if (!candidates.empty()) {
    Type key = getElementTypeOrSelf(candidates[0].get());
    state.append({e.integer(key, llvm::maxIntN(key.getIntOrFloatBitWidth())),
                  crew.number(INT32_MAX)});
  }
  return state;
}

Vals EntrySink::start(ProductRow &row) {
  if (op.getUse() == RowUse::Best) {
    crew.onFirst([&] { asked.set(crew.number(0), crew.number(0)); });
    crew.meet();
  }
  return getFirstState(row);
}

Val EntrySink::takeKept(ProductRow &row, Val rank, Val count, Read read) {
  return e.forRange(crew.number(0), count, crew.number(crew.getSize()), rank,
                    [&](Val first, ArrayRef<Val> now) {
                      // The last entry stands in for those past it.
                      Val index = first + crew.getMember();
                      auto [column, total] = read(minimum(index, count - 1));
                      ProductRow::Visited visited = row.visit(column, total);
                      Val isKept = visited.isKept & (index < count);
                      auto [added, before] =
                          crew.sumUp(isKept.to(count.getType()));
                      e.ifThen(isKept, [&] {
                        row.take(column, visited.payload, now[0] + before);
                      });
                      return Vals{now[0] + added};
                    })[0];
}

Vals EntrySink::prune(ProductRow &row, Val held) {
  crew.sort(candidates, 2, held);
  Val wanted = row.get(op.getCount()).to(held.getType());
  Vals state = getFirstState(row);
  Val last = maximum(wanted - 1, 0);
  state[0] = held;
  state = selectEach((held >= wanted) & (held > 0),
                     {wanted, candidates[0][last], candidates[1][last]}, state);
  crew.onFirst([&] { asked.set(crew.number(0), state[0]); });
  crew.meet();
  return state;
}

Vals EntrySink::offer(ProductRow &row, ArrayRef<Val> state, Val count,
                      Read read) {
  // Each thread goes on until it finds no place. It comes back to that entry
  // once the worst candidates have gone.
  auto sweep = [&](Val first, ArrayRef<Val> bar) {
    return e.whileLoop(
        {first, e.boolean(true)},
        [&](ArrayRef<Val> now) { return (now[0] < count) & now[1]; },
        [&](ArrayRef<Val> now) -> Vals {
          auto [column, total] = read(now[0]);
          ProductRow::Visited visited = row.visit(column, total);
          Val isDone = e.ifElse(
              visited.isKept & precedes({visited.key, column}, bar),
              [&] {
                Val place = crew.add(asked, crew.number(0), crew.number(1));
                e.ifThen(place < MostCandidates, [&] {
                  for (auto [array, value] : llvm::zip_equal(
                           candidates,
                           Vals{visited.key, column, toHeld(visited.payload)}))
                    array.set(place, value);
                });
                return Vals{place < MostCandidates};
              },
              [&] { return Vals{e.boolean(true)}; })[0];
          return {select(isDone, now[0] + crew.getSize(), now[0]), isDone};
        })[0];
  };
  Vals start(state);
  start.push_back(crew.getMember());
  Vals end = e.loop(
      start,
      [&](ArrayRef<Val> now) -> Vals {
        Val index = sweep(now[3], now.slice(1, 2));
        crew.meet();
        Val held = asked[crew.number(0)];
        crew.meet();
        return {held > MostCandidates, held, now[1], now[2], index};
      },
      [&](ArrayRef<Val> now) {
        Vals next = prune(row, crew.number(MostCandidates));
        next.push_back(now[3]);
        return next;
      });
  end.pop_back();
  return end;
}

Vals EntrySink::add(ProductRow &row, ArrayRef<Val> state, Val count,
                    Read read) {
  RowUse use = op.getUse();
  if (use == RowUse::Best)
    return e.ifElse(
        takesAll(row),
        [&] {
          return Vals{takeKept(row, state[0], count, read), state[1], state[2]};
        },
        [&] { return offer(row, state, count, read); });
  if (use == RowUse::InOrder && !keepsAll(op))
    return {takeKept(row, state[0], count, read)};

  Monoid monoid = row.getMonoid();
  Vals next = e.forRange(
      crew.getMember(), count, crew.number(crew.getSize()), state,
      [&](Val index, ArrayRef<Val> now) {
        auto [column, total] = read(index);
        ProductRow::Visited visited = row.visit(column, total);
        if (use == RowUse::Count || use == RowUse::Reduce)
          return selectEach(visited.isKept,
                            monoid.combine(now, use == RowUse::Count
                                                    ? crew.number(1)
                                                    : visited.payload),
                            now);
        e.ifThen(visited.isKept, [&] {
          row.take(column, visited.payload,
                   use == RowUse::InOrder ? now[0] + index : now[0]);
        });
        return Vals(now);
      });
  return use == RowUse::InOrder ? Vals{state[0] + count} : next;
}

Val EntrySink::finish(ProductRow &row, ArrayRef<Val> state) {
  if (op.getUse() == RowUse::Count || op.getUse() == RowUse::Reduce)
    return crew.allReduce(state[0], row.getMonoid());
  if (op.getUse() != RowUse::Best)
    return state[0];
  return e.ifElse(
      takesAll(row), [&] { return Vals{state[0]}; },
      [&] {
        Val count = prune(row, state[0])[0];
        crew.sort(ArrayRef(candidates).drop_front(), 1, count);
        crew.forShare(count, [&](Val rank) {
          row.take(candidates[1][rank],
                   fromHeld(candidates[2][rank], getPayloadType(op)), rank);
        });
        return Vals{count};
      })[0];
}
