//===- RowLoops.h - Rows of any length ------------------------------------===//
//
// A member loops over its share of a row. If the rows are too few to fill the
// device, the *split* form cuts each into parts, and takes several launches. A
// launch leaves each part's sums in memory, and later ones combine those for
// themselves. There are no atomics, so every run adds in the same order.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_ROWLOOPS_H
#define INGOT_PASSES_SCHEDULE_ROWLOOPS_H

#include "passes/schedule/Refill.h"
#include "passes/schedule/RowVariant.h"

namespace ingot {

class RowLoops : public RowVariant {
public:
  Summary summarize() const final;
  Val emitGuard() final;

protected:
  /// The row group that a team has. One past the last repeats it, since all
  /// must meet at the barriers, and is not active.
  struct Row {
    Val number, isActive;
    Place place;
  };

  /// Emits the host code that shares out the work.
  RowLoops(const Job &job, Orientation orientation, unsigned lanes,
           bool isSplit);

  /// Gets the memory for `words` of each part of each row group.
  void requestPartials(int64_t words);
  /// Launches `body` for each part of each row group, once for each phase. The
  /// phases share a device function, since each one more would add its own
  /// fixed cost to the first call. Unless `endsInParts`, the last has whole
  /// rows.
  mlir::Operation *
  launchRows(llvm::StringRef symbol, size_t phases, bool endsInParts,
             llvm::function_ref<void(Row &, size_t phase)> body);

  /// The groups of `box` that are in this block's part.
  std::pair<Val, Val> getPartRange(const Box &box) const;
  /// This member's share of `box` if it refills, which ignores those ranges.
  Queue getQueue(const Box &box, const Row &row) const;
  using Terms = llvm::function_ref<Vals(Val number)>;
  /// Visits this member's share of [begin, end).
  void forShare(Val begin, Val end, llvm::function_ref<void(Val)> body);
  /// The combination of this member's share of the terms in [begin, end).
  Vals accumulate(const Monoid &monoid, Val begin, Val end, Terms terms);
  /// Likewise from 0, for the split form on a GPU. The parts take turns at
  /// short runs, since blocks that run together read fastest near one another.
  Vals accumulateInTurns(const Monoid &monoid, Val end, Terms terms);
  void storePartials(const Row &row, int64_t firstWord,
                     llvm::ArrayRef<Val> sums);
  /// This member's share of the sums that the first `count` parts stored.
  Vals loadPartials(const Row &row, int64_t firstWord, const Monoid &monoid,
                    Val count);

  /// Whether one level of passes is all that goes along a row.
  bool readsOnce() const {
    return plan.columnAxes.empty() && plan.levels.size() == 2;
  }

  bool isSplit;
  Val teamSize, parts;
  /// On the device.
  Val member, part;

private:
  Val chooseOrientation() const;
  void planForCpu(Val longest);
  void planForGpu(Val longest);
  Val countPartsForGpu(Val perMember, int share) const;
  /// The team takes one of every `turns` batches.
  Vals loopOverShare(
      Val begin, Val end, Val turns, Vals state,
      llvm::function_ref<Vals(llvm::ArrayRef<Val> numbers, llvm::ArrayRef<Val>)>
          body);
  Vals sumShare(const Monoid &monoid, Val begin, Val end, Val turns,
                Terms terms);
  Vals accumulateRuns(const Monoid &monoid, Val begin, Val end, Terms terms,
                      llvm::ArrayRef<int> runLengths);
  Val getSlot(const Row &row, int64_t word, Val ofPart) const;

  Val isDown, rowGroups;
  /// The row groups that one block takes, and the blocks that one part needs.
  Val rowsPerBlock, rowBlocks;
  Val partials;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_ROWLOOPS_H
