//===- TermDealer.cpp - Dealing out the terms of a product's row ----------===//

#include "passes/schedule/product/TermDealer.h"

#include "passes/schedule/Outline.h"

using namespace mlir;
using namespace ingot;
using fuse::MultiplyRowOp;

/// How many terms a GPU's thread asks memory for at once.
constexpr int TermsInFlight = 4;
constexpr int FewestGroupBits = 2;

TermDealer::Track::Track(Crew &crew)
    : crew(crew), cursors(crew.getEmitter(), crew.getSize(),
                          crew.getEmitter().getI32Type()) {}

void TermDealer::Track::rewind() const {
  cursors.set(crew.getMember(), crew.number(0));
}

TermDealer::TermDealer(Crew &crew, MultiplyRowOp op)
    : crew(crew), e(crew.getEmitter()), op(op),
      valueType(op.getVisit().getArgument(1).getType()),
      sizes(e, crew.getSize(), e.getI32Type()),
      origins(e, crew.getSize(), e.getI64Type()),
      factors(e, crew.getSize(), valueType) {}

int64_t TermDealer::countBytes(int32_t threads, MultiplyRowOp op) {
  // For the crew, a few counters, and alignment.
  constexpr int64_t SpareBytes = 1024;
  return SpareBytes + threads * (3 * int64_t{sizeof(int32_t)} +
                                 int64_t{sizeof(int64_t)} + getTotalBytes(op));
}

bool TermDealer::isOrdered(bool usesValues) const {
  MultiplyRowOp own = op;
  return crew.getSize() == 1 ||
         (usesValues && own.getRepeatable() && isa<FloatType>(valueType) &&
          own.getKind() == array::Reduction::Sum);
}

Type TermDealer::getTotalType() const {
  // Only an integer can be compared and swapped.
  return MultiplyRowOp(op).getKind() == array::Reduction::Sum
             ? valueType
             : getHeldType(valueType);
}

void TermDealer::accumulate(ProductRow &row, const SharedArray &totals,
                            Val index, Val value) {
  auto combine = [&](Val old) {
    return encode(row.combine(decode(old), value));
  };
  e.ifElse(
      equal(1 << groupBits, crew.getSize()),
      [&] {
        totals.set(index, combine(totals[index]));
        return Vals();
      },
      [&] {
        if (op.getKind() != array::Reduction::Sum)
          crew.update(totals, index, combine);
        else
          crew.merge(value.isFloat() ? arith::AtomicRMWKind::addf
                                     : arith::AtomicRMWKind::addi,
                     totals, index, value);
        return Vals();
      });
}

Val TermDealer::clip(ProductRow &row, ProductRow::Link &link,
                     const Window &window, Val isFirstBatch) {
  Type index = e.getIndexType();
  auto findFrom = [&](Val column, Val begin, Val end) {
    return e.search(begin, end,
                    [&](Val at) { return row.getColumn(at) >= column; });
  };
  Val first = link.begin;
  Val last = link.end;
  auto recall = [&](const Track &track, Val otherwise) {
    return select(isFirstBatch,
                  first + track.cursors[crew.getMember()].to(index), otherwise);
  };
  link.begin = recall(
      window.track,
      findFrom(window.begin, first,
               select(isFirstBatch | equal(window.begin, 0), first, last)));
  // A link has no more terms in the window than that has columns.
  Val most = minimum(link.begin + (window.end - window.begin).to(index),
                     window.leader ? recall(*window.leader, last) : last);
  Val isKnown = window.end.to(index) >= row.get(op.getColumns());
  if (window.leader)
    isKnown = isKnown | (isFirstBatch & window.endsWithLeader);
  link.end = findFrom(window.end, select(isKnown, most, link.begin), most);
  e.ifThen(isFirstBatch, [&] {
    window.track.cursors.set(crew.getMember(),
                             (link.end - first).to(e.getI32Type()));
  });
  return e.ifElse((link.end < last) & e.boolean(window.findsNext),
                  [&] { return Vals{row.getColumn(link.end)}; },
                  [&] { return Vals{crew.number(INT32_MAX)}; })[0];
}

Vals TermDealer::fetch(ProductRow &row, Val exists, Val position, Val factor) {
  return e.ifElse(
      exists,
      [&] {
        auto [column, value] = row.term(position, factor);
        return Vals{column, value};
      },
      [&] { return Vals{crew.number(0), row.getIdentity()}; });
}

