//===- ProductRow.h - One row of a product of sparse matrices -------------===//

#ifndef INGOT_PASSES_SCHEDULE_PRODUCT_PRODUCTROW_H
#define INGOT_PASSES_SCHEDULE_PRODUCT_PRODUCTROW_H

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
  void take(Val column, Val payload, Val rank, Val isKept = {});
  Val getGiven(Val rank);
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
/// `take` stands for the op's own.
Val mergeRow(
    Emitter &e, ProductRow &row,
    llvm::function_ref<void(Val column, Val payload, Val rank, Val isKept)>
        take);
inline constexpr int64_t MostMergedLinks = 8;

/// The bytes that shared memory holds a total in.
int64_t getTotalBytes(fuse::MultiplyRowOp op);
/// `value` as an integer of 32 or 64 bits, which shared memory can hold, and
/// back.
mlir::Type getHeldType(mlir::Type type);
Val toHeld(Val value);
Val fromHeld(Val held, mlir::Type type);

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
/// For any row, in at most `bytes` of shared memory.
std::unique_ptr<RowAccumulator>
makeBitmapAccumulator(Crew &crew, fuse::MultiplyRowOp op, int64_t bytes);
/// For `RowUse::Given`, in runs of `capacity` columns, which is a power of two.
/// Unless `isSplit`, no row has more.
std::unique_ptr<RowAccumulator> makeGivenAccumulator(Crew &crew,
                                                     fuse::MultiplyRowOp op,
                                                     int64_t capacity,
                                                     bool isSplit);
/// The largest capacity for that which fits `bytes` of shared memory.
int64_t countGivenCapacity(fuse::MultiplyRowOp op, int32_t threads,
                           int64_t bytes);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_PRODUCT_PRODUCTROW_H
