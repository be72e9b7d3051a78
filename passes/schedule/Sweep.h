//===- Sweep.h - Numbering the points of a box in groups ------------------===//

#ifndef INGOT_PASSES_SCHEDULE_SWEEP_H
#define INGOT_PASSES_SCHEDULE_SWEEP_H

#include "dialects/support/Emitter.h"

namespace ingot {

/// Divides indices by a number that the host knows, with a multiplication and a
/// shift (Granlund and Montgomery, PLDI 1994).
class Divider {
public:
  /// Emits what the host computes. Narrow indices are below 2^31.
  explicit Divider(Val extent, bool isNarrow = false);

  /// The quotient and the remainder.
  std::pair<Val, Val> divide(Val index) const;

private:
  Val divisor, multiplier, shift;
};

/// Cuts the points of a box, in row-major order, into groups of `lanes`.
class Sweep {
public:
  /// Emits what the host computes. With `isByRows`, each row starts a group.
  Sweep(Emitter &e, llvm::ArrayRef<Val> extents, unsigned lanes,
        bool isByRows = true, bool isNarrow = false);

  /// Its lanes are at `first` and after, along a line of `length`: the row at
  /// `row`, or the whole box.
  struct Group {
    Vals row;
    Val first, length;
  };

  Val getGroupCount() const { return groupCount; }
  Group locate(Val number) const;
  /// The position of each lane along the group's line.
  Val getPositions(const Group &group) const {
    return spreadLanes(group.first, lanes);
  }
  /// The point at a position on the group's line, or at a vector of them.
  Vals getPoint(const Group &group, Val position) const;

private:
  Vals delinearize(Val position) const;

  size_t rank;
  int64_t lanes;
  bool isByRows;
  Val length, groupCount;
  /// For each axis after the first.
  llvm::SmallVector<Divider, 2> dividers;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_SWEEP_H
