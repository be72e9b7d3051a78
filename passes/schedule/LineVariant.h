//===- LineVariant.h - Reducing lines of any lengths, evenly --------------===//
//
// Write each line as an *item* for each of its positions, and then one for its
// end. That list is cut into *pieces* of one size, so neither a long line nor a
// run of empty ones unbalances the work (Merrill and Garland, SC 2016):
//
//   x x | | x x x  :  x x x x x x x  :  x x | x | |
//   done    tail      tail              head
//
// The first launch computes the points of the lines that lie within a piece. A
// second, the *join*, combines the tails and the head of each other line. Where
// the cuts fall depends on the offsets alone, so every run gives the same bits.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SCHEDULE_LINEVARIANT_H
#define INGOT_PASSES_SCHEDULE_LINEVARIANT_H

#include "passes/schedule/Lines.h"
#include "passes/schedule/Variants.h"

namespace ingot {

class LineVariant : public Variant {
protected:
  /// If `isMasked`, the last vector of a line may be cut short.
  LineVariant(const Job &job, unsigned lanes, bool isMasked = false);

  /// A vector of the points that share a line.
  struct Group {
    Val number;
    /// The index, less the line, of its first lane and of every lane.
    Vals first, all;
    Val mask;
  };

  // On the host.
  Val countItems() const;
  void cutPieces(int64_t size);
  /// Finishes the lines that were cut.
  mlir::Operation *launchJoin(llvm::StringRef symbol);

  // On the device.
  Val getFirstItem(Val line) const { return lines.getOffset(line) + line; }
  /// Whether `line` ends at `item` or later.
  Val reaches(Val line, Val item) const {
    return getFirstItem(line + 1) > item;
  }
  /// Tells the join whether the piece has a head. `line` is its first, and
  /// `range` that line's offsets.
  void notePiece(Val piece, Val line, llvm::ArrayRef<Val> range);
  Group locate(Val number) const;
  Monoid getMonoid() const;
  Vals emitTerms(Val line, Val position, const Group &group);
  /// For a vector of `count` positions, if there is no other vector.
  Vals emitTermsAtOnce(Val line, Val positions, unsigned count);
  /// Computes the group's points if their line lies wholly in the piece, and
  /// otherwise leaves `totals` to the join.
  void finishLine(Val piece, Val line, Val isBegun, Val isUnfinished,
                  const Group &group, llvm::ArrayRef<Val> totals);

  llvm::SmallVector<mlir::Operation *, 2> sums;
  /// Unless there is only one line, it is the map's first axis.
  bool hasLineAxis;
  Lines lines;
  unsigned lanes;
  bool isMasked;
  Sweep columns;
  int64_t pieceSize = 0;
  Val pieceCount;

private:
  Widener enter(Val line, const Group &group);
  Vals emitTerms(Widener widener, Val position);
  void emitPoints(Val line, const Group &group, llvm::ArrayRef<Val> totals);
  /// `side` is 0 for a piece's head, the line that an earlier piece began and
  /// it ends, and 1 for its tail, the line that it leaves unfinished.
  Val getAddress(Val side, int64_t word, Val piece, Val group) const;
  /// A partial total, from the address of each of its words.
  Vals loadWords(llvm::function_ref<Val(int64_t)> locateWord);
  void emitJoin(Val piece, Val number);

  int64_t words = 0;
  Val partials;
};

/// Whether a line of `map` has more than one point.
bool hasColumns(const FlatMap &map);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_LINEVARIANT_H
