//===- Lines.h - What the schedules of sparse lines share -----------------===//

#ifndef INGOT_PASSES_SCHEDULE_LINES_H
#define INGOT_PASSES_SCHEDULE_LINES_H

#include "dialects/fuse/FuseOps.h"
#include "passes/schedule/Team.h"

namespace ingot {

/// A search adds two indices, which must not overflow 32 bits.
inline constexpr int64_t MostNarrowItems = int64_t{1} << 29;

/// The `offsets` region of a `fuse.locate` or a `fuse.reduce_line`.
class Lines {
public:
  Lines(mlir::Region &offsets, Val count)
      : e(count.getEmitter()), offsets(offsets), count(count) {}

  Val getCount() const { return count; }
  /// Past the last line, it stays the same.
  Val getOffset(Val line) const;
  /// What `fuse.locate` gives.
  Val find(Val position) const;
  /// Likewise, for one position that a whole warp asks about together.
  Val findInWarp(Val position) const;
  /// Likewise, but quickly if `earlier`, the line of an earlier position, is
  /// near.
  Val findAfter(Val position, Val earlier) const;

private:
  Val getLast() const { return maximum(count - 1, 0); }

  Emitter &e;
  mlir::Region &offsets;
  Val count;
};

/// `Emitter::search` from 0, by all the threads of a warp, in a fifth of the
/// steps.
Val searchInWarp(Val end, llvm::function_ref<Val(Val)> isPast);

/// Combines what `load` gives from `begin` to `end`. Each thread of a warp has
/// its own range, but all help with a long one, so `load` must be the same for
/// all.
Vals combineInWarp(const Monoid &monoid, Val begin, Val end,
                   llvm::function_ref<Vals(Val)> load);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_LINES_H
