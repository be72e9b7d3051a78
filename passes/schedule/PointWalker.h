//===- PointWalker.h - A run of points, one after another -----------------===//

#ifndef INGOT_PASSES_SCHEDULE_POINTWALKER_H
#define INGOT_PASSES_SCHEDULE_POINTWALKER_H

#include "passes/schedule/Variants.h"

namespace ingot {

/// For a CPU's thread. An inner loop takes the points that share a row, or the
/// line of a sparse matrix.
class PointWalker {
public:
  /// Emits what the host computes.
  explicit PointWalker(const Job &job);

  /// Emits the points from `begin` to `end`, in row-major order.
  void emit(Val begin, Val end) const;

private:
  void emitEntries(Val begin, Val end) const;

  Emitter &e;
  const FlatMap &map;
  Val rowCount;
  /// Only if the map has several axes.
  std::optional<Sweep> rows;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_POINTWALKER_H
