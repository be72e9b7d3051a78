//===- Phases.cpp - A fused kernel as phases that run in turn -------------===//

#include "passes/batch/Phases.h"

#include "passes/fusion/Destinations.h"
#include "passes/sort/Argsort.h"
#include "passes/support/Hoisting.h"
#include "passes/support/Messages.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

void ingot::forEachInput(Operation *op, function_ref<void(OpOperand &)> visit) {
  MutableArrayRef<OpOperand> outs;
  if (auto map = dyn_cast<MapOp>(op))
    outs = map.getDestinations().take_front(map.getOuts().size());
  for (OpOperand &operand : op->getOpOperands())
    if (&operand < outs.begin() || &operand >= outs.end())
      visit(operand);
  visitUsedValuesDefinedAbove(op->getRegions(),
                              [&](OpOperand *operand) { visit(*operand); });
}

Value ingot::findOrigin(Value tensor) {
  while (!startsChain(tensor) && getDestination(tensor))
    tensor = getDestination(tensor)->get();
  return tensor;
}

static bool hasRows(Value tensor, Value rows) {
  tensor = findOrigin(tensor);
  if (auto map = tensor.getDefiningOp<MapOp>())
    return isEqualConstantIntOrValue(map.getExtents()[0],
                                     getAsOpFoldResult(rows));
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return isEqualConstantIntOrValue(empty.getMixedSizes()[0],
                                     getAsOpFoldResult(rows));
  auto dim = rows.getDefiningOp<tensor::DimOp>();
  return dim && dim.getSource() == tensor && dim.getConstantIndex() == 0;
}

bool ingot::isWrittenByRows(MapOp map, unsigned number) {
  if (number < map.getOuts().size())
    return true;
  Value destination = map.getDestinations()[number].get();
  if (cast<TensorType>(destination.getType()).getRank() == 0 ||
      !hasRows(destination, map.getExtents()[0]))
    return false;
  WalkResult result = map.walk([&](Operation *op) {
    // The value comes before the indices.
    bool strays = fuse::getWrittenUpdate(op) == number - map.getOuts().size() &&
                  op->getParentOfType<MapOp>() == map &&
                  op->getOperand(1) != map.getPoint()[0];
    return strays ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !result.wasInterrupted();
}

/// Empty if `op` can run on a range of rows.
static StringRef findWhyWhole(Operation *op) {
  // A sort's own branches choose its method.
  bool sorts = false;
  op->walk([&](MapOp map) { sorts |= map.getAbout() == AboutSorting; });
  if (sorts)
    return "a sort";
  auto map = dyn_cast<MapOp>(op);
  if (!map)
    return holdsMap(*op) ? "a loop or a branch over arrays" : "a check";
  if (map.hasReduction())
    return "a reduction or a product";
  if (map.getScanIndex())
    return "a running sum or product";
  if (map.getAbout() || !map.getBody()->getOps<fuse::ReduceLineOp>().empty())
    return "work on a sparse matrix";
  if (map.getExtents().empty() || isOneInteger(map.getExtents()[0]))
    return "work that has only one row";
  for (auto [number, destination] : llvm::enumerate(map.getDestinations()))
    if (!isWrittenByRows(map, number) &&
        destination.get().getDefiningOp<tensor::EmptyOp>())
      return "a store to other rows than its own";
  return "";
}

/// Whether `use`, in or of `map`, needs only the same row of a map's result.
static bool staysInRow(MapOp map, OpOperand &use) {
  auto result = cast<OpResult>(use.get());
  if (!isWrittenByRows(cast<MapOp>(result.getOwner()),
                       result.getResultNumber()))
    return false;
  if (use.getOwner() == map)
    return &use >= map.getDestinations().begin() &&
           isWrittenByRows(map, &use - map.getDestinations().begin());
  auto read = dyn_cast<tensor::ExtractOp>(use.getOwner());
  return read && read.getIndices()[0] == map.getPoint()[0];
}

namespace {
class PhaseFinder {
public:
  void add(Operation *op);

  SmallVector<Phase> phases;

private:
  bool canJoinLast(MapOp map);
  void addWhole(Operation *op, StringRef reason);

  /// For each op that is in a phase or needs one, how many must have run.
  DenseMap<Operation *, size_t> phasesNeeded;
};
} // namespace

bool PhaseFinder::canJoinLast(MapOp map) {
  if (phases.empty() || !phases.back().rows ||
      !isEqualConstantIntOrValue(phases.back().rows, map.getExtents()[0]))
    return false;
  bool canJoin = true;
  forEachInput(map, [&](OpOperand &use) {
    Operation *source = use.get().getDefiningOp();
    if (phasesNeeded.lookup(source) == phases.size())
      canJoin &=
          llvm::is_contained(phases.back().ops, source) && staysInRow(map, use);
  });
  return canJoin;
}

void PhaseFinder::addWhole(Operation *op, StringRef reason) {
  if (phases.empty() || phases.back().rows)
    phases.emplace_back();
  std::string text = describeAt(reason, op->getLoc());
  std::string &all = phases.back().whyWhole;
  if (!StringRef(all).contains(text))
    all += (all.empty() ? "" : " and ") + text;
}

void PhaseFinder::add(Operation *op) {
  if (!holdsMap(*op)) {
    size_t needed = 0;
    forEachInput(op, [&](OpOperand &use) {
      needed = std::max(needed, phasesNeeded.lookup(use.get().getDefiningOp()));
    });
    phasesNeeded[op] = needed;
    if (needed == 0 || !mayFail(*op))
      return;
  }
  if (StringRef reason = findWhyWhole(op); !reason.empty())
    addWhole(op, reason);
  else if (auto map = cast<MapOp>(op); !canJoinLast(map))
    phases.push_back({map.getExtents()[0]});
  phases.back().ops.push_back(op);
  phasesNeeded[op] = phases.size();
}

SmallVector<Phase> ingot::findPhases(func::FuncOp kernel) {
  PhaseFinder finder;
  for (Operation &op : kernel.front().without_terminator())
    finder.add(&op);
  if (finder.phases.empty())
    finder.phases.emplace_back();
  return std::move(finder.phases);
}
