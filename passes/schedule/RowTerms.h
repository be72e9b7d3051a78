//===- RowTerms.h - Dealing out a row's terms, and taking its totals ------===//

#ifndef INGOT_PASSES_SCHEDULE_ROWTERMS_H
#define INGOT_PASSES_SCHEDULE_ROWTERMS_H

#include "passes/schedule/ProductRow.h"

namespace ingot {

/// Deals the terms of a row evenly to a crew, however long its links are.
class TermDealer {
public:
  TermDealer(Crew &crew, fuse::MultiplyRowOp op);

  /// The columns from `begin` up to `end`.
  struct Window {
    Val begin, end;
  };
  /// For all the crew, which meets at the end. Returns the first column of a
  /// term that is past the window, if there is a window and such a term.
  Val forEach(ProductRow &row, std::optional<Window> window, bool usesValues,
              llvm::function_ref<void(Val column, Val value)> body);
  /// Combines `value` into an element of `totals`, from the `body` of that.
  void accumulate(ProductRow &row, const SharedArray &totals, Val index,
                  Val value);

  /// The type of the elements of such totals, and conversions to and from it.
  mlir::Type getTotalType() const;
  Val encode(Val value) const { return value.bitcast(getTotalType()); }
  Val decode(Val total) const { return total.bitcast(valueType); }

private:
  /// Narrows `link` to the window, and gives its first column past that.
  Val clip(ProductRow &row, ProductRow::Link &link, const Window &window);
  /// Whether the crew takes one link at a time. Its columns differ, so there is
  /// then no need for atomics, and the order is that of a plain loop.
  bool isOneByOne(bool usesValues) const;

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  mlir::Type valueType;
  /// For each of a batch of links: the terms before its own, where its own lie
  /// if they are counted from the batch's first, and its factor.
  SharedArray starts, origins, factors;
};

/// Makes the use of a row's columns and totals that its op asks for.
class EntrySink {
public:
  EntrySink(Crew &crew, fuse::MultiplyRowOp op);

  /// Whether the entries must come in order of column.
  bool needsOrder() const;

  // For all the crew. The *state* belongs to each thread.
  Vals start(ProductRow &row);
  /// Takes `count` more entries, whose columns and totals `read` gives.
  Vals add(ProductRow &row, llvm::ArrayRef<Val> state, Val count,
           llvm::function_ref<std::pair<Val, Val>(Val index)> read);
  /// Returns the op's result.
  Val finish(ProductRow &row, llvm::ArrayRef<Val> state);

private:
  /// What `visit` gives for an entry, or for none if `index` is past `count`.
  ProductRow::Visited
  visitIfAny(ProductRow &row, Val index, Val count, Val &column,
             llvm::function_ref<std::pair<Val, Val>(Val)> read);
  Vals offer(ProductRow &row, llvm::ArrayRef<Val> state, Val column,
             const ProductRow::Visited &visited);
  /// Sorts the `held` candidates, and returns the state that keeps the best.
  Vals prune(ProductRow &row, Val held);
  Val takesAll(ProductRow &row) const;

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  /// For `RowUse::Best`: the candidates' keys, columns and payloads.
  llvm::SmallVector<SharedArray, 3> candidates;
  int64_t capacity = 0;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_ROWTERMS_H
