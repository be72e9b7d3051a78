//===- DeferChecks.cpp - Faults that a where may discard ------------------===//

#include "passes/Passes.h"

#include "dialects/array/Functions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_DEFERCHECKS
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

namespace {
/// Moves one check forward.
class Deferral {
public:
  Deferral(CheckOp check, DenseSet<Operation *> &trackers)
      : check(check), e(check.getLoc(), check), trackers(trackers) {}

  void run();

private:
  /// Whether faults should pass through `op`, rather than be reported before
  /// it.
  bool carries(Operation *op);
  bool leadsToSide(Value value);
  bool isReportedAnyway(Value value);
  /// The faults of an op's result, from those of its operands. Null for none.
  Val follow(OpResult result);
  Val followRegions(OpResult result);
  Val getFaults(Value value) { return faults.lookup(value); }
  /// Notes that the ops which `emit` makes are trackers.
  Val track(function_ref<Val()> emit);
  Value report(Value value, Val found) {
    return e.make<CheckOp>(value.getType(), value, found, check.getMessage(),
                           check.getLimit());
  }
  Value reportUnderMask(OpOperand &index);

  CheckOp check;
  Emitter e;
  /// The ops that follow the faults of any check. What reaches one reaches the
  /// op that it shadows too, and to follow both would double the work for each
  /// check.
  DenseSet<Operation *> &trackers;
  DenseMap<Value, Val> faults;
  DenseMap<Value, bool> knownToLead;
};
} // namespace

static bool isWhere(Operation *op) {
  auto applied = dyn_cast<ApplyOp>(op);
  return applied && applied.getFunction() == Function::Where;
}

/// The `where(mask, v, 0)` whose elements `terms` only moves, negates or
/// converts.
static ApplyOp findMasking(Value terms) {
  Operation *op = terms.getDefiningOp();
  auto applied = dyn_cast_if_present<ApplyOp>(op);
  if (isa_and_present<ConvertOp, ViewOp, CheckOp>(op) ||
      (applied && applied.getFunction() == Function::Negative))
    return findMasking(op->getOperand(0));
  return applied && isWhere(op) && getConstant(op->getOperand(2)) == 0.0 &&
                 llvm::none_of(op->getOperandTypes(), isSparse)
             ? applied
             : nullptr;
}

/// Whether `use` is an index of a scatter that adds masked terms.
static bool isMaskedIndex(OpOperand &use) {
  auto scatter = dyn_cast<ScatterOp>(use.getOwner());
  return scatter && scatter.getMerge() == Merge::Add &&
         use.getOperandNumber() >=
             scatter.getIndices().getBeginOperandIndex() &&
         findMasking(scatter.getValues());
}

/// `view`, of another tensor of its source's shape.
static Val viewLike(ViewOp view, Val source) {
  Emitter &e = source.getEmitter();
  Operation *copy = e.clone(*view);
  copy->setOperand(0, source);
  copy->getResult(0).setType(view.getType().clone(source.getElementType()));
  return e(copy->getResult(0));
}

/// The mask of such `terms`, as a scalar or in their shape.
static Val emitMask(Emitter &e, Value terms) {
  Operation *op = terms.getDefiningOp();
  if (isWhere(op))
    return e(op->getOperand(0));
  Val mask = emitMask(e, op->getOperand(0));
  auto view = dyn_cast<ViewOp>(op);
  return view && isa<TensorType>(mask.getType()) ? viewLike(view, mask) : mask;
}

static Val mergeFaults(Val a, Val b) {
  if (a.isNull() || b.isNull())
    return a.isNull() ? b : a;
  Val none = a.getEmitter().integer(a.getElementType(), 0);
  return apply(Function::Where, {apply(Function::Equal, {a, none}), b, a});
}

static bool canCarry(Operation *op) {
  if (!isa<ApplyOp, ConvertOp, ViewOp, ReduceOp, ScanOp, CheckOp, GenerateOp>(
          op) ||
      llvm::any_of(op->getResultTypes(), isSparse))
    return false;
  // A copy of a body can follow faults through scalar code without loops.
  WalkResult result = op->walk([&](Operation *inner) {
    bool isFollowed =
        isMemoryEffectFree(inner) &&
        (inner->getNumRegions() == 0 || isa<scf::IfOp>(inner)) &&
        llvm::none_of(inner->getResultTypes(), llvm::IsaPred<ShapedType>);
    return inner == op || isFollowed ? WalkResult::advance()
                                     : WalkResult::interrupt();
  });
  return !result.wasInterrupted();
}

/// Whether `value` is also the condition of a last `where`, as a mask is in
/// `where(mask, cumsum(mask), 0)`.
bool Deferral::isReportedAnyway(Value value) {
  while (isa_and_present<ConvertOp, CheckOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return llvm::any_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isWhere(user) && use.getOperandNumber() == 0 &&
           user->getBlock() == check->getBlock() && !user->use_empty() &&
           !leadsToSide(user->getResult(0));
  });
}

bool Deferral::carries(Operation *op) {
  // Faults would take running sums of their own.
  if (isa<ScanOp>(op) && isReportedAnyway(op->getOperand(0)))
    return false;
  return canCarry(op) &&
         (isWhere(op) || llvm::any_of(op->getResults(), [&](Value result) {
            return leadsToSide(result);
          }));
}

bool Deferral::leadsToSide(Value value) {
  if (auto found = knownToLead.find(value); found != knownToLead.end())
    return found->second;
  bool leads = llvm::any_of(value.getUses(), [&](OpOperand &use) {
    Operation *op = check->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return !trackers.contains(op) && (isMaskedIndex(use) || carries(op));
  });
  return knownToLead[value] = leads;
}

