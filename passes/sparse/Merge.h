//===- Merge.h - Merging the patterns of several matrices -----------------===//
//
// Put the entries of all the patterns in one sorted list, repeats and all. Each
// distinct entry gets the *slot* of its first copy there, which is the sum of
// its positions, or would-be positions, in the patterns:
//
//   A = [a _ b]   B = [_ c d]      slots:  0: a   1: c   2: b, d   3: unused
//
// A thread takes a word of slots. It searches for where they start in each
// pattern, whatever the lengths of the lines, and merges from there.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SPARSE_MERGE_H
#define INGOT_PASSES_SPARSE_MERGE_H

#include "passes/sparse/StoredPattern.h"

namespace ingot {

/// One pattern's share of the merged slots. Both have an element for each word.
struct MergedPattern {
  /// The set of slots at which it has an entry.
  mlir::Value words;
  /// The position of its first entry in that word or a later one.
  mlir::Value starts;
};

/// The patterns have the same lines, and either all list them, if `isListed`,
/// or all have offsets. `slotCount` is the sum of their entry counts.
llvm::SmallVector<MergedPattern>
mergePatterns(llvm::ArrayRef<StoredPattern> patterns, bool isListed,
              Val slotCount);

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_MERGE_H
