//===- Mixing.cpp - Derivatives that would be sums of several -------------===//

#include "dialects/tangent/Mixing.h"

#include "dialects/ode/OdeOps.h"
#include "dialects/tangent/Differentiator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace ingot::array;

namespace ingot::tangent {

/// For arrays, the axes along which they depend on different elements of the
/// variable.
using Spread = DenseMap<Value, llvm::SmallBitVector>;

static bool isSpread(const Spread &spread, Value array, size_t axis) {
  auto found = spread.find(array);
  return found != spread.end() && found->second[axis];
}

/// Whether `index`, of the body of `op`, picks among the variable's elements.
static bool picksElements(Value index, const Spread &spread) {
  return llvm::any_of(index.getUsers(), [&](Operation *user) {
    SmallVector<OpFoldResult> indices;
    if (auto read = dyn_cast<tensor::ExtractOp>(user))
      indices = getAsOpFoldResult(read.getIndices());
    else if (auto view = dyn_cast<ViewOp>(user))
      for (const WindowAxis &entry : view.getWindow())
        indices.push_back(entry.offset);
    return llvm::any_of(llvm::enumerate(indices), [&](auto entry) {
      return entry.value() == OpFoldResult(index) &&
             isSpread(spread, user->getOperand(0), entry.index());
    });
  });
}

static llvm::SmallBitVector findSpread(Operation *op, int64_t rank,
                                       const Spread &spread) {
  llvm::SmallBitVector axes(rank);
  if (auto view = dyn_cast<ViewOp>(op)) {
    for (auto [axis, entry] : llvm::enumerate(view.getWindow()))
      if (entry.axis != WindowAxis::Fixed &&
          isSpread(spread, view.getSource(), axis))
        axes.set(entry.axis);
  } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
    for (int64_t axis = 0, kept = 0; kept < rank; ++axis)
      if (!reduce.isReduced(axis))
        axes[kept++] = isSpread(spread, reduce.getSource(), axis);
  } else if (isa<GenerateOp, ode::EnsembleOp>(op)) {
    for (BlockArgument index : op->getRegion(0).getArguments())
      axes[index.getArgNumber()] = picksElements(index, spread);
  } else if (isa<ApplyOp, ConvertOp, ScanOp, CheckOp, VariableOp, SizedOp,
                 tensor::CastOp>(op)) {
    for (Value operand : op->getOperands())
      axes |= spread.lookup(operand);
  }
  return axes;
}