void TermDealer::dealLinks(ProductRow &row, Val count, Val length, Body body) {
  Type index = e.getIndexType();
  sizes.set(crew.getMember(), length);
  crew.meet();
  Val lanes = 1 << groupBits;
  Val lane = crew.getMember() & (lanes - 1);
  Val groups = crew.number(crew.getSize()) >> groupBits;
  int depth = crew.getSize() == 1 ? 1 : TermsInFlight;
  e.forRange(
      crew.number(0), count, groups * depth, {}, [&](Val first, ArrayRef<Val>) {
        struct Pending {
          Val length, origin, factor;
          Vals term;
        };
        SmallVector<Pending> pending;
        // The groups and the depth divide the batch, and its spare links are
        // empty.
        for (int which = 0; which < depth; ++which) {
          Val link = first + groups * which + (crew.getMember() >> groupBits);
          Pending next{sizes[link], origins[link].to(index), factors[link], {}};
          next.term = fetch(row, lane < next.length,
                            next.origin + lane.to(index), next.factor);
          pending.push_back(next);
        }
        for (const Pending &link : pending) {
          e.forRange(lane, link.length, lanes, link.term,
                     [&](Val at, ArrayRef<Val> term) {
                       Vals next = fetch(row, at + lanes < link.length,
                                         link.origin + (at + lanes).to(index),
                                         link.factor);
                       body(term[0], term[1]);
                       return next;
                     });
          crew.meet();
        }
        return Vals();
      });
}

void TermDealer::dealTerms(ProductRow &row, Val count, Val length, Val origin,
                           Body body) {
  Type index = e.getIndexType();
  auto [total, before] = crew.sumUp(length);
  sizes.set(crew.getMember(), before + length);
  origins.set(crew.getMember(), (origin - before.to(index)).to(e.getI64Type()));
  crew.meet();
  Val share = ceilDiv(total, crew.getSize()) * WarpSize;
  Val begin = (crew.getMember() >> 5) * share;
  Val end = minimum(begin + share, total);
  // The link of the last term, its end, its origin and its factor.
  Vals start{crew.number(-1), crew.number(0), e.index(0), row.getIdentity()};
  e.forRange(begin + (crew.getMember() & (WarpSize - 1)), end,
             crew.number(int64_t{WarpSize} * TermsInFlight), start,
             [&](Val first, ArrayRef<Val> earlier) {
               Vals link(earlier);
               SmallVector<Vals> terms;
               for (int which = 0; which < TermsInFlight; ++which) {
                 Val at = first + which * WarpSize;
                 link = e.ifElse(
                     (at >= link[1]) & (at < end),
                     [&] {
                       Val owner =
                           e.search(link[0] + 1, count - 1, [&](Val other) {
                             return sizes[other] > at;
                           });
                       return Vals{owner, sizes[owner],
                                   origins[owner].to(index), factors[owner]};
                     },
                     [&] { return link; });
                 terms.push_back(
                     fetch(row, at < end, link[2] + at.to(index), link[3]));
               }
               for (int which = 0; which < TermsInFlight; ++which)
                 e.ifThen(first + which * WarpSize < end,
                          [&] { body(terms[which][0], terms[which][1]); });
               return link;
             });
  crew.meet();
}

Val TermDealer::forEach(ProductRow &row, const Window *window, bool usesValues,
                        Body body) {
  Val begin = row.get(op.getBegin());
  Val end = row.get(op.getEnd());
  Val none = crew.number(INT32_MAX);
  bool isByLinks = isOrdered(usesValues) || crew.getSize() == WarpSize;
  groupBits = crew.number(isOrdered(usesValues) ? llvm::Log2_32(crew.getSize())
                                                : FewestGroupBits);
  // Enough for a link of the mean length.
  if (isByLinks && !isOrdered(usesValues))
    for (int bits = FewestGroupBits; (1 << bits) < WarpSize; ++bits)
      groupBits = select(row.get(op.getWork()) > (end - begin) << bits,
                         bits + 1, groupBits);

  Val next = e.forRange(
      begin, end, e.index(crew.getSize()), none,
      [&](Val first, ArrayRef<Val> least) {
        Val position = first + crew.getMember().to(e.getIndexType());
        Vals own = e.ifElse(
            position < end,
            [&] {
              ProductRow::Link link = row.link(position);
              Val past =
                  window ? clip(row, link, *window, equal(first, begin)) : none;
              return Vals{link.begin,
                          (link.end - link.begin).to(none.getType()),
                          link.factor, past};
            },
            [&] {
              return Vals{e.index(0), crew.number(0), row.getIdentity(), none};
            });
        if (usesValues)
          factors.set(crew.getMember(), own[2]);
        Val count = minimum(end - first, crew.getSize()).to(none.getType());
        if (isByLinks) {
          origins.set(crew.getMember(), own[0].to(e.getI64Type()));
          dealLinks(row, count, own[1], body);
        } else {
          dealTerms(row, count, own[1], own[0], body);
        }
        return Vals{minimum(least[0], own[3])};
      })[0];
  if (!window || !window->findsNext)
    return none;
  return crew.allReduce(next, {{none}, [](ArrayRef<Val> a, ArrayRef<Val> b) {
                                 return Vals{minimum(a[0], b[0])};
                               }});
}
