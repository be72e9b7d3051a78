//===- Buckets.h - A counting sort, for a CPU -----------------------------===//
//
// The items are cut into a *part* for each core. Each part counts its keys.
// Sums of those counts tell where its first item of each key goes, and it then
// moves its items in order. The result does not depend on the number of parts.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SORT_BUCKETS_H
#define INGOT_PASSES_SORT_BUCKETS_H

#include "dialects/support/Emitter.h"

namespace ingot {

class Buckets {
public:
  /// Emits the counting of `count` items. With a `length`, each row of that
  /// many is sorted by itself. `getKey` gives an item's key, which is below
  /// `keyCount`. `position` is an integer that can count all the items.
  Buckets(Val count, Val length, Val keyCount,
          std::function<Val(Val item)> getKey, mlir::Type position,
          const llvm::Twine &about);

  /// How many items of the first row have a lower key. It may be `keyCount`.
  Val countBelow(Val key) const;

  /// Stores `values` in the place of `item`.
  using Put = llvm::function_ref<void(Val item, llvm::ArrayRef<Val> values)>;
  /// Emits new vectors of `elements`, in the order of the keys. `visit` must
  /// put each item from `begin` to `end`, in order.
  mlir::ValueRange
  move(mlir::TypeRange elements,
       llvm::function_ref<void(Val begin, Val end, Put put)> visit) const;

private:
  /// Advances the counter of an item's key, and gives what it was.
  using Advance = llvm::function_ref<Val(Val item)>;
  /// The counters are the last of `updates`.
  mlir::ValueRange
  forEachPart(mlir::ValueRange updates,
              llvm::function_ref<void(Val begin, Val end, Advance)> body) const;

  Emitter &e;
  Val count, rowCount, rowLength, parts;
  std::function<Val(Val)> getKey;
  mlir::Type position;
  std::string about;
  /// By row and key, and by row, part and key.
  mlir::Value ends, starts;
};

} // namespace ingot

#endif // INGOT_PASSES_SORT_BUCKETS_H
