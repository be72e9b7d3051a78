//===- ReduceKernel.cpp - Reductions over rows of any length --------------===//
//
// Each pass, and then the points, are a loop over the row. The split form takes
// a launch for each level and one for the points.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/RowLoops.h"
#include "passes/support/Moments.h"

using namespace mlir;
using namespace ingot;

namespace {

class ReduceKernel final : public RowLoops {
public:
  ReduceKernel(const Job &job, Orientation orientation, unsigned lanes,
               bool isSplit)
      : RowLoops(job, orientation, lanes, isSplit) {}

  Steps emitLaunches(StringRef symbol) override;

private:
  Vals sumTerms(const RowPlan::Pass &pass, const Box &box, const Row &row);
  /// Takes the levels before `first` from memory, and stops after `last`.
  void emitRow(Row &row, size_t first, size_t last);
};

} // namespace

/// This member's sums over its share of the part's terms.
Vals ReduceKernel::sumTerms(const RowPlan::Pass &pass, const Box &box,
                            const Row &row) {
  if (Block &terms = fuse::ReduceOp(pass.front()).getTerms().front();
      machine.hasThreads && findRefilledLoop(terms))
    return emitRefilling(
        e, terms, &row.place.widener, getQueue(box, row),
        [&](Val number) { return locate(box, number).all; },
        getMonoid(pass, 1));

  // Moments for each lane would take too many of a GPU's registers.
  bool keepsLanes = box.lanes > 1 &&
                    (!machine.hasThreads || llvm::none_of(pass, takesMoments));
  Monoid monoid = getMonoid(pass, keepsLanes ? box.lanes : rows->lanes);
  auto getTerms = [&](Val number) {
    Vals terms = emitTerms(pass, locate(box, number), row.place);
    return keepsLanes || box.lanes == 1 ? terms : combineLanes(terms, monoid);
  };
  // A row that is read again needs parts that the cache may still hold.
  bool takesTurns = isSplit && machine.hasThreads && !map.hasLoop &&
                    orientation == Orientation::Across && readsOnce();
  auto [begin, end] = getPartRange(box);
  // An idle team must not check or loop on a row that its owner may have
  // overwritten.
  end = select(row.isActive, takesTurns ? box.sweep.getGroupCount() : end, 0);
  Vals sums = takesTurns ? accumulateInTurns(monoid, end, getTerms)
                         : accumulate(monoid, begin, end, getTerms);
  return keepsLanes ? combineLanes(sums, monoid) : sums;
}

void ReduceKernel::emitRow(Row &row, size_t first, size_t last) {
  int64_t word = 0;
  emitLevels(row.place, last + 1,
             [&](size_t level, const RowPlan::Pass &pass, const Box &box) {
               Vals sums = reduceOverTeam(
                   pass, level < first
                             ? loadPartials(row, word,
                                            getMonoid(pass, rows->lanes), parts)
                             : sumTerms(pass, box, row));
               if (isSplit && level == last)
                 storePartials(row, word, sums);
               word += std::ssize(toWords(sums));
               return sums;
             });
  if (last + 1 < plan.levels.size())
    return;
  if (plan.columnAxes.empty())
    return e.ifThen(row.isActive & equal(member, 0),
                    [&] { emitPoints({}, row.place); });
  auto [begin, end] = getPartRange(*columns);
  forShare(begin, select(row.isActive, end, 0), [&](Val number) {
    emitPoints(locate(*columns, number), row.place);
  });
}

Variant::Steps ReduceKernel::emitLaunches(StringRef symbol) {
  size_t last = plan.levels.size() - 1;
  if (!isSplit)
    return {launchRows(symbol, 1, /*endsInParts=*/false,
                       [&](Row &row, size_t) { emitRow(row, 0, last); })};

  int64_t words = 0;
  for (auto reduce : map.getBody().getOps<fuse::ReduceOp>())
    words += countWords(reduce.getResultTypes());
  requestPartials(words);
  return {
      launchRows(symbol, last + 1, !plan.columnAxes.empty(),
                 [&](Row &row, size_t level) { emitRow(row, level, level); })};
}

std::unique_ptr<Variant> ingot::makeReduceKernel(const Job &job,
                                                 Orientation orientation,
                                                 unsigned lanes, bool isSplit) {
  return std::make_unique<ReduceKernel>(job, orientation, lanes, isSplit);
}
