//===- ProductRow.h - One row of a product of sparse matrices -------------===//

#ifndef INGOT_PASSES_SCHEDULE_PRODUCTROW_H
#define INGOT_PASSES_SCHEDULE_PRODUCTROW_H

#include "passes/schedule/Crew.h"
#include "passes/schedule/Widen.h"

namespace ingot {

/// The regions and operands of a `fuse.multiply_row`, at one point of its map.
/// Columns are `i32`s.
class ProductRow {
public:
  /// Emits what the map does ahead of the op.
  ProductRow(Emitter &e, const FlatMap &map, Val row);
  static fuse::MultiplyRowOp find(const FlatMap &map);

  struct Link {
    Val begin, end, factor;
  };
  struct Visited {
    Val isKept, payload, key;
  };

  Val get(mlir::Value operand) {
    return widener.getWide(mlir::ValueRange(operand))[0];
  }
  Link link(Val position);
  /// The column and the value.
  std::pair<Val, Val> term(Val position, Val factor);
  Val getColumn(Val position) { return term(position, getIdentity()).first; }
  Visited visit(Val column, Val value);
  void take(Val column, Val payload, Val rank);
  /// Emits what the map does after the op.
  void finish(Val result);

  Val getIdentity() const;
  Val combine(Val a, Val b) const;
  /// For the op's result.
  Monoid getMonoid() const;

  fuse::MultiplyRowOp op;

private:
  Vals call(mlir::Region &region, llvm::ArrayRef<Val> arguments);

  Emitter &e;
  Widener widener;
};

/// Whether the totals matter, and not just which columns have terms.
bool needsValues(fuse::MultiplyRowOp op);
bool keepsAll(fuse::MultiplyRowOp op);
/// Whether only the number of columns matters.
inline bool onlyCounts(fuse::MultiplyRowOp op) {
  return op.getUse() == fuse::RowUse::Count && keepsAll(op);
}

/// Merges the right matrix's rows in one thread's registers. There are at most
/// `MostMergedLinks`. Returns the op's result. It is not for `RowUse::Best`.
Val mergeRow(Emitter &e, ProductRow &row);
inline constexpr int64_t MostMergedLinks = 8;

/// Has a crew compute rows, in its shared memory.
class RowAccumulator {
public:
  virtual ~RowAccumulator() = default;
  /// For all the crew. Returns the op's result.
  virtual Val compute(ProductRow &row) = 0;
};

/// For rows of at most `capacity` columns, which is a power of two.
std::unique_ptr<RowAccumulator>
makeHashAccumulator(Crew &crew, fuse::MultiplyRowOp op, int64_t capacity);
/// For any row.
std::unique_ptr<RowAccumulator> makeBitmapAccumulator(Crew &crew,
                                                      fuse::MultiplyRowOp op);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_PRODUCTROW_H
