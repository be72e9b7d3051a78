//===- TermDealer.h - Dealing out the terms of a product's row ------------===//

#ifndef INGOT_PASSES_SCHEDULE_PRODUCT_TERMDEALER_H
#define INGOT_PASSES_SCHEDULE_PRODUCT_TERMDEALER_H

#include "passes/schedule/product/ProductRow.h"

namespace ingot {

/// A crew takes a *batch* of links, one for each thread, and then their terms.
class TermDealer {
public:
  TermDealer(Crew &crew, fuse::MultiplyRowOp op);
  /// The shared memory that it takes, with two tracks and its crew.
  static int64_t countBytes(int32_t threads, fuse::MultiplyRowOp op);

  /// Remembers where the links of the first batch stood at the end of a window,
  /// which spares the next one a search.
  class Track {
  public:
    explicit Track(Crew &crew);
    void rewind() const;

  private:
    friend class TermDealer;
    Crew &crew;
    SharedArray cursors;
  };
  /// The columns from `begin` up to `end`. No term lies between it and the last
  /// one of its track.
  struct Window {
    Val begin, end;
    const Track &track;
    /// If set, a track that is no further behind, and whether this ends where
    /// that does.
    const Track *leader = nullptr;
    Val endsWithLeader = {};
    bool findsNext = false;
  };
  using Body = llvm::function_ref<void(Val column, Val value)>;
  /// For all the crew, which meets at the end. If the window `findsNext`,
  /// returns the first column of a term that is past it, or else 2^31 - 1.
  Val forEach(ProductRow &row, const Window *window, bool usesValues,
              Body body);
  /// Combines `value` into an element of `totals`, from the `body` of that.
  void accumulate(ProductRow &row, const SharedArray &totals, Val index,
                  Val value);

  /// The type of the elements of such totals, and conversions to and from it.
  mlir::Type getTotalType() const;
  Val encode(Val value) const { return value.bitcast(getTotalType()); }
  Val decode(Val total) const { return total.bitcast(valueType); }

private:
  /// Narrows `link` to the window, and gives its first column past that.
  Val clip(ProductRow &row, ProductRow::Link &link, const Window &window,
           Val isFirstBatch);
  /// The column and the value, unless there is no such term.
  Vals fetch(ProductRow &row, Val exists, Val position, Val factor);
  /// Gives a group of threads to each link.
  void dealLinks(ProductRow &row, Val count, Val length, Body body);
  /// Gives each warp as many terms, however long the links are.
  void dealTerms(ProductRow &row, Val count, Val length, Val origin, Body body);
  /// Whether the order in which terms are added must be that of a plain loop.
  bool isOrdered(bool usesValues) const;

  Crew &crew;
  Emitter &e;
  fuse::MultiplyRowOp op;
  mlir::Type valueType;
  /// For each link of the batch. A size is its length, or its end among all the
  /// terms.
  SharedArray sizes, origins, factors;
  /// The logarithm of the threads for each link. If those are the whole crew,
  /// their columns differ, and they need no atomics.
  Val groupBits;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_PRODUCT_TERMDEALER_H
