//===- Sort.h - Sorting integer keys on any device ------------------------===//
//
// A radix sort, from the lowest digit up. On a GPU, a pass counts the digits of
// each tile, sums those counts, then sorts each tile and moves its runs of a
// digit to their places. On a CPU it is a counting sort (Buckets.h). Every run
// gives the same order.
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
/// Higher bits must be the same in all. Equal keys keep their order. `about` is
/// for `explain`. With a `rowLength`, which is positive, they come as a matrix,
/// each row of which is sorted by itself. The results are always vectors.
///
/// Two launches may each compute the keys, and must agree. So those that come
/// from floating-point arithmetic need `copyToMemory`.
Sorted sortStably(Val count, mlir::Value keys, mlir::Value order, Val bits,
                  bool isForCpu, const llvm::Twine &about, Val rowLength = {});

/// Likewise for any arrays, of which the first is the keys.
llvm::SmallVector<mlir::Value> sortTogether(Val count, mlir::ValueRange arrays,
                                            Val bits, bool isForCpu,
                                            const llvm::Twine &about,
                                            Val rowLength = {});

/// A key that is lower if `value` is better, as `array.topk` means that.
Val getRankingKey(Val value);

} // namespace ingot

#endif // INGOT_PASSES_SORT_SORT_H
