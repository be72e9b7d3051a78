//===- TileSorter.h - A block that sorts a tile by a digit ----------------===//
//
// Each warp goes in order through a run of the tile's items. Ballots tell a
// thread which others of the warp have its digit, and one of those advances the
// warp's counter for them all. Sums of the counters then give each item its
// place, to which its values move through shared memory.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_TILESORTER_H
#define INGOT_PASSES_SCHEDULE_TILESORTER_H

#include "dialects/fuse/FuseOps.h"
#include "passes/schedule/Crew.h"

namespace ingot {

class TileSorter {
public:
  /// There is a thread for each digit, and it has an item for each *turn*.
  static constexpr int32_t BlockSize = fuse::DigitCount;
  static constexpr int Turns = fuse::TileLength / BlockSize;
  /// While one block sorts, another should be waiting for memory. A third would
  /// leave too few registers.
  static constexpr int32_t BlocksAtOnce = 2;

  /// Emits into a device function, for `size` items.
  TileSorter(Crew &crew, Val size);

  /// The place in the tile of this thread's item, which may be past the end.
  /// Those of adjacent threads are adjacent.
  Val getPlace(int turn) const { return first + turn * WarpSize; }

  using GetDigit = llvm::function_ref<Val(llvm::ArrayRef<Val> item)>;
  /// Replaces this thread's `items` with those that come to their places, and
  /// returns where those begin whose digit is its number. For all of the crew.
  Val sort(llvm::MutableArrayRef<Vals> items, GetDigit getDigit);

private:
  Val getCounter(Val digit) const { return warp * fuse::DigitCount + digit; }
  /// How many earlier items of this warp have `digit`. Counts the item too.
  Val rankInWarp(Val digit, Val isInTile);
  /// Turns each counter into the place of the first item that it counted.
  Val sumCounters();
  void move(llvm::MutableArrayRef<Vals> items, llvm::ArrayRef<Val> places);

  Emitter &e;
  Crew &crew;
  Val size, warp, lane, first;
  /// By warp and digit.
  SharedArray counters;
  /// A word of each item.
  SharedArray passage;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_TILESORTER_H
