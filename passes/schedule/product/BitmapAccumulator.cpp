//===- BitmapAccumulator.cpp - A row of many columns, in windows ----------===//
//
// A bitmap of a *window* of columns gives their number, their order and the
// rank of each, with no sort. Totals are then added up by rank, for a *run* of
// ranks at a time. The next window starts at the next column that has a term.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/product/EntrySink.h"
#include "passes/schedule/product/TermDealer.h"
#include "passes/support/Bits.h"

using namespace mlir;
using namespace ingot;

constexpr int64_t WordBytes = sizeof(int32_t);
/// Beyond this, memory does more good as a longer run.
constexpr int64_t MostRankedWords = 8192;

namespace {
class BitmapAccumulator final : public RowAccumulator {
public:
  BitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op, int64_t bytes);

  Val compute(ProductRow &row) override;

private:
  /// Returns the first column of the next window.
  Val mark(ProductRow &row);
  /// Returns how many columns the window has.
  Val rankColumns();
  /// `offset` counts from the window's first column.
  Val getRank(Val offset);
  Vals addRuns(ProductRow &row, ArrayRef<Val> state, Val count);

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  TermDealer dealer;
  TermDealer::Track marking, adding;
  EntrySink sink;
  int64_t mostWords = 0, runLength = 0;
  /// `ranks` has the columns ahead of each pair of words.
  SharedArray bitmap, ranks, columns, totals;
  /// The window.
  Val begin, end, pairCount;
};
} // namespace

BitmapAccumulator::BitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op,
                                     int64_t bytes)
    : crew(crew), e(crew.getEmitter()), op(op), dealer(crew, op), marking(crew),
      adding(crew), sink(crew, op) {
  bytes -= TermDealer::countBytes(crew.getSize(), op) + sink.countBytes();
  auto fitWords = [](int64_t room) {
    return static_cast<int64_t>(llvm::bit_floor<uint64_t>(room / WordBytes));
  };
  // The ranks take half as much again, and at least a third is left for a run.
  mostWords = onlyCounts(op)
                  ? fitWords(bytes)
                  : std::min(fitWords(bytes * 4 / 9), MostRankedWords);
  bitmap = SharedArray(e, mostWords, e.getI32Type());
  if (onlyCounts(op))
    return;
  runLength = (bytes - mostWords * WordBytes * 3 / 2) /
              (WordBytes + getTotalBytes(op)) / 4 * 4;
  ranks = SharedArray(e, mostWords / 2, e.getI32Type());
  columns = SharedArray(e, runLength, e.getI32Type());
  totals = SharedArray(e, runLength, dealer.getTotalType());
}

Val BitmapAccumulator::mark(ProductRow &row) {
  bitmap.fill(crew, 2 * pairCount, crew.number(0));
  crew.meet();
  TermDealer::Window window{
      .begin = begin, .end = end, .track = marking, .findsNext = true};
  return dealer.forEach(row, &window, /*usesValues=*/false,
                        [&](Val column, Val) {
                          Val offset = column - begin;
                          crew.merge(arith::AtomicRMWKind::ori, bitmap,
                                     offset >> 5, 1 << (offset & 31));
                        });
}

Val BitmapAccumulator::rankColumns() {
  // An odd share keeps the threads of a warp in different banks.
  Val share = ceilDiv(pairCount, crew.getSize()) | 1;
  auto sweep = [&](Val before, bool stores) {
    Val first = crew.getMember() * share;
    return e.forRange(first, minimum(first + share, pairCount), crew.number(1),
                      before, [&](Val pair, ArrayRef<Val> now) {
                        if (stores)
                          ranks.set(pair, now[0]);
                        return Vals{now[0] + countOnes(bitmap[2 * pair]) +
                                    countOnes(bitmap[2 * pair + 1])};
                      })[0];
  };
  auto [count, before] = crew.sumUp(sweep(crew.number(0), /*stores=*/false));
  if (!onlyCounts(op))
    sweep(before, /*stores=*/true);
  crew.meet();
  return count;
}

Val BitmapAccumulator::getRank(Val offset) {
  Val pair = offset >> 6;
  Val below = (1 << (offset & 31)) - 1;
  Val isSecond = notEqual(offset & 32, 0);
  return ranks[pair] +
         countOnes(bitmap[2 * pair] & select(isSecond, -1, below)) +
         countOnes(bitmap[2 * pair + 1] & select(isSecond, below, 0));
}

Vals BitmapAccumulator::addRuns(ProductRow &row, ArrayRef<Val> state,
                                Val count) {
  // The first pair of words of a run, and its first rank, follow the sink's
  // state.
  Vals start(state);
  start.append(2, crew.number(0));
  Vals last = e.whileLoop(
      start, [&](ArrayRef<Val> now) { return now.back() < count; },
      [&](ArrayRef<Val> now) {
        Val first = now.consume_back();
        Val pair = now.consume_back();
        Val isLast = count - first <= runLength;
        Val nextPair = e.search(
            select(isLast, pairCount - 1, pair), pairCount - 1,
            [&](Val other) { return ranks[other + 1] - first > runLength; });
        Val length = select(isLast, count, ranks[nextPair]) - first;
        if (needsValues(op))
          totals.fill(crew, length, dealer.encode(row.getIdentity()));
        crew.meet();
        TermDealer::Window run{begin + (pair << 6),
                               select(isLast, end, begin + (nextPair << 6)),
                               adding, &marking, isLast};
        dealer.forEach(row, &run, needsValues(op), [&](Val column, Val value) {
          // The terms of a column all write the same.
          Val index = getRank(column - begin) - first;
          columns.set(index, column);
          if (needsValues(op))
            dealer.accumulate(row, totals, index, value);
        });
        Vals next = sink.add(row, now, length, [&](Val index) {
          return std::pair(columns[index], needsValues(op)
                                               ? dealer.decode(totals[index])
                                               : row.getIdentity());
        });
        crew.meet();
        next.append({nextPair, first + length});
        return next;
      });
  last.pop_back_n(2);
  return last;
}

Val BitmapAccumulator::compute(ProductRow &row) {
  Val limit = row.get(op.getColumns()).to(e.getI32Type());
  marking.rewind();
  if (!onlyCounts(op))
    adding.rewind();
  Vals start = sink.start(row);
  start.push_back(crew.number(0));
  Vals last = e.whileLoop(
      start, [&](ArrayRef<Val> now) { return now.back() < limit; },
      [&](ArrayRef<Val> now) {
        begin = now.consume_back();
        end = begin + minimum(limit - begin, mostWords * 32);
        pairCount = ceilDiv(end - begin, 64);
        Val next = mark(row);
        Val count = rankColumns();
        Vals state =
            onlyCounts(op) ? Vals{now[0] + count} : addRuns(row, now, count);
        state.push_back(next);
        return state;
      });
  last.pop_back();
  return onlyCounts(op) ? last[0] : sink.finish(row, last);
}

std::unique_ptr<RowAccumulator>
ingot::makeBitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op,
                             int64_t bytes) {
  return std::make_unique<BitmapAccumulator>(crew, op, bytes);
}
