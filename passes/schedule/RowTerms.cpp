//===- RowTerms.cpp - Dealing out a row's terms, and taking its totals ----===//

#include "passes/schedule/RowTerms.h"

using namespace mlir;
using namespace ingot;
using fuse::MultiplyRowOp;
using fuse::RowUse;

//===----------------------------------------------------------------------===//
// TermDealer
//===----------------------------------------------------------------------===//

TermDealer::TermDealer(Crew &crew, MultiplyRowOp op)
    : crew(crew), e(crew.getEmitter()), op(op),
      valueType(op.getVisit().getArgument(1).getType()),
      starts(e, crew.getSize(), e.getI32Type()),
      origins(e, crew.getSize(), e.getI64Type()),
      factors(e, crew.getSize(), valueType) {}

bool TermDealer::isOneByOne(bool usesValues) const {
  MultiplyRowOp own = op;
  return crew.getSize() == 1 ||
         (usesValues && own.getRepeatable() && isa<FloatType>(valueType) &&
          own.getKind() == array::Reduction::Sum);
}

Type TermDealer::getTotalType() const {
  // Only an integer can be compared and swapped.
  return MultiplyRowOp(op).getKind() == array::Reduction::Sum
             ? valueType
             : e.getIntegerType(valueType.getIntOrFloatBitWidth());
}

void TermDealer::accumulate(ProductRow &row, const SharedArray &totals,
                            Val index, Val value) {
  auto combine = [&](Val old) {
    return encode(row.combine(decode(old), value));
  };
  if (isOneByOne(/*usesValues=*/true))
    totals.set(index, combine(totals[index]));
  else if (op.getKind() != array::Reduction::Sum)
    crew.update(totals, index, combine);
  else
    crew.merge(value.isFloat() ? arith::AtomicRMWKind::addf
                               : arith::AtomicRMWKind::addi,
               totals, index, value);
}

Val TermDealer::clip(ProductRow &row, ProductRow::Link &link,
                     const Window &window) {
  auto findFrom = [&](Val column, Val begin, Val end) {
    return e.search(begin, end,
                    [&](Val at) { return row.getColumn(at) >= column; });
  };
  Val last = link.end;
  link.begin = findFrom(window.begin, link.begin,
                        select(window.begin > 0, last, link.begin));
  Val isWhole = window.end.to(e.getIndexType()) >= row.get(op.getColumns());
  // A link has no more terms in the window than that has columns.
  Val most = minimum(
      link.begin + (window.end - window.begin).to(e.getIndexType()), last);
  link.end = findFrom(window.end, select(isWhole, most, link.begin), most);
  return e.ifElse(
      link.end < last, [&] { return Vals{row.getColumn(link.end)}; },
      [&] { return Vals{crew.number(INT32_MAX)}; })[0];
}

Val TermDealer::forEach(ProductRow &row, std::optional<Window> window,
                        bool usesValues, function_ref<void(Val, Val)> body) {
  Val begin = row.get(op.getBegin());
  Val end = row.get(op.getEnd());
  Val none = crew.number(INT32_MAX);
  Type index = e.getIndexType();
  auto findLink = [&](Val position) {
    ProductRow::Link link = row.link(position);
    Val next = window ? clip(row, link, *window) : none;
    return Vals{link.begin, (link.end - link.begin).to(none.getType()),
                link.factor, next};
  };
  auto emitTerm = [&](Val position, Val factor) {
    auto [column, value] = row.term(position, factor);
    body(column, value);
  };
  if (isOneByOne(usesValues))
    return e.forRange(begin, end, e.index(1), none,
                      [&](Val position, ArrayRef<Val> least) {
                        Vals link = findLink(position);
                        crew.forShare(link[1], [&](Val at) {
                          emitTerm(link[0] + at.to(index), link[2]);
                        });
                        crew.meet();
                        return Vals{minimum(least[0], link[3])};
                      })[0];

  Vals next = e.forRange(
      begin, end, e.index(crew.getSize()), none,
      [&](Val first, ArrayRef<Val> least) {
        Val position = first + crew.getMember().to(index);
        Vals link = e.ifElse(
            position < end, [&] { return findLink(position); },
            [&] {
              return Vals{e.index(0), crew.number(0), row.getIdentity(), none};
            });
        auto [total, before] = crew.sumUp(link[1]);
        starts.set(crew.getMember(), before);
        origins.set(crew.getMember(),
                    (link[0] - before.to(index)).to(e.getI64Type()));
        if (usesValues)
          factors.set(crew.getMember(), link[2]);
        crew.meet();
        Val last = minimum(end - first, crew.getSize()).to(none.getType()) - 1;
        e.forRange(crew.getMember(), total, crew.number(crew.getSize()),
                   crew.number(0), [&](Val at, ArrayRef<Val> earlier) {
                     Val owner = e.search(earlier[0], last, [&](Val which) {
                       return starts[which + 1] > at;
                     });
                     emitTerm(origins[owner].to(index) + at.to(index),
                              usesValues ? factors[owner] : link[2]);
                     return Vals{owner};
                   });
        crew.meet();
        return Vals{minimum(least[0], link[3])};
      });
  if (!window)
    return none;
  return crew.allReduce(next, {{none}, [](ArrayRef<Val> a, ArrayRef<Val> b) {
                                 return Vals{minimum(a[0], b[0])};
                               }})[0];
}