/// Whether an element of an array in `solve` may depend on other elements.
static bool isCoupled(ode::SolveOp solve) {
  return solve.getBody()
      .walk([](Operation *op) {
        bool reads = llvm::any_of(op->getOperands(), [](Value operand) {
          auto type = dyn_cast<RankedTensorType>(operand.getType());
          return type && type.getRank() > 0 &&
                 isa<FloatType>(type.getElementType());
        });
        return reads && isa<ReduceOp, ScanOp, ReduceEntriesOp, ViewOp,
                            tensor::ExtractOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether one trajectory of `op` gets several elements, and couples them.
static bool mixesInModel(ode::EnsembleOp op, const Spread &spread) {
  Block &body = op.getBody().front();
  auto takesSeveral = [&](OpOperand &use) {
    auto found = spread.find(use.get());
    auto view = dyn_cast<ViewOp>(use.getOwner());
    return found != spread.end() &&
           llvm::any_of(found->second.set_bits(), [&](unsigned axis) {
             return view ? view.getWindow()[axis].axis != WindowAxis::Fixed
                         : isa<ode::SolveOp, tensor::CastOp>(use.getOwner());
           });
  };
  return llvm::any_of(body,
                      [&](Operation &inner) {
                        return llvm::any_of(inner.getOpOperands(),
                                            takesSeveral);
                      }) &&
         llvm::any_of(body.getOps<ode::SolveOp>(), isCoupled);
}

namespace {
/// How the index along one axis of the variable follows from an element's.
struct Pick {
  /// The axis of one that a roll or the like has moved.
  static constexpr int64_t Shuffled = -2;
  bool operator==(const Pick &) const = default;

  /// As in `WindowAxis`.
  int64_t axis, offset, step;
};
} // namespace

/// Empty where that is not known.
using Picks = SmallVector<Pick, 2>;

static Picks followView(ViewOp view, Picks picks) {
  Window window = view.getWindow();
  for (Pick &pick : picks) {
    if (pick.axis == Pick::Shuffled)
      return {};
    if (pick.axis == WindowAxis::Fixed)
      continue;
    const WindowAxis &entry = window[pick.axis];
    std::optional<int64_t> offset = getConstantIntValue(entry.offset),
                           step = getConstantIntValue(entry.step);
    if (!offset || !step)
      return {};
    pick = {entry.axis, pick.offset + pick.step * *offset,
            entry.axis == WindowAxis::Fixed ? 0 : pick.step * *step};
  }
  return picks;
}

/// For an op that only moves the elements of an array along its axes, unlike a
/// reshape.
static Picks followShuffle(GenerateOp op, const DenseMap<Value, Picks> &known) {
  Block &body = op.getBody().front();
  auto read = body.back().getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (op.getNumResults() != 1 || !read ||
      read.getIndices().size() != body.getNumArguments() ||
      llvm::any_of(body, llvm::IsaPred<arith::DivSIOp, arith::DivUIOp,
                                       arith::RemSIOp, arith::RemUIOp>))
    return {};
  Picks picks = known.lookup(read.getTensor());
  for (Pick &pick : picks)
    if (pick.axis >= 0 &&
        read.getIndices()[pick.axis] != body.getArgument(pick.axis))
      pick = {Pick::Shuffled, 0, 0};
  return picks;
}

/// Fails if `op` joins elements that are known to differ.
static FailureOr<Picks> findPicks(Operation *op,
                                  const DenseMap<Value, Picks> &known) {
  if (auto view = dyn_cast<ViewOp>(op))
    return followView(view, known.lookup(view.getSource()));
  if (auto made = dyn_cast<GenerateOp>(op))
    return followShuffle(made, known);
  auto applied = dyn_cast<ApplyOp>(op);
  if (!isa<ApplyOp, ConvertOp, CheckOp, VariableOp>(op) ||
      (applied && llvm::is_contained(
                      {Function::Where, Function::Minimum, Function::Maximum},
                      applied.getFunction())))
    return Picks();
  Picks common;
  for (Value operand : op->getOperands()) {
    Picks own = known.lookup(operand);
    if (!own.empty() && !common.empty() && own != common)
      return failure();
    if (!own.empty())
      common = own;
  }
  return common;
}

Operation *findMixing(ArrayRef<Operation *> ops, VariableOp variable,
                      bool isByRows) {
  Spread spread;
  DenseMap<Value, Picks> known;
  for (Operation *step : ops) {
    if (auto ensemble = dyn_cast<ode::EnsembleOp>(step);
        ensemble && mixesInModel(ensemble, spread))
      return step;
    auto reduce = dyn_cast<ReduceOp>(step);
    auto scan = dyn_cast<ScanOp>(step);
    auto entries = dyn_cast<ReduceEntriesOp>(step);
    if ((entries && entries.getFactor() &&
         isSpread(spread, entries.getFactor(), 0)) ||
        (scan && isSpread(spread, scan.getSource(), scan.getAxis())) ||
        (reduce && !findsPosition(reduce.getKind()) &&
         llvm::any_of(reduce.getAxes(), [&](int64_t axis) {
           return isSpread(spread, reduce.getSource(), axis);
         })))
      return step;
    for (Value result : step->getResults()) {
      auto type = dyn_cast<RankedTensorType>(result.getType());
      if (!type || !isa<FloatType>(type.getElementType()))
        continue;
      llvm::SmallBitVector axes = findSpread(step, type.getRank(), spread);
      FailureOr<Picks> picks = findPicks(step, known);
      if (failed(picks))
        return step;
      if (isSameVariable(variable, step))
        for (auto [axis, size] :
             llvm::enumerate(type.getShape().drop_back(isByRows ? 1 : 0))) {
          axes[axis] = size != 1;
          if (size != 1)
            picks->push_back({static_cast<int64_t>(axis), 0, 1});
        }
      known[result] = *picks;
      spread[result] = axes;
    }
  }
  return nullptr;
}

} // namespace ingot::tangent
