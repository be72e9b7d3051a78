//===- ResidentKernel.h - Rows that stay in registers ---------------------===//
//
// If a team can hold its row, each member keeps a fixed number of groups. There
// is no loop, and what one pass has read or computed the next still has:
// softmax takes one load and one exponential for an element.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_RESIDENTKERNEL_H
#define INGOT_PASSES_SCHEDULE_RESIDENTKERNEL_H

#include "passes/schedule/RowVariant.h"

namespace ingot {

class ResidentKernel : public RowVariant {
public:
  static constexpr int GroupsPerMember = 4;

  ResidentKernel(const Job &job, Orientation orientation, unsigned lanes,
                 int slots);

  Summary summarize() const override {
    return {"resident", "rows are contiguous and aligned, and fit in registers",
            lanes, /*isNarrow=*/true};
  }
  Val emitGuard() override;
  Steps emitLaunches(llvm::StringRef symbol) override;

protected:
  /// This member's groups of any row, and whether each is in it.
  using Groups = llvm::SmallVector<std::pair<Position, Val>>;
  Groups findGroups(Memo &memo) const;
  void emitRow(Val number, Val isActive, const Groups &groups);

  /// The groups that a member has room for.
  int slots;
  /// The groups of a row, and the rows.
  Val length, rowCount;
  Val teamSize, teamCount;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_RESIDENTKERNEL_H
