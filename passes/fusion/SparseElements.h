//===- SparseElements.h - Evaluating a sparse expression at a position ----===//

#ifndef INGOT_PASSES_FUSION_SPARSEELEMENTS_H
#define INGOT_PASSES_FUSION_SPARSEELEMENTS_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// A stored matrix, seen as it is or transposed.
struct PatternSource {
  mlir::Value matrix;
  bool isTransposed = false;

  bool operator==(const PatternSource &) const = default;
};

/// A stored matrix that has an entry wherever the sparse expression `value`
/// does, if there is one.
std::optional<PatternSource> findCoveringPattern(mlir::Value value);

/// The space of the entries of a stored matrix.
fuse::Space getEntrySpace(Emitter &e, mlir::Value matrix);

/// Emits the element of any array at one position. A sparse expression is
/// evaluated from its stored operands, so no sparse intermediate ever exists.
class ElementReader {
public:
  struct Element {
    /// +0 where the element is absent.
    Val value;
    Val isPresent;
  };

  /// Reads at `index`. Sparse operands are searched for it.
  ElementReader(Emitter &e, llvm::ArrayRef<Val> index) : e(e), index(index) {}

  /// Reads at `entry`, a point of the entry space of `source`, which therefore
  /// needs no search.
  ElementReader(Emitter &e, PatternSource source, llvm::ArrayRef<Val> entry);

  llvm::ArrayRef<Val> getIndex() const { return index; }

  /// `value` may also be a scalar, or dense.
  Element read(mlir::Value value, bool transposed = false);
  /// The element of `op`'s result, computed from those of its operands.
  Element compute(array::ApplyOp op, bool transposed = false);

private:
  Element readSparse(mlir::Value value, bool transposed);
  Element search(mlir::Value matrix, bool transposed);

  Emitter &e;
  Vals index;
  /// Keyed on a sparse value and whether it is read transposed.
  llvm::DenseMap<std::pair<mlir::Value, unsigned>, Element> known;
};

} // namespace ingot

#endif // INGOT_PASSES_FUSION_SPARSEELEMENTS_H
