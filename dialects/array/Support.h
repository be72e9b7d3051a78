//===- Support.h - Where a sparse expression can have entries -------------===//

#ifndef INGOT_DIALECTS_ARRAY_SUPPORT_H
#define INGOT_DIALECTS_ARRAY_SUPPORT_H

#include "dialects/array/ArrayOps.h"

namespace ingot::array {

/// The pattern of a stored matrix, seen as it is or transposed. Matrices that
/// differ only by an `array.refill` have the same one.
struct PatternRef {
  StoredAttr getStorage() const { return array::getStorage(matrix.getType()); }
  /// Whether its entries lie in memory row by row, as it is seen.
  bool isByRows() const {
    return (getStorage().getFormat() != Format::Csc) != isTransposed;
  }
  bool operator==(const PatternRef &) const = default;

  mlir::Value matrix;
  bool isTransposed = false;
};

using Patterns = llvm::SmallVector<PatternRef, 2>;

PatternRef getPattern(mlir::Value stored, bool isTransposed = false);

/// What is known of a sparse expression's entries, whatever the values are.
struct Support {
  /// Whether it has an entry wherever any of `cover` does.
  bool isUnion() const;
  /// The pattern whose entries are exactly its own, if there is one.
  std::optional<PatternRef> getExact() const;

  /// Wherever it has an entry, at least one of these does.
  Patterns cover;
  /// It has an entry wherever any of these does, and only where all of those
  /// do.
  Patterns sufficient, necessary;
};

Support findSupport(mlir::Value sparse);

/// The format in which a sparse expression is cheapest to store.
Format getNaturalFormat(mlir::Value sparse);

/// The type of `matrix`, dense or sparse, once it is stored in `format`. Its
/// indices are as wide as its operands', but offsets that count new entries
/// have 64 bits.
mlir::RankedTensorType getStoredType(mlir::Value matrix, Format format);

/// `matrix` itself if it is stored in `format`, and otherwise an `array.store`.
mlir::Value store(Emitter &e, mlir::Value matrix, Format format);
/// Emits an `array.refill`.
mlir::Value refill(Emitter &e, mlir::Value matrix, mlir::Value values);
/// Emits an `array.sample`.
mlir::Value sample(Emitter &e, mlir::Value source, mlir::Value matrix,
                   mlir::StringAttr complaint = {});

/// An `array.product`, whose indices are as wide as those of `right`.
ProductOp multiply(Emitter &e, Reduction kind, Function times, mlir::Value left,
                   mlir::Value right);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_SUPPORT_H
