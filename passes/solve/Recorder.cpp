//===- Recorder.cpp - Saves and logs, fused with their readers ------------===//

#include "passes/solve/Recorder.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "dialects/array/Sizes.h"
#include <limits>

using namespace mlir;
using namespace ingot::array;

namespace ingot::ode {

constexpr double NaN = std::numeric_limits<double>::quiet_NaN();

//===----------------------------------------------------------------------===//
// Choosing the readers
//===----------------------------------------------------------------------===//

static bool isElementwise(Operation *op) {
  return isa_and_present<ApplyOp, ConvertOp>(op) &&
         llvm::none_of(op->getOperandTypes(), isSparse);
}

bool Recorder::isFold(Operation *op) const {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && reduce.isReduced(rank);
}

std::optional<Recorder::Sizes> Recorder::findPieceSizes(Operation *op) const {
  auto streamed = llvm::find_if(op->getOperands(), [&](Value operand) {
    return pieceSizes.contains(operand);
  });
  if (streamed == op->getOperands().end())
    return std::nullopt;
  Sizes sizes = pieceSizes.lookup(*streamed);
  if (isElementwise(op))
    return sizes;

  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    if (reduce.getAxes().empty() ||
        (isFold(op) ? findsPosition(reduce.getKind()) &&
                          (reduce.getAxes().size() > 1 || !sizes.empty())
                    : reduce.getAxes().front() < rank))
      return std::nullopt;
    for (int64_t axis : llvm::reverse(reduce.getAxes()))
      if (axis > rank)
        sizes.erase(sizes.begin() + (axis - rank - 1));
    return sizes;
  }

  // A view must keep the trajectories and the slots as they are.
  auto view = dyn_cast<ViewOp>(op);
  if (!view || view.getType().getRank() <= rank)
    return std::nullopt;
  SmallVector<OpFoldResult> shape =
      getMixedValues(view.getStaticSizes(), view.getSizes(), op->getContext());
  for (auto [axis, entry] : llvm::enumerate(view.getWindow())) {
    auto own = static_cast<int64_t>(axis);
    if (own > rank) {
      if (entry.axis != WindowAxis::Fixed && entry.axis <= rank)
        return std::nullopt;
      continue;
    }
    Value size = own < rank ? EnsembleOp(ensemble).getSizes()[own] : slotCount;
    if (entry.axis != own || !isZeroInteger(entry.offset) ||
        !isOneInteger(entry.step) ||
        !isEqualConstantIntOrValue(shape[own], size))
      return std::nullopt;
  }
  return llvm::map_to_vector(
      ArrayRef(shape).drop_front(rank + 1),
      [&](OpFoldResult size) { return e.index(size).get(); });
}

void Recorder::findReaders() {
  // The ops that must stay behind the ensemble, as they need it.
  DenseSet<Operation *> followers{ensemble};
  auto isLate = [&](Value value) {
    return followers.contains(value.getDefiningOp());
  };
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(std::next(ensemble->getIterator()),
                            std::prev(ensemble->getBlock()->end())))) {
    if (!op.walk([&](Operation *inner) {
             return llvm::any_of(inner->getOperands(), isLate)
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           }).wasInterrupted()) {
      op.moveBefore(ensemble);
      continue;
    }
    // What comes after a check may be safe only because of it.
    if (!isMemoryEffectFree(&op))
      return;
    followers.insert(&op);
    if (!llvm::all_of(op.getOperands(), [&](Value operand) {
          return pieceSizes.contains(operand) || !isLate(operand);
        }))
      continue;
    if (std::optional<Sizes> sizes = findPieceSizes(&op)) {
      readers.insert(&op);
      if (isFold(&op))
        folds.push_back({cast<ReduceOp>(op), *sizes});
      else
        pieceSizes[op.getResult(0)] = *sizes;
    }
  }
}

/// A reader that leads to no fold and no result saves no memory, and might take
/// more. It is better fused with what comes after it.
void Recorder::dropIdleReaders() {
  for (Operation *op : llvm::to_vector(llvm::reverse(readers)))
    if (!isFold(op) && llvm::none_of(op->getUsers(), [&](Operation *user) {
          return readers.contains(user) || isa<func::ReturnOp>(user);
        }))
      readers.remove(op);
}

/// Sums of `f32` are kept in `f64`, since their terms come one after another.
static Type getStateType(ReduceOp op) {
  Type element = getElementTypeOrSelf(op.getSource());
  return op.getKind() == Reduction::Sum && element.isF32()
             ? Float64Type::get(op.getContext())
             : element;
}

Recorder::Recorder(Locals &locals, Outputs &outputs, EnsembleOp ensemble,
                   ValueRange records)
    : locals(locals), e(locals.getEmitter()), outputs(outputs),
      ensemble(ensemble),
      rank(static_cast<int64_t>(ensemble.getSizes().size())) {
  for (OpOperand &part : ensemble.getBody().front().back().getOpOperands()) {
    auto record = llvm::find(records, part.get());
    Value result = ensemble.getResult(part.getOperandNumber());
    if (record == records.end() || result.use_empty())
      continue;
    ValueRange sizes = ensemble.getPartSizes(part.getOperandNumber());
    sources[result] = record - records.begin();
    slotCount = sizes.front();
    pieceSizes[result] = sizes.drop_front();
  }
  if (!isRead())
    return;
  findReaders();
  dropIdleReaders();

  SmallVector<Value> arrays(llvm::make_first_range(sources));
  for (Operation *op : readers)
    if (!isFold(op))
      arrays.push_back(op->getResult(0));
  for (Value array : arrays) {
    if (llvm::all_of(array.getUsers(),
                     [&](Operation *user) { return readers.contains(user); }))
      continue;
    Sizes sizes{slotCount};
    llvm::append_range(sizes, pieceSizes[array]);
    stored[array] = outputs.declare(getElementTypeOrSelf(array), sizes);
  }
  for (Fold &fold : folds)
    fold.output = outputs.declare(getElementTypeOrSelf(fold.op), fold.sizes);
}

