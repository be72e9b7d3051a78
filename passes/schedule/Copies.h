//===- Copies.h - Sums that meet in a block's shared memory ---------------===//

#ifndef INGOT_PASSES_SCHEDULE_COPIES_H
#define INGOT_PASSES_SCHEDULE_COPIES_H

#include "passes/schedule/Variants.h"

namespace ingot {

/// The elements of each of `targets` that copies of `bytes` in all have room
/// for.
int64_t getCapacity(llvm::ArrayRef<mlir::Value> targets, int64_t bytes);

/// How many blocks `points` repay, if each must clear `elements` and add them
/// to a target.
Val countWorthyBlocks(Val points, Val elements);

/// A block's own copies, in shared memory, of a range of each buffer that it
/// adds to.
class Copies {
public:
  struct Range {
    Val first, count;
  };

  /// Emits the allocation of `capacity` elements for each of `targets`.
  Copies(const Job &job, llvm::ArrayRef<mlir::Value> targets, int64_t capacity,
         int32_t blockSize);

  /// Clears the copies, has `body` add to them by way of its locator, and adds
  /// them to the targets. The whole block must get here.
  void collect(llvm::function_ref<Range(mlir::Value target)> getRange,
               llvm::function_ref<void(const Locator &)> body);

private:
  /// Whether an element is kept as two `i32`s, `capacity` apart.
  bool isHalved(mlir::Value target) const;
  void add(mlir::Value target, Val term, Val at);
  /// Reads an element of a copy.
  Val read(mlir::Value target, Val at);

  Emitter &e;
  bool hasThreads;
  int64_t capacity;
  int32_t blockSize;
  llvm::MapVector<mlir::Value, mlir::Value> copies;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_COPIES_H
