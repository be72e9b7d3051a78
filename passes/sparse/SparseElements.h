//===- SparseElements.h - Evaluating a sparse expression at a position ----===//

#ifndef INGOT_PASSES_SPARSE_SPARSEELEMENTS_H
#define INGOT_PASSES_SPARSE_SPARSEELEMENTS_H

#include "passes/sparse/Slots.h"

#include <map>
#include <memory>

namespace ingot {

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

  /// Reads at an entry of `slots`, whose patterns therefore need no search. A
  /// dense array that varies with both the row and the column is then computed
  /// at that one position too, as it may be far too large to store.
  ElementReader(const Slots &slots, const Slots::Entry &entry);
  /// Likewise, at an entry of `matrix` that holds `value` and is not in memory.
  ElementReader(Val row, Val column, mlir::Value matrix, Val value);
  /// Likewise, where no operand is known to have an entry.
  static ElementReader atEntry(Val row, Val column);

  /// Whether reading `value` at an entry may take an array over all the slots.
  static bool mayTabulate(mlir::Value value);

  llvm::ArrayRef<Val> getIndex() const { return index; }
  /// Has the entry's element of `dense` be read from `memory`, whatever
  /// computes it.
  void assumeStored(mlir::Value dense, mlir::Value memory);

  /// `value` may also be a scalar, or dense.
  Element read(mlir::Value value, bool transposed = false);
  /// The element of `op`'s result, computed from those of its operands.
  Element compute(array::ApplyOp op, bool transposed = false);
  /// Whether any of `patterns` has the entry.
  Val isInAny(llvm::ArrayRef<array::PatternRef> patterns);

private:
  static constexpr unsigned Row = 1, Column = 2;
  /// An index, and on which of those it depends.
  struct Subscript {
    Val value;
    unsigned axes;
  };
  using Subscripts = llvm::SmallVector<Subscript, 4>;

  bool isStored(mlir::Value dense) const;
  Val readMatrix(mlir::Value value, bool transposed);
  Val readDense(mlir::Value value, const Subscripts &at);
  /// Null if its op is of a kind that only gives whole arrays.
  Val computeDense(mlir::OpResult result, const Subscripts &at);
  Val reduceAt(array::ReduceOp op, const Subscripts &at);
  /// Emits an array of `op`'s elements at all the slots.
  mlir::Value reduceAtSlots(array::ReduceOp op, bool transposed);
  Val readTerm(array::ReduceOp op, Subscripts at, Val term);
  Subscripts getSubscripts(bool transposed) const;
  /// If `at` is the index or its transpose, whether it is the transpose.
  std::optional<bool> matchIndex(const Subscripts &at) const;
  Element readSparse(mlir::Value value, bool transposed);
  Element readStored(mlir::Value matrix, bool transposed);
  Slots::Source search(array::PatternRef pattern);

  Emitter &e;
  Vals index;
  bool isAtEntry = false;
  const Slots *slots = nullptr;
  Val slot;
  llvm::SmallVector<Slots::Source, 2> sources;
  llvm::SmallPtrSet<mlir::Value, 4> stored;
  /// Dense elements that are in scope, by their array and then their index.
  std::map<std::vector<const void *>, Val> computed;
  /// What `reduceAtSlots` gave, here or in a reader that it made.
  using Reductions =
      llvm::DenseMap<std::pair<mlir::Operation *, unsigned>, mlir::Value>;
  std::shared_ptr<Reductions> reductions = std::make_shared<Reductions>();
  /// How many dense elements it has computed.
  size_t steps = 0;
  /// How many loops deep the code is. What `known` holds is outside them all.
  unsigned depth = 0;
  /// Keyed on a matrix and whether it is read transposed.
  llvm::DenseMap<std::pair<mlir::Value, unsigned>, Element> known;
};

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_SPARSEELEMENTS_H