//===----------------------------------------------------------------------===//
// Pieces
//===----------------------------------------------------------------------===//

static Val fillPiece(Val element, ValueRange sizes) {
  if (sizes.empty())
    return element;
  return generate(element.getEmitter(), sizes,
                  [&](ArrayRef<Val>) { return Vals{element}; })[0];
}

/// A piece without axes is a scalar.
static Val toPiece(Val array) {
  return cast<TensorType>(array.getType()).getRank() == 0
             ? array.getEmitter().load(array, {})
             : array;
}

Val Recorder::getPiece(Value array, const Sizes &sizes, Val slot,
                       Pieces &pieces) {
  if (!isa<TensorType>(array.getType()))
    return e(array);
  if (auto found = pieces.find(array); found != pieces.end())
    return found->second;
  // What is read in a loop is stored unless it is cheap, so arithmetic that
  // spans the ensemble is done here.
  if (isElementwise(array.getDefiningOp())) {
    Val piece = computePiece(array.getDefiningOp(), sizes, slot, pieces);
    return pieces[array] = piece;
  }
  auto read = [&](ArrayRef<Val> within) {
    Vals index(outputs.getPoint());
    index.push_back(slot);
    llvm::append_range(index, within);
    return Vals{e.load(array, index)};
  };
  return pieces[array] =
             (sizes.empty() ? read({}) : generate(e, sizes, read))[0];
}

/// Of a fold, it does the part that lies within the piece.
Val Recorder::computePiece(Operation *op, const Sizes &sizes, Val slot,
                           Pieces &pieces) {
  Vals operands;
  for (Value operand : op->getOperands().take_front(
           isa<ApplyOp>(op) ? op->getNumOperands() : 1))
    operands.push_back(getPiece(operand, sizes, slot, pieces));
  if (auto applied = dyn_cast<ApplyOp>(op))
    return apply(applied.getFunction(), operands);
  if (isa<ConvertOp>(op))
    return convert(operands[0], getElementTypeOrSelf(op->getResult(0)));

  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    SmallVector<int64_t> axes;
    for (int64_t axis : reduce.getAxes())
      if (axis > rank)
        axes.push_back(axis - rank - 1);
    return axes.empty()
               ? operands[0]
               : toPiece(e.make<ReduceOp>(reduce.getKind(), operands[0], axes));
  }

  Window window(ArrayRef(cast<ViewOp>(op).getWindow()).drop_front(rank + 1));
  if (window.empty())
    return fillPiece(operands[0], sizes);
  for (WindowAxis &entry : window)
    if (entry.axis != WindowAxis::Fixed)
      entry.axis -= rank + 1;
  return toPiece(e.make<ViewOp>(operands[0], window, getAsOpFoldResult(sizes)));
}

void Recorder::start() {
  for (Fold &fold : folds) {
    fold.state = getIdentities(e, fold.op.getKind(), getStateType(fold.op));
    fold.state[0] = fillPiece(fold.state[0], fold.sizes);
    locals.add({&fold.state});
  }
}

void Recorder::consume(Val slot, Val isOrdered, Pieces &pieces) {
  for (Operation *op : readers) {
    if (isFold(op))
      continue;
    Val piece = computePiece(op, pieceSizes[op->getResult(0)], slot, pieces);
    pieces[op->getResult(0)] = piece;
  }
  for (Fold &fold : folds) {
    Val term = convert(computePiece(fold.op, fold.sizes, slot, pieces),
                       getStateType(fold.op));
    fold.state =
        combine(fold.op.getKind(), fold.state, {term, slot.to(e.getI64Type())});
  }
  for (auto [array, output] : stored)
    outputs.write(output, slot, isOrdered, pieces[array]);
}

void Recorder::put(Val slot, Val isOrdered, Val isReached,
                   ArrayRef<Val> values) {
  Pieces pieces;
  for (auto [array, number] : sources) {
    Val value = values[number];
    pieces[array] =
        apply(Function::Where,
              {isReached, value, e.real(value.getElementType(), NaN)});
  }
  consume(slot, isOrdered, pieces);
}

void Recorder::putUnreached(Val slot, Val isOrdered) {
  Pieces pieces;
  for (Value array : llvm::make_first_range(sources))
    pieces[array] =
        fillPiece(e.real(getElementTypeOrSelf(array), NaN), pieceSizes[array]);
  consume(slot, isOrdered, pieces);
}

void Recorder::finish() {
  for (Fold &fold : folds)
    outputs.write(fold.output,
                  convert(fold.state.back(), getElementTypeOrSelf(fold.op)));
}

void Recorder::replaceUses() {
  for (auto [array, output] : stored)
    array.replaceAllUsesWith(
        castTo(e(outputs.getResult(output)), array.getType()));
  for (Fold &fold : folds) {
    Val result = e(outputs.getResult(fold.output));
    ArrayRef<int64_t> axes =
        fold.op.getAxes().take_while([&](int64_t axis) { return axis < rank; });
    if (!axes.empty())
      result = e.make<ReduceOp>(fold.op.getKind(), result, axes);
    fold.op.replaceAllUsesWith(castTo(result, fold.op.getType()).get());
  }
  for (Operation *op : llvm::reverse(readers))
    op->erase();
}

} // namespace ingot::ode
