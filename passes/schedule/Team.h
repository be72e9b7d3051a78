//===- Team.h - Threads of a block that work on one result ----------------===//

#ifndef INGOT_PASSES_SCHEDULE_TEAM_H
#define INGOT_PASSES_SCHEDULE_TEAM_H

#include "passes/support/Warp.h"

namespace ingot {

/// The threads whose numbers differ only in the bits from `stride` up to, but
/// not including, `stride * size`. Both are powers of two that the host chose.
class Team {
public:
  static constexpr int32_t BlockSize = 256;

  /// Emits into a device function. A member has at most `words` to combine.
  Team(Val stride, Val size, int64_t words);

  /// This thread's place in its team, and the team's in the block.
  Val getMember() const { return member; }
  Val getNumber() const { return number; }

  // Every thread of the block must get to these two.

  /// Gives every member the combination of all their `values`, with the same
  /// bits if the monoid is commutative.
  Vals allReduce(llvm::ArrayRef<Val> values, const Monoid &monoid) {
    return combineMembers(values, monoid, /*scans=*/false);
  }
  /// Gives that, followed by the combination of the earlier members' alone.
  Vals scan(llvm::ArrayRef<Val> values, const Monoid &monoid) {
    return combineMembers(values, monoid, /*scans=*/true);
  }

private:
  Vals combineMembers(llvm::ArrayRef<Val> values, const Monoid &monoid,
                      bool scans);
  /// A state is a total, followed in a scan by what comes before this member.
  Vals combineInWarp(llvm::ArrayRef<Val> state, const Monoid &monoid);
  Vals combineWarps(llvm::ArrayRef<Val> state, const Monoid &monoid);

  Emitter &e;
  Val stride, end, thread, member, number, shared;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_TEAM_H
