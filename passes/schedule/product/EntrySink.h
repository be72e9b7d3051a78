//===- EntrySink.h - Using the totals of a product's row ------------------===//

#ifndef INGOT_PASSES_SCHEDULE_PRODUCT_ENTRYSINK_H
#define INGOT_PASSES_SCHEDULE_PRODUCT_ENTRYSINK_H

#include "passes/schedule/product/ProductRow.h"

namespace ingot {

/// Makes the use of a row's columns and totals that its op asks for.
class EntrySink {
public:
  EntrySink(Crew &crew, fuse::MultiplyRowOp op);
  /// The shared memory that it takes.
  int64_t countBytes() const;

  /// Whether the entries must come in order of column.
  Val needsOrder(ProductRow &row) const;

  /// Gives the column and the total of an entry.
  using Read = llvm::function_ref<std::pair<Val, Val>(Val index)>;
  // For all the crew. The *state* belongs to each thread.
  Vals start(ProductRow &row);
  /// Takes `count` more entries.
  Vals add(ProductRow &row, llvm::ArrayRef<Val> state, Val count, Read read);
  /// Returns the op's result.
  Val finish(ProductRow &row, llvm::ArrayRef<Val> state);

private:
  /// Takes those that are kept, ranked from `rank`, and returns the next rank.
  Val takeKept(ProductRow &row, Val rank, Val count, Read read);
  /// Holds those that may be among the best.
  Vals offer(ProductRow &row, llvm::ArrayRef<Val> state, Val count, Read read);
  /// Sorts the `held` candidates, and returns the state that keeps the best.
  Vals prune(ProductRow &row, Val held);
  Val takesAll(ProductRow &row) const;
  Vals getFirstState(ProductRow &row) const;

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  /// For `RowUse::Best`: the candidates' keys, columns and payloads, and how
  /// many have asked for a place.
  llvm::SmallVector<SharedArray, 3> candidates;
  SharedArray asked;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_PRODUCT_ENTRYSINK_H
