//===- StoredPattern.h - Reading the arrays of a sparse matrix ------------===//

#ifndef INGOT_PASSES_SPARSE_STOREDPATTERN_H
#define INGOT_PASSES_SPARSE_STOREDPATTERN_H

#include "dialects/array/Support.h"
#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// The operands of the `array.assemble` that a stored matrix is, or could be.
struct Parts {
  /// For an argument, emits what takes it apart, where it is defined.
  static Parts of(mlir::Value matrix);
  mlir::Value assemble(Emitter &e, mlir::Type type) const;

  mlir::Value rows, columns, entries, major, minor, values;
};

/// The entries of a matrix, sorted by *line* and then by *minor* index. The
/// lines are its rows or its columns. A *position* counts entries in that
/// order, and is their place unless the pattern has been flipped.
class StoredPattern {
public:
  StoredPattern(Emitter &e, mlir::Value matrix);
  /// Emits what sorts the entries by the other axis. `about` is for `explain`.
  StoredPattern flip(bool isForCpu, const llvm::Twine &about) const;
  /// Likewise on a CPU, most often in one pass, which gives the offsets too.
  StoredPattern flipByCounting(const llvm::Twine &about) const;

  struct Flipped {
    llvm::SmallVector<mlir::Value> arrays;
    /// Of the other axis.
    mlir::Value offsets;
  };
  using Elements = llvm::function_ref<Vals(Val position, Val line)>;
  /// Emits what `getElements` gives for each position and its line, sorted by
  /// the other axis.
  Flipped tabulateFlipped(bool isForCpu, mlir::TypeRange elements,
                          mlir::Type offset, Elements getElements,
                          const llvm::Twine &about) const {
    return isForCpu ? countFlipped(elements, offset, getElements, about)
                    : sortFlipped(elements, offset, getElements, about);
  }

  Val getEntryCount() const { return e(entries); }
  Val getLineCount() const { return e(lines); }
  /// Whether each entry has its line, as in COO, in the place of offsets.
  bool listsLines() const { return isListed; }
  mlir::Type getMajorType() const { return mlir::getElementTypeOrSelf(major); }
  mlir::Type getMinorType() const { return mlir::getElementTypeOrSelf(minor); }
  /// An integer that holds any position.
  mlir::Type getPositionType() const {
    return isListed ? e.getI64Type() : getMajorType();
  }

  Val getMinor(Val position) const { return read(minor, position); }
  Val getPlace(Val position) const {
    return places ? read(places, position) : position;
  }
  Val findLine(Val position) const;
  /// The first position of `line`, and the one after its last.
  std::pair<Val, Val> findRange(Val line) const;
  /// Whether there is an entry at these indices, and if so its position.
  std::pair<Val, Val> find(Val line, Val index) const;

  /// If it lists lines, emits an array of offsets, which `getOffset` needs.
  void tabulateOffsets();
  Val getOffset(Val line) const { return read(offsets, line); }

private:
  Val read(mlir::Value array, Val at) const {
    return e.load(array, {at}).to(e.getIndexType());
  }
  Val searchForLine(Val line, Val begin) const;
  Flipped countFlipped(mlir::TypeRange elements, mlir::Type offset,
                       Elements getElements, const llvm::Twine &about) const;
  Flipped sortFlipped(mlir::TypeRange elements, mlir::Type offset,
                      Elements getElements, const llvm::Twine &about) const;

  Emitter &e;
  bool isListed;
  mlir::Value entries, lines, minors, major, minor, offsets, places;
};

/// "the entries of G (csr)", for `explain`.
std::string describeEntries(mlir::Value matrix);

/// Likewise, with why they are sorted by their other axis.
std::string describeFlip(mlir::Value matrix);

/// Checks that indices of `type` can count `size`, which is a number of `axis`.
void requireFits(Val size, mlir::IntegerType type, llvm::StringRef axis);

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_STOREDPATTERN_H
