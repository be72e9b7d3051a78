//===- Slots.h - Numbering the entries that an expression may have --------===//

#ifndef INGOT_PASSES_SPARSE_SLOTS_H
#define INGOT_PASSES_SPARSE_SLOTS_H

#include "passes/sparse/Merge.h"
#include "passes/support/Locals.h"

#include <optional>

namespace ingot {

/// The patterns that have been sorted by their other axis.
class Flips {
public:
  explicit Flips(bool isForCpu) : isForCpu(isForCpu) {}

  /// Sorts where `matrix` is defined, so that no loop repeats that.
  /// `needsOffsets` says that the caller would tabulate those. Either result
  /// serves any caller.
  const StoredPattern &get(Emitter &e, mlir::Value matrix, bool needsOffsets);
  void forget(mlir::Value matrix) { patterns.erase(matrix); }

private:
  bool isForCpu;
  llvm::DenseMap<mlir::Value, StoredPattern> patterns;
};

/// Numbers from 0, in order of line and then of minor index, of which each
/// stands for at most one entry. Work on entries is a map over slots.
class Slots {
public:
  /// The positions of `pattern`.
  Slots(Emitter &e, array::PatternRef pattern);
  /// For the entries of any of `patterns`, by rows or by columns. Unless
  /// `needsOffsets`, `getOffset` must not be called.
  Slots(Emitter &e, const array::Patterns &patterns, bool isByRows,
        bool needsOffsets, Flips &flips);
  /// For all elements of a dense matrix.
  Slots(Val rows, Val columns, bool isByRows);

  /// What one of the patterns has at a slot.
  struct Source {
    array::PatternRef pattern;
    /// The place means nothing unless the entry is present.
    Val isPresent, place;
  };
  struct Entry {
    Val slot;
    /// If it is not used, the indices are still in range.
    Val isUsed, row, column;
    llvm::SmallVector<Source, 2> sources;
  };

  Emitter &getEmitter() const { return e; }
  Val getCount() const { return count; }
  Val getLineCount() const { return lineCount; }
  bool isByRows() const { return byRows; }
  /// The first slot from `line` on.
  Val getOffset(Val line) const;
  /// Any slot is safe. For a map's own point, and outside any branch, it is
  /// fast. Null if `getEntry` reads the line in any case.
  Val findLine(Val slot) const;
  /// `slot` must be below the count.
  Entry getEntry(Val slot, Val line) const;
  Entry getEntry(Val slot) const { return getEntry(slot, findLine(slot)); }
  /// Whether `forEachEntry` may be called.
  bool canWalk() const { return !stored.empty() && !isListed; }
  /// Visits the entries of `line` in order, by merging its patterns there.
  void forEachEntry(Val line, Locals &locals,
                    llvm::function_ref<void(const Entry &)> visit) const;
  /// The set of slots that are used, if there are several patterns.
  mlir::Value tabulateUsed() const;

  /// Arrays over the slots may be emitted after this op. Null in a thread.
  mlir::Operation *getAnchor() const { return anchor; }

private:
  void dropAnchor();

  Emitter &e;
  bool byRows;
  /// Whether lines are read from the patterns' own lists.
  bool isListed = false;
  array::Patterns patterns;
  llvm::SmallVector<StoredPattern, 2> stored;
  llvm::SmallVector<MergedPattern> merged;
  Val count, lineCount, denseWidth;
  mlir::Operation *anchor = nullptr;
};

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_SLOTS_H
