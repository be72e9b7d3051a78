//===- Gang.h - The threads that share one point of a map -----------------===//

#ifndef INGOT_PASSES_CROWD_GANG_H
#define INGOT_PASSES_CROWD_GANG_H

#include "passes/support/Warp.h"

namespace ingot::crowd {

/// The `values` of all 32 threads combined, with the same bits for each.
Vals agreeInWarp(llvm::ArrayRef<Val> values, const Monoid &monoid);

/// A block has at least a warp, which several small gangs share.
inline int64_t countGangsInBlock(int64_t threads) {
  return std::max<int64_t>(WarpSize / threads, 1);
}

/// It emits into the body of a map that has `threads`.
class Gang {
public:
  /// One block, or a part of a warp. There are `slots` of them.
  Gang(Emitter &e, int64_t threads, Val block, Val slots);
  /// Up to `wanted` resident blocks. `counters` is from `makeCounters`.
  Gang(Emitter &e, int64_t threads, Val block, Emitter &host, Val slots,
       Val wanted, mlir::Value counters);

  /// Emits the host code that readies the barriers of `slots` gangs.
  static mlir::Value makeCounters(Emitter &host, Val slots);

  Emitter &getEmitter() const { return e; }
  bool spansBlocks() const { return host != nullptr; }
  int64_t getThreads() const { return threads; }
  /// This thread's number among `threads`, and its block's among the gang's.
  Val getThread() const { return thread; }
  Val getRank() const { return rank; }
  Val getBlocks() const { return blocks; }
  Val getWarp() const;
  /// This gang's number among those of its block.
  Val getPlace() const { return place; }
  /// This gang's number, which is not below their count for spare blocks.
  Val getSlot() const { return slot; }
  Val getSlots() const { return slots; }

  // Every thread of the gang must get to these two.

  void wait();
  /// Gives every thread the same combination of all their `values`. Unless the
  /// gang is within a warp, it waits, and the gang must wait again before it is
  /// run again.
  Vals allReduce(llvm::ArrayRef<Val> values, const Monoid &monoid);

private:
  /// Its lanes, if it is less than a warp.
  Val getMask() const;
  Vals agreeInLanes(llvm::ArrayRef<Val> values, const Monoid &monoid);
  Vals reduceInBlock(llvm::ArrayRef<Val> values, const Monoid &monoid);

  Emitter &e;
  Emitter *host = nullptr;
  int64_t threads;
  mlir::Block *top;
  Val thread, place, rank, blocks, slot, slots;
  /// The most blocks that all gangs can have.
  Val mostBlocks;
  mlir::Value counters;
};

} // namespace ingot::crowd

#endif // INGOT_PASSES_CROWD_GANG_H
