//===- Vectors.h - The vectors that sorts and sparse code are made of -----===//

#ifndef INGOT_PASSES_SUPPORT_VECTORS_H
#define INGOT_PASSES_SUPPORT_VECTORS_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// A vector of what `element` gives for each index.
mlir::Value tabulate(Val size, llvm::function_ref<Val(Val)> element);

/// The elements of `source`, which fusion will compute once and store.
mlir::Value copyToMemory(Emitter &e, mlir::Value source,
                         mlir::ValueRange sizes);

/// A vector whose elements are unspecified.
mlir::Value emitVector(Val size, mlir::Type element);
/// An element of a vector of integers, as an `index`.
Val readIndex(mlir::Value array, Val at);

/// New vectors of one size, which `body` fills by `fuse.store` ops as it visits
/// `count` points.
mlir::ValueRange emitStores(Val count, Val size, mlir::TypeRange elements,
                            const llvm::Twine &about,
                            llvm::function_ref<void(Val point)> body);
/// Emits a `fuse.store` into each of those vectors.
void storeEach(llvm::ArrayRef<Val> values, Val index);

/// The indices below `size`, as integers of `type`.
mlir::Value listIndices(Val size, mlir::Type type);

/// The running sums of `size` counts, as `i64`s. Each includes its own count.
mlir::Value sumUp(Val size, llvm::function_ref<Val(Val)> count);

/// The offsets, as `i64`s, of `count` lines of these lengths.
mlir::Value listOffsets(Val count, llvm::function_ref<Val(Val)> length);

/// A set of indices has an `i32`, its *word*, for each run of this many.
inline constexpr int64_t WordBits = 32;

inline Val getWordNumber(Val index) { return index >> 5; }
/// The word that holds `index` alone.
Val getBit(Val index);
/// How many indices a word holds.
Val countMembers(Val word);

/// A set that tells at once how many of its members are below an index.
class RankedSet {
public:
  /// Enough words for the indices up to `size`, and for that too.
  static Val countWords(Val size) { return getWordNumber(size) + 1; }
  /// The indices below `size` at which `holds`. It is also asked about some
  /// that are higher, and must then be false.
  static RankedSet collect(Val size, llvm::function_ref<Val(Val)> holds);

  RankedSet(Val wordCount, mlir::Value words);

  Val contains(Val index) const;
  Val countBelow(Val index) const;
  /// On the host, this waits for the device.
  Val countAll() const;

private:
  Emitter &e;
  mlir::Value wordCount, words, ends;
};

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_VECTORS_H
