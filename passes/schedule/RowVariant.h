//===- RowVariant.h - What the schedules of rows share --------------------===//
//
// A team of threads takes a row. For each level of the plan, its members sum a
// share of the terms each and then combine their sums; at the end they share
// out the row's points. The host sizes the team to the row, from one thread to
// a block, so rows of 3 and of 1,000 use the same code. On a CPU a team is one
// thread.
//
// `Across`, a team's members and a vector's lanes lie along the row. `Down`, as
// in a sum of columns, they lie over adjacent rows.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_ROWVARIANT_H
#define INGOT_PASSES_SCHEDULE_ROWVARIANT_H

#include "passes/schedule/RowPlan.h"
#include "passes/schedule/Sweep.h"
#include "passes/schedule/Team.h"
#include "passes/schedule/Variants.h"
#include "passes/schedule/Widen.h"

namespace ingot {

class RowVariant : public Variant {
protected:
  /// Some of the map's axes, and the groups that their points are cut into.
  struct Box {
    llvm::SmallVector<size_t> axes;
    Sweep sweep;
    unsigned lanes;
  };

  /// One group of a box.
  struct Position {
    /// The index of its first lane, and of every lane.
    Vals first, all;
    Val mask;
    /// If set, all that has been emitted for the row.
    Memo *memo = nullptr;
  };

  /// Where in the map's axes some code is being emitted.
  struct Place {
    /// The index of the first lane; null along the axes not yet entered.
    Vals index;
    Val mask;
    Widener widener;
  };

  RowVariant(const Job &job, Orientation orientation, unsigned lanes,
             bool isNarrow = false)
      : Variant(job), plan(map), orientation(orientation), lanes(lanes),
        isNarrow(isNarrow) {}

  // On the host.
  /// Makes the boxes, and returns the most groups that one of them has in a
  /// row.
  Val makeBoxes();
  /// Whether the vectors are adjacent, aligned and whole.
  Val guardVectors() const;

  // On the device.
  void formTeam(Val stride, Val size);
  Position locate(const Box &box, Val number) const;
  /// Goes from `outer`, if there is one, to a group along `axes`.
  Place enter(llvm::ArrayRef<size_t> axes, const Position &position,
              const Place *outer);
  /// Where `access` goes at `index`.
  virtual Address getAddress(mlir::Operation *access,
                             llvm::ArrayRef<Val> index) const;

  Monoid getMonoid(const RowPlan::Pass &pass, unsigned width) const;
  Vals emitTerms(const RowPlan::Pass &pass, const Position &position,
                 const Place &row);
  /// Combines the lanes of sums that lie along a row.
  static Vals combineLanes(llvm::ArrayRef<Val> sums, const Monoid &monoid);
  Vals reduceOverTeam(const RowPlan::Pass &pass, llvm::ArrayRef<Val> sums);
  /// Emits the first `count` levels. `reduce` gives the results of a pass.
  void emitLevels(
      Place &row, size_t count,
      llvm::function_ref<Vals(size_t level, const RowPlan::Pass &, const Box &)>
          reduce);
  void emitPoints(const Position &position, const Place &row);

  RowPlan plan;
  Orientation orientation;
  unsigned lanes;
  bool isNarrow;
  std::optional<Box> rows, columns;
  /// One for each pass, in order.
  llvm::SmallVector<Box, 2> passBoxes;
  std::optional<Team> team;

private:
  Box makeBox(llvm::ArrayRef<size_t> axes, Orientation vectorized);
};

Val roundUpToPowerOfTwo(Val number);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_ROWVARIANT_H
