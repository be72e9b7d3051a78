//===- Tasks.cpp - The work that a crowd shares ---------------------------===//

#include "passes/crowd/Tasks.h"

#include "passes/support/Hoisting.h"
#include "passes/support/Threads.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using ingot::fuse::MapOp;
using ingot::fuse::ReduceOp;

namespace ingot::crowd {

/// A row with fewer is done sooner by one thread than a warp can combine it.
constexpr int64_t LeastWarpTerms = 64;

std::optional<int64_t> multiplyConstants(ArrayRef<OpFoldResult> sizes) {
  std::optional<int64_t> product = 1;
  for (OpFoldResult size : sizes) {
    std::optional<int64_t> known = getConstantIntValue(size);
    product = known && product
                  ? llvm::checkedMul(*product, std::max<int64_t>(*known, 0))
                  : std::nullopt;
  }
  return product;
}

std::optional<Task> Task::match(Operation *op) {
  return isa<MapOp, ReduceOp>(op) ? std::optional(Task(op)) : std::nullopt;
}

std::optional<Task> Task::find(Operation *op, MapOp root) {
  std::optional<Task> outermost;
  for (op = op->getParentOp(); op != root; op = op->getParentOp())
    if (std::optional<Task> task = match(op))
      outermost = task;
  return outermost;
}

ValueRange Task::getExtents() const {
  auto map = dyn_cast<MapOp>(op);
  return map ? map.getExtents() : cast<ReduceOp>(op).getExtents();
}

bool Task::goesByRows() const {
  auto map = dyn_cast<MapOp>(op);
  return map && map.hasReduction();
}

std::pair<SmallVector<Value>, int64_t> Task::getShape() const {
  if (!goesByRows())
    return {getExtents(), 1};
  SmallVector<Value> extents;
  llvm::SmallBitVector isRowAxis = cast<MapOp>(op).getRowAxes();
  for (unsigned axis : isRowAxis.set_bits())
    extents.push_back(getExtents()[axis]);
  return {extents, WarpSize};
}

std::optional<int64_t> Task::getWidth() const {
  auto [extents, threads] = getShape();
  std::optional<int64_t> count = multiplyConstants(getAsOpFoldResult(extents));
  return count ? llvm::checkedMul(*count, threads) : std::nullopt;
}

Val Task::emitWidth(Emitter &e) const {
  auto [extents, threads] = getShape();
  return multiplyAll(e, e.wrap(extents)) * threads;
}

/// Each index and its size, but for axes of one element.
static SmallVector<std::pair<Value, OpFoldResult>>
listLongAxes(ValueRange indices, ArrayRef<OpFoldResult> sizes) {
  SmallVector<std::pair<Value, OpFoldResult>> axes;
  for (auto [index, size] : llvm::zip_equal(indices, sizes))
    if (!isOneInteger(size))
      axes.emplace_back(index, size);
  return axes;
}

bool Task::owns(const Access &access) const {
  auto alloc = access.getBuffer().getDefiningOp<memref::AllocOp>();
  return alloc && !goesByRows() &&
         llvm::equal(listLongAxes(access.getIndices(), alloc.getMixedSizes()),
                     listLongAxes(getPoint(), getAsOpFoldResult(getExtents())),
                     [](const auto &a, const auto &b) {
                       return a.first == b.first &&
                              isEqualConstantIntOrValue(a.second, b.second);
                     });
}

/// Moves ahead of `map` the reductions that are the same for all its points.
static void hoistWholeReductions(MapOp map) {
  for (ReduceOp reduce : llvm::to_vector(map.getBody()->getOps<ReduceOp>())) {
    if (map.getAxesOf(reduce.getResults()).any())
      continue;
    SetVector<Value> inputs(llvm::from_range, reduce.getResults());
    fuse::addDependencies(map, inputs);
    // An array of the point's own is filled by ops that this does not find.
    if (llvm::any_of(inputs, [&](Value input) {
          return isa<MemRefType>(input.getType()) &&
                 input.getParentBlock() == map.getBody();
        }))
      continue;
    for (Operation &op : llvm::make_early_inc_range(*map.getBody()))
      if (llvm::any_of(op.getResults(),
                       [&](Value result) { return inputs.contains(result); }))
        op.moveBefore(map);
  }
}

/// Whether rows are long, and their terms lie side by side in memory.
static bool suitsWarps(MapOp map) {
  if (mayFail(*map) || map.getRowAxes().none())
    return false;
  return llvm::any_of(map.getBody()->getOps<ReduceOp>(), [&](ReduceOp reduce) {
    bool goesDown = llvm::any_of(findAccesses(reduce), [&](Access access) {
      ValueRange indices = access.getIndices();
      return indices.size() > 1 &&
             llvm::is_contained(map.getPoint(), indices.back());
    });
    return !goesDown &&
           multiplyConstants(getAsOpFoldResult(reduce.getExtents()))
                   .value_or(LeastWarpTerms) >= LeastWarpTerms;
  });
}

static void formTask(MapOp map) {
  Emitter e(map.getLoc(), map);
  for (auto [index, extent] : llvm::zip_equal(map.getPoint(), map.getExtents()))
    if (isOneInteger(extent) && index != map.getScanIndex())
      index.replaceAllUsesWith(e.index(0));
  Block &body = *map.getBody();
  if (llvm::all_of(map.getExtents(), isOneInteger) && !map.getScanIndex()) {
    map->getBlock()->getOperations().splice(map->getIterator(),
                                            body.getOperations(), body.begin(),
                                            std::prev(body.end()));
    return map.erase();
  }
  hoistWholeReductions(map);
  if (map.getScanIndex() || (map.hasReduction() && !suitsWarps(map)))
    serializeRows(map);
}

SmallVector<Task> formTasks(MapOp root) {
  SmallVector<MapOp> maps;
  root.getBody()->walk([&](MapOp map) { maps.push_back(map); });
  llvm::for_each(maps, formTask);
  SmallVector<Task> tasks;
  root.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::optional<Task> task = Task::match(op);
    if (!task)
      return WalkResult::advance();
    tasks.push_back(*task);
    return WalkResult::skip();
  });
  return tasks;
}

} // namespace ingot::crowd
