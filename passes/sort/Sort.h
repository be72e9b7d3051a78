//===- Sort.h - Sorting integer keys on any device ------------------------===//
//
// A radix sort, from the lowest digit up. On a GPU, each pass makes the set of
// keys that have each digit, lays those sets end to end, and moves a key to its
// rank in the whole. On a CPU it is a counting sort (Buckets.h). Neither needs
// atomics, so every run gives the same order.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SORT_SORT_H
#define INGOT_PASSES_SORT_SORT_H

#include "dialects/support/Emitter.h"

namespace ingot {

struct Sorted {
  mlir::Value keys;
  /// The integer that came with each key.
  mlir::Value order;
};

/// Sorts `count` keys, of 32 or 64 bits, by their low `bits` taken as unsigned.
/// Higher bits must be 0. Equal keys keep their order. `about` is for
/// `explain`. With a `rowLength`, which is positive and divides `count`, each
/// run of that many is sorted by itself.
Sorted sortStably(Val count, mlir::Value keys, mlir::Value order, Val bits,
                  bool isForCpu, const llvm::Twine &about, Val rowLength = {});

/// A key that is lower if `value` is better, as `array.topk` means that.
Val getRankingKey(Val value);

/// The bits that the indices below `limit` need.
Val countBits(Val limit);

} // namespace ingot

#endif // INGOT_PASSES_SORT_SORT_H
