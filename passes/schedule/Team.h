//===- Team.h - Threads of a block that work on one result ----------------===//

#ifndef INGOT_PASSES_SCHEDULE_TEAM_H
#define INGOT_PASSES_SCHEDULE_TEAM_H

#include "dialects/support/Emitter.h"

namespace ingot {

using Combiner =
    llvm::function_ref<Vals(llvm::ArrayRef<Val>, llvm::ArrayRef<Val>)>;

/// Scalars and vectors of any type as `i32`s, which is how they are exchanged.
Vals toWords(llvm::ArrayRef<Val> values);
/// The inverse, for values of the types of `models`.
Vals fromWords(llvm::ArrayRef<Val> words, llvm::ArrayRef<Val> models);

/// The threads whose numbers differ only in the bits from `stride` up to, but
/// not including, `stride * size`. Both are powers of two that the host chose.
class Team {
public:
  static constexpr int32_t BlockSize = 256;

  /// Emits into a device function.
  Team(Val stride, Val size);

  /// This thread's place in its team, and the team's in the block.
  Val getMember() const { return member; }
  Val getNumber() const { return number; }

  /// Gives every member the combination of all their `values`, with the same
  /// bits if `combine` is commutative. Every thread of the block must get here.
  Vals allReduce(llvm::ArrayRef<Val> values, Combiner combine);

private:
  Vals exchangeInWarp(llvm::ArrayRef<Val> words, Val offset);
  Vals exchangeInBlock(llvm::ArrayRef<Val> words, Val offset);

  Emitter &e;
  Val stride, end, thread, member, number, shared;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_TEAM_H
