//===- Lowering.cpp - Sparse ops as dense ones and maps -------------------===//

#include "passes/sparse/Lowering.h"

#include "dialects/array/Sparsity.h"
#include "dialects/host/HostOps.h"
#include "passes/sparse/Product.h"
#include "passes/sparse/ProductForms.h"
#include "passes/support/Cleanup.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

namespace {
class Lowering {
public:
  Lowering(func::FuncOp kernel, SparseOptions options)
      : e(kernel.getLoc(), kernel.getContext()), options(options),
        flips(options.isForCpu) {}

  /// Has a product that `op` multiplies by a mask be computed there alone.
  void applyMask(ApplyOp op);
  void lowerBlock(Block &block);

  /// What `explain` says of the products that were avoided.
  SetVector<StringRef> rewrites;

private:
  /// Empty if `op` stays.
  SmallVector<Value> emitReplacement(Operation *op);

  /// Null unless `op` can take the entries of a product as they are computed.
  Value fuseWithProduct(Operation *op);
  Value fuseSum(ApplyOp op);
  /// If `byRows` is set, it says whether they are to be the rows of `sparse`,
  /// or its columns.
  std::optional<ProductRows> findRows(Value sparse, Operation *user,
                                      std::optional<bool> byRows);

  Emitter e;
  SparseOptions options;
  Flips flips;
};
} // namespace

std::optional<ProductRows> Lowering::findRows(Value sparse, Operation *user,
                                              std::optional<bool> byRows) {
  if (!ProductRows::canFuse(sparse, user))
    return std::nullopt;
  if (byRows == findProduct(sparse)->isTransposed)
    sparse = turnProduct(e, sparse);
  return ProductRows(e, sparse, options.isDeterministic);
}

void Lowering::applyMask(ApplyOp op) {
  if (getAbsence(op) != Absence::InAny ||
      !llvm::all_of(op.getOperandTypes(), isSparse))
    return;
  e.setInsertionPoint(op);
  e.setLoc(op.getLoc());
  for (unsigned side : {0, 1})
    for (PatternRef mask : findSupport(op.getOperand(1 - side)).necessary) {
      if (mask.isTransposed || mask.matrix.getDefiningOp<ProductOp>())
        continue;
      if (std::optional<ProductRows> rows =
              findRows(op.getOperand(side), op, mask.isByRows()))
        return op.setOperand(side, rows->restrictTo(mask.matrix));
    }
}

Value Lowering::fuseSum(ApplyOp op) {
  Value dense = op.getInputs().front();
  Value sparse = op.getInputs().back();
  bool isSubtracted = op.getFunction() == Function::Subtract;
  if (op.getFunction() == Function::Add && isSparse(dense.getType()))
    std::swap(dense, sparse);
  if ((op.getFunction() != Function::Add && !isSubtracted) ||
      isSparse(dense.getType()) || !isa<TensorType>(dense.getType()) ||
      !canMerge(Merge::Add, getElementTypeOrSelf(dense)))
    return {};
  std::optional<ProductRows> rows = findRows(sparse, op, std::nullopt);
  return rows ? rows->addTo(dense, isSubtracted) : Value();
}

Value Lowering::fuseWithProduct(Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ApplyOp sum) { return fuseSum(sum); })
      .Case([&](ProductOp product) {
        return ProductRows(e, product, options.isDeterministic)
            .store(product.getType());
      })
      .Case([&](StoreOp store) -> Value {
        bool byRows = getStorage(store.getType()).getFormat() != Format::Csc;
        RankedTensorType type =
            store.getType().cloneWithEncoding(StoredAttr::get(
                e.getContext(), byRows ? Format::Csr : Format::Csc,
                e.getI64Type(), getStorage(store.getType()).getMinorType()));
        std::optional<ProductRows> rows =
            findRows(store.getSource(), op, byRows);
        Value stored = rows ? rows->store(type) : Value();
        return !stored || type == store.getType()
                   ? stored
                   : StoreOp::create(e, store.getType(), stored);
      })
      .Case([&](SampleOp sample) {
        std::optional<ProductRows> rows = findRows(
            sample.getSource(), op, getPattern(sample.getMatrix()).isByRows());
        return rows
                   ? rows->sample(sample.getMatrix(), sample.getComplaintAttr())
                   : Value();
      })
      .Case([&](ReduceEntriesOp reduce) -> Value {
        StringRef name;
        if (Value result = options.mayReassociate
                               ? avoidProduct(e, reduce, name)
                               : Value()) {
          rewrites.insert(name);
          return result;
        }
        std::optional<ProductRows> rows =
            reduce.getFactor() ? std::nullopt
                               : findRows(reduce.getSource(), op,
                                          reduce.getType().getRank() == 0
                                              ? std::nullopt
                                              : std::optional(true));
        Value totals = rows ? rows->reduce(reduce.getKind()) : Value();
        if (!totals || reduce.getType().getRank() != 0)
          return totals;
        return e.make<ReduceOp>(reduce.getKind(), totals, ArrayRef<int64_t>{0});
      })
      .Case<TopkOp, ArgtopkOp>([&](auto best) {
        if (std::optional<ProductRows> rows =
                findRows(best.getSource(), op, true))
          best.getSourceMutable().set(rows->shortlist(e(best.getCount())));
        return Value();
      })
      .Default(Value());
}