Val Deferral::followRegions(OpResult result) {
  // A copy of the op yields faults in the result's place.
  Operation *copy = e.clone(*result.getOwner());
  unsigned number = result.getResultNumber();
  OpBuilder::InsertionGuard guard(e);
  for (Region &region : copy->getRegions()) {
    auto ops = llvm::to_vector(llvm::make_pointer_range(region.front()));
    Operation *yield = ops.pop_back_val();
    e.setInsertionPoint(yield);
    for (Operation *op : ops)
      for (OpResult inner : op->getResults())
        if (Val found = follow(inner); !found.isNull())
          faults[inner] = found;
    Val yielded = getFaults(yield->getOperand(number));
    yield->setOperand(number, yielded.isNull() ? e.integer(e.getI64Type(), 0)
                                               : yielded);
  }
  auto tensor = dyn_cast<TensorType>(result.getType());
  copy->getResult(number).setType(tensor ? Type(tensor.clone(e.getI64Type()))
                                         : e.getI64Type());
  return e(copy->getResult(number));
}

Val Deferral::follow(OpResult result) {
  Operation *op = result.getOwner();
  Val none = e.integer(e.getI64Type(), 0);
  auto mergeAll = [&](ValueRange values, Val found = {}) {
    for (Value value : values)
      found = mergeFaults(found, getFaults(value));
    return found;
  };
  return TypeSwitch<Operation *, Val>(op)
      .Case([&](ViewOp view) {
        return viewLike(view, getFaults(view.getSource()));
      })
      .Case([&](ReduceOp reduce) {
        // With its top bit flipped, no fault is the least of all numbers.
        Val top = e.integer(none.getType(), INT64_MIN);
        Val flipped =
            apply(Function::BitwiseXor, {getFaults(reduce.getSource()), top});
        return apply(
            Function::BitwiseXor,
            {e.make<ReduceOp>(Reduction::Max, flipped, reduce.getAxes()), top});
      })
      .Case([&](ScanOp scan) {
        // The first fault along the axis reaches all that follows it.
        auto runningSum = [&](Val terms) {
          return e.make<ScanOp>(terms.getType(), Reduction::Sum, terms,
                                scan.getAxis());
        };
        Val source = getFaults(scan.getSource());
        Val count = runningSum(
            convert(apply(Function::NotEqual, {source, none}), none.getType()));
        Val isFirst =
            apply(Function::Equal, {count, e.integer(none.getType(), 1)});
        return runningSum(apply(Function::Where, {isFirst, source, none}));
      })
      .Case([&](tensor::ExtractOp read) {
        Val source = getFaults(read.getTensor());
        return mergeAll(read.getIndices(),
                        source.isNull()
                            ? source
                            : e.load(source, e.wrap(read.getIndices())));
      })
      .Case<GenerateOp, scf::IfOp>([&](Operation *) {
        return mergeAll(op->getOperands(), followRegions(result));
      })
      .Default([&](Operation *) {
        if (!isWhere(op) || mergeAll(op->getOperands().drop_front()).isNull())
          return mergeAll(op->getOperands());
        auto getSide = [&](unsigned number) {
          Val side = getFaults(op->getOperand(number));
          return side.isNull() ? none : side;
        };
        return mergeAll(op->getOperand(0),
                        apply(Function::Where,
                              {e(op->getOperand(0)), getSide(1), getSide(2)}));
      });
}

Val Deferral::track(function_ref<Val()> emit) {
  Block::iterator end = e.getInsertionPoint();
  Block::iterator before = std::prev(end);
  Val found = emit();
  for (Operation &made : llvm::make_range(std::next(before), end))
    trackers.insert(&made);
  return found;
}

Value Deferral::reportUnderMask(OpOperand &index) {
  auto scatter = cast<ScatterOp>(index.getOwner());
  OpBuilder::InsertionGuard guard(e);
  Val none = e.integer(e.getI64Type(), 0);
  e.setInsertionPoint(scatter);
  return report(index.get(), track([&] {
                  return apply(Function::Where,
                               {emitMask(e, scatter.getValues()),
                                getFaults(index.get()), none});
                }));
}

void Deferral::run() {
  if (!leadsToSide(check))
    return;
  faults[check] = e(check.getFaults());
  DenseMap<Value, Value> checked;
  auto later = llvm::make_range(std::next(check->getIterator()),
                                check->getBlock()->end());
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(later))) {
    SmallVector<OpOperand *> uses;
    op->walk([&](Operation *inner) {
      for (OpOperand &use : inner->getOpOperands())
        if (faults.contains(use.get()))
          uses.push_back(&use);
    });
    if (uses.empty() || trackers.contains(op))
      continue;
    e.setInsertionPoint(op);
    if (carries(op)) {
      for (OpResult result : op->getResults())
        if (Val found = track([&] { return follow(result); }); !found.isNull())
          faults[result] = found;
      continue;
    }
    for (OpOperand *use : uses) {
      if (isMaskedIndex(*use)) {
        use->set(reportUnderMask(*use));
        continue;
      }
      Value &replacement = checked[use->get()];
      if (!replacement)
        replacement = report(use->get(), getFaults(use->get()));
      use->set(replacement);
    }
  }
  check.replaceAllUsesWith(check.getSource());
  check.erase();
}

namespace {
struct DeferChecksPass : ingot::impl::DeferChecksBase<DeferChecksPass> {
  void runOnOperation() override {
    SmallVector<CheckOp> checks;
    getOperation().walk([&](CheckOp check) { checks.push_back(check); });
    DenseSet<Operation *> trackers;
    // Last to first, so that no check moves past one that is yet to move.
    for (CheckOp check : llvm::reverse(checks))
      Deferral(check, trackers).run();
  }
};
} // namespace
