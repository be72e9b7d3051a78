//===- BitmapAccumulator.cpp - A row of many columns, in windows ----------===//
//
// A bitmap of a *window* of columns gives their number, their order and the
// rank of each, with no sort. Totals are then added up by rank, for a *run* of
// ranks at a time. The next window starts at the next column that has a term.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/RowTerms.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// With these, a block's shared memory fits the 48 KiB that any GPU allows.
constexpr int64_t CountingWords = 8192;
constexpr int64_t RankingWords = 4096;
constexpr int64_t TotalsBytes = 8192;

namespace {
class BitmapAccumulator final : public RowAccumulator {
public:
  BitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op);

  Val compute(ProductRow &row) override;

private:
  Val countBits(Val word) { return e.make<math::CtPopOp>(word); }
  /// Returns the first column of the next window.
  Val mark(ProductRow &row);
  /// Returns how many columns the window has.
  Val rankColumns();
  /// `offset` counts from the window's first column.
  Val getRank(Val offset);
  void listColumns(Val first, Val count);
  Vals addRun(ProductRow &row, ArrayRef<Val> state, Val first, Val count);

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  TermDealer dealer;
  EntrySink sink;
  int64_t mostWords, runLength;
  /// `ranks` has the columns ahead of each pair of words.
  SharedArray bitmap, ranks, columns, totals;
  TermDealer::Window window;
  Val pairCount;
};
} // namespace

BitmapAccumulator::BitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op)
    : crew(crew), e(crew.getEmitter()), op(op), dealer(crew, op),
      sink(crew, op),
      mostWords(onlyCounts(op)                      ? CountingWords
                : op.getUse() == fuse::RowUse::Best ? RankingWords / 2
                                                    : RankingWords),
      runLength(TotalsBytes * 8 /
                dealer.getTotalType().getIntOrFloatBitWidth()),
      bitmap(e, mostWords, e.getI32Type()) {
  if (onlyCounts(op))
    return;
  ranks = SharedArray(e, mostWords / 2, e.getI32Type());
  columns = SharedArray(e, runLength, e.getI32Type());
  if (needsValues(op))
    totals = SharedArray(e, runLength, dealer.getTotalType());
}

Val BitmapAccumulator::mark(ProductRow &row) {
  crew.forShare(2 * pairCount,
                [&](Val word) { bitmap.set(word, crew.number(0)); });
  crew.meet();
  return dealer.forEach(row, window, /*usesValues=*/false,
                        [&](Val column, Val) {
                          Val offset = column - window.begin;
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
                        return Vals{now[0] + countBits(bitmap[2 * pair]) +
                                    countBits(bitmap[2 * pair + 1])};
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
         countBits(bitmap[2 * pair] & select(isSecond, -1, below)) +
         countBits(bitmap[2 * pair + 1] & select(isSecond, below, 0));
}

/// Lists `count` columns, from the one of rank `first`.
void BitmapAccumulator::listColumns(Val first, Val count) {
  auto findPair = [&](Val rank) {
    return e.search(crew.number(0), pairCount - 1,
                    [&](Val pair) { return ranks[pair + 1] > rank; });
  };
  Val lowest = 2 * findPair(first);
  crew.forShare(2 * findPair(first + count - 1) + 2 - lowest, [&](Val number) {
    Val offset = (lowest + number) << 5;
    e.whileLoop(
        {bitmap[lowest + number], getRank(offset) - first},
        [](ArrayRef<Val> now) { return notEqual(now[0], 0); },
        [&](ArrayRef<Val> now) -> Vals {
          e.ifThen((now[1] >= 0) & (now[1] < count), [&] {
            columns.set(now[1], window.begin + offset +
                                    e.make<math::CountTrailingZerosOp>(now[0]));
          });
          return {now[0] & (now[0] - 1), now[1] + 1};
        });
  });
}

Vals BitmapAccumulator::addRun(ProductRow &row, ArrayRef<Val> state, Val first,
                               Val count) {
  listColumns(first, count);
  if (needsValues(op))
    crew.forShare(count, [&](Val index) {
      totals.set(index, dealer.encode(row.getIdentity()));
    });
  crew.meet();
  if (needsValues(op))
    dealer.forEach(
        row,
        TermDealer::Window{columns[crew.number(0)], columns[count - 1] + 1},
        /*usesValues=*/true, [&](Val column, Val value) {
          dealer.accumulate(row, totals, getRank(column - window.begin) - first,
                            value);
        });
  Vals next = sink.add(row, state, count, [&](Val index) {
    return std::pair(columns[index], needsValues(op)
                                         ? dealer.decode(totals[index])
                                         : row.getIdentity());
  });
  crew.meet();
  return next;
}

Val BitmapAccumulator::compute(ProductRow &row) {
  Val limit = row.get(op.getColumns()).to(e.getI32Type());
  Vals start = sink.start(row);
  start.push_back(crew.number(0));
  Vals end = e.whileLoop(
      start, [&](ArrayRef<Val> now) { return now.back() < limit; },
      [&](ArrayRef<Val> now) {
        Val begin = now.consume_back();
        window = {begin, begin + minimum(limit - begin, mostWords * 32)};
        pairCount = ceilDiv(window.end - begin, 64);
        Val next = mark(row);
        Val count = rankColumns();
        Vals state =
            onlyCounts(op)
                ? Vals{now[0] + count}
                : e.forRange(crew.number(0), count, crew.number(runLength), now,
                             [&](Val first, ArrayRef<Val> earlier) {
                               return addRun(row, earlier, first,
                                             minimum(count - first, runLength));
                             });
        state.push_back(next);
        return state;
      });
  end.pop_back();
  return onlyCounts(op) ? end[0] : sink.finish(row, end);
}

std::unique_ptr<RowAccumulator>
ingot::makeBitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op) {
  return std::make_unique<BitmapAccumulator>(crew, op);
}