//===----------------------------------------------------------------------===//
// EntrySink
//===----------------------------------------------------------------------===//

/// Shared memory holds no `i1`, and a back end may widen a half.
static Type getHeldType(Type payload) {
  return IntegerType::get(payload.getContext(),
                          std::max(payload.getIntOrFloatBitWidth(), 32U));
}

EntrySink::EntrySink(Crew &crew, MultiplyRowOp op)
    : crew(crew), e(crew.getEmitter()), op(op) {
  if (op.getUse() != RowUse::Best)
    return;
  capacity = 2 * MultiplyRowOp::MostBest + crew.getSize();
  Type held = getHeldType(op.getTake().getArgument(1).getType());
  for (Type element : {held, Type(e.getI32Type()), held})
    candidates.emplace_back(e, capacity, element);
}

bool EntrySink::needsOrder() const {
  MultiplyRowOp own = op;
  return own.getUse() == RowUse::InOrder ||
         (own.getUse() == RowUse::Reduce && own.getRepeatable());
}

Val EntrySink::takesAll(ProductRow &row) const {
  return row.get(MultiplyRowOp(op).getCount()) > MultiplyRowOp::MostBest;
}

// The state is the result so far. For the best entries, that is how many are
// held, and the key and the column that a new one must precede follow.
Vals EntrySink::start(ProductRow &row) {
  Vals state = row.getMonoid().identities;
  if (op.getUse() == RowUse::Best) {
    Type key = getElementTypeOrSelf(candidates[0].get());
    state.append({e.integer(key, llvm::maxIntN(key.getIntOrFloatBitWidth())),
                  crew.number(INT32_MAX)});
  }
  return state;
}

ProductRow::Visited
EntrySink::visitIfAny(ProductRow &row, Val index, Val count, Val &column,
                      function_ref<std::pair<Val, Val>(Val)> read) {
  // The last entry stands in for those past it.
  Val total;
  std::tie(column, total) = read(minimum(index, count - 1));
  ProductRow::Visited visited = row.visit(column, total);
  visited.isKept = visited.isKept & (index < count);
  return visited;
}

Vals EntrySink::prune(ProductRow &row, Val held) {
  crew.meet();
  crew.sort(candidates, 2, held);
  Val wanted = row.get(op.getCount()).to(held.getType());
  Vals state = start(row);
  Val last = maximum(wanted - 1, 0);
  Vals full{wanted, candidates[0][last], candidates[1][last]};
  state[0] = held;
  return selectEach((held >= wanted) & (held > 0), full, state);
}

Vals EntrySink::offer(ProductRow &row, ArrayRef<Val> state, Val column,
                      const ProductRow::Visited &visited) {
  Val isCandidate =
      visited.isKept & precedes({visited.key, column}, state.drop_front());
  auto [added, before] = crew.sumUp(isCandidate.to(column.getType()));
  Val place = state[0] + before;
  e.ifThen(isCandidate & takesAll(row),
           [&] { row.take(column, visited.payload, place); });
  e.ifThen(isCandidate & !takesAll(row), [&] {
    Val bits = visited.payload.bitcast(
        e.getIntegerType(visited.payload.getType().getIntOrFloatBitWidth()));
    for (auto [array, value] :
         llvm::zip_equal(candidates, Vals{visited.key, column,
                                          bits.to(visited.key.getType())}))
      array.set(place, value);
  });
  Vals next(state);
  next[0] = state[0] + added;
  return e.ifElse(
      !takesAll(row) & (next[0] > capacity - crew.getSize()),
      [&] { return prune(row, next[0]); }, [&] { return next; });
}

Vals EntrySink::add(ProductRow &row, ArrayRef<Val> state, Val count,
                    function_ref<std::pair<Val, Val>(Val)> read) {
  RowUse use = op.getUse();
  Val size = crew.number(crew.getSize());
  if (use == RowUse::Best || (use == RowUse::InOrder && !keepsAll(op)))
    return e.forRange(
        crew.number(0), count, size, state, [&](Val first, ArrayRef<Val> now) {
          Val column;
          ProductRow::Visited visited =
              visitIfAny(row, first + crew.getMember(), count, column, read);
          if (use == RowUse::Best)
            return offer(row, now, column, visited);
          auto [added, before] = crew.sumUp(visited.isKept.to(size.getType()));
          e.ifThen(visited.isKept,
                   [&] { row.take(column, visited.payload, now[0] + before); });
          return Vals{now[0] + added};
        });

  Monoid monoid = row.getMonoid();
  Vals next = e.forRange(
      crew.getMember(), count, size, state, [&](Val index, ArrayRef<Val> now) {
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
    return crew.allReduce(state, row.getMonoid())[0];
  if (op.getUse() != RowUse::Best)
    return state[0];
  return e.ifElse(
      takesAll(row), [&] { return Vals{state[0]}; },
      [&] {
        Val count = prune(row, state[0])[0];
        Type payload = op.getTake().getArgument(1).getType();
        crew.forShare(count, [&](Val rank) {
          Val bits = candidates[2][rank].to(
              e.getIntegerType(payload.getIntOrFloatBitWidth()));
          row.take(candidates[1][rank], bits.bitcast(payload), rank);
        });
        return Vals{count};
      })[0];
}
