//===- Warp.h - Exchanging and combining values in a warp -----------------===//

#ifndef INGOT_PASSES_SUPPORT_WARP_H
#define INGOT_PASSES_SUPPORT_WARP_H

#include "passes/support/Threads.h"

namespace ingot {

/// A way to combine lists of values, and the list that changes nothing.
struct Monoid {
  /// Combines one or more lists in pairs, which rounds less than in a line.
  Vals combineAll(llvm::ArrayRef<Vals> lists) const;

  Vals identities;
  std::function<Vals(llvm::ArrayRef<Val>, llvm::ArrayRef<Val>)> combine;
};

/// Scalars and vectors of any type as `i32`s, which is how they are exchanged.
Vals toWords(llvm::ArrayRef<Val> values);
/// How many words scalars of `types` make.
int64_t countWords(mlir::TypeRange types);
/// The inverse of `toWords`, for values of the types of `models`.
Vals fromWords(llvm::ArrayRef<Val> words, llvm::ArrayRef<Val> models);
/// The `values` of another thread of the warp. All 32 must get here.
Vals shuffle(llvm::ArrayRef<Val> values, mlir::gpu::ShuffleMode mode,
             Val operand);
/// A bit for each thread of the warp: whether it `holds`. All 32 must get here.
Val ballot(Val holds);
/// Gives each thread of the warp the combination of all their `values`. Each
/// has its own order, which may decide between two zeros or two NaNs. All 32
/// must get here.
Vals reduceInWarp(llvm::ArrayRef<Val> values, const Monoid &monoid);

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_WARP_H