SmallVector<Value> Lowering::emitReplacement(Operation *op) {
  using Values = SmallVector<Value>;
  if (Value fused = fuseWithProduct(op))
    return {fused};
  auto sum = dyn_cast<ApplyOp>(op);
  if (auto narrowing = dyn_cast<ConvertOp>(op))
    sum = narrowing.getSource().getDefiningOp<ApplyOp>();
  if (sum && !isSparse(sum.getType())) {
    Value updated = lowerSum(e, sum, getElementTypeOrSelf(op->getResult(0)));
    return updated ? Values{updated} : Values();
  }
  return TypeSwitch<Operation *, Values>(op)
      .Case<ReduceEntriesOp, StoreOp>([&](auto known) {
        return Values{lower(e, known, flips, options.isForCpu)};
      })
      .Case<CollectOp, TopkOp, ArgtopkOp>(
          [&](auto known) { return Values{lower(e, known, options.isForCpu)}; })
      .Case<SampleOp, TakeRowsOp>(
          [&](auto known) { return Values{lower(e, known)}; })
      .Case([&](OverlayOp overlay) { return Values(lower(e, overlay)); })
      .Default(Values());
}

void Lowering::lowerBlock(Block &block) {
  // Last to first, so that a conversion is met before the sum that it narrows,
  // what reads a dense array at entries still sees how it is computed, and the
  // ops that replace one are met in their turn.
  for (Operation *op = &block.back(); op;) {
    e.setInsertionPoint(op);
    e.setLoc(op->getLoc());
    bool isDead = isOpTriviallyDead(op);
    if (SmallVector<Value> results =
            isDead ? SmallVector<Value>() : emitReplacement(op);
        !results.empty()) {
      op->replaceAllUsesWith(results);
      isDead = true;
    }
    if (!isDead)
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          lowerBlock(inner);
    Operation *done = std::exchange(op, op->getPrevNode());
    if (isDead) {
      for (Value result : done->getResults())
        flips.forget(result);
      done->erase();
    }
  }
}

/// What the ops' verifiers leave to check, in a module that was written by
/// hand.
static LogicalResult checkSparseOps(func::FuncOp kernel) {
  Operation *terminator = kernel.front().getTerminator();
  for (auto [result, initial] : llvm::zip_equal(terminator->getOperands(),
                                                host::getInitialValues(kernel)))
    if (initial && isSparse(initial.getType()) &&
        getPattern(result).matrix != initial)
      return terminator->emitOpError(
          "must keep the pattern of an 'inout' matrix");
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (auto overlay = dyn_cast<OverlayOp>(op);
        overlay && !findSupport(overlay.getPattern()).getExact())
      return op->emitOpError("needs the pattern of one stored matrix");
    if (isa<AssembleOp>(op))
      return op->emitOpError("is not supported here");
    if (isa<StoreOp, CollectOp, ProductOp, TakeRowsOp, TopkOp, ArgtopkOp>(op) &&
        (op->getParentOfType<GenerateOp>() ||
         op->getParentOfType<fuse::MapOp>()))
      return op->emitError(
          "a thread cannot make a sparse matrix, or rank its entries; do that "
          "outside the comprehension or the model");
    return success();
  });
  return failure(result.wasInterrupted());
}

static void requireEnoughValues(RefillOp op) {
  if (auto sample = op.getValues().getDefiningOp<SampleOp>();
      sample && getPattern(sample.getMatrix()) == getPattern(op.getMatrix()))
    return;
  Emitter e(op.getLoc(), op);
  Val given = e.make<tensor::DimOp>(op.getValues(), 0);
  Val entries =
      e.make<tensor::DimOp>(UnpackOp::create(e, op.getMatrix()).getValues(), 0);
  host::RequireOp::create(e, equal(given, entries).get(),
                          "{} values cannot fill a matrix of {} entries",
                          toValues({given, entries}));
}

LogicalResult ingot::lowerSparseOps(func::FuncOp kernel,
                                    SparseOptions options) {
  auto hasSparse = [](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), isSparse)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!kernel.walk(hasSparse).wasInterrupted())
    return success();
  if (failed(checkSparseOps(kernel)))
    return failure();
  // Equal matrices must be one value, to be seen to share a pattern.
  simplify(kernel);
  kernel.walk(requireEnoughValues);
  Operation *terminator = kernel.front().getTerminator();
  kernel->setAttr(fuse::TrustsIndicesAttr, UnitAttr::get(kernel.getContext()));
  Lowering lowering(kernel, options);
  kernel.walk([&](ApplyOp op) { lowering.applyMask(op); });
  lowering.lowerBlock(kernel.front());
  if (!lowering.rewrites.empty())
    kernel->setAttr(fuse::RewritesAttr, Builder(kernel).getStrArrayAttr(
                                            lowering.rewrites.getArrayRef()));

  kernel.walk([](UnpackOp op) {
    if (isa<BlockArgument>(op.getSource()))
      return;
    Parts parts = Parts::of(op.getSource());
    op->replaceAllUsesWith(ValueRange{parts.major, parts.minor, parts.values});
  });
  simplify(kernel);
  Emitter e(terminator->getLoc(), terminator);
  for (OpOperand &result : terminator->getOpOperands())
    if (isSparse(result.get().getType()))
      result.set(Parts::of(result.get()).assemble(e, result.get().getType()));
  return success();
}
