//===- RowVariant.cpp - What the schedules of rows share ------------------===//

#include "passes/schedule/RowVariant.h"

#include "passes/support/Bits.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using fuse::ReduceOp;

bool ingot::isVectorAccess(const FlatMap &map, const LinearAccess &access,
                           Orientation orientation) {
  if (!access.adjacentAxis || orientation == Orientation::Either)
    return false;
  llvm::SmallBitVector rowAxes = fuse::MapOp(map.op).getRowAxes();
  auto axis = static_cast<int>(*access.adjacentAxis);
  if (orientation == Orientation::Down)
    return axis == rowAxes.find_last();
  auto index = cast<BlockArgument>(map.indices[axis]);
  return index.getOwner() == &map.getBody()
             ? axis == (~rowAxes).find_last()
             : index == index.getOwner()->getArguments().back();
}

Val ingot::roundUpToPowerOfTwo(Val number) {
  return 1 << countIndexBits(number);
}

RowVariant::Box RowVariant::makeBox(ArrayRef<size_t> axes,
                                    Orientation vectorized) {
  Vals extents = map.getExtents(axes);
  bool hasPoints = !axes.empty() && !isOneInteger(extents.back().get());
  unsigned width = orientation == vectorized && hasPoints ? lanes : 1;
  return {SmallVector<size_t>(axes),
          Sweep(e, extents, width, /*isByRows=*/true, isNarrow), width};
}

Val RowVariant::makeBoxes() {
  rows = makeBox(plan.rowAxes, Orientation::Down);
  columns = makeBox(plan.columnAxes, Orientation::Across);
  Val longest = maximum(columns->sweep.getGroupCount(), 1);
  for (const RowPlan::Level &level : plan.levels)
    for (const RowPlan::Pass &pass : level.passes) {
      passBoxes.push_back(
          makeBox(map.getAxes(pass.front()), Orientation::Across));
      longest = maximum(passBoxes.back().sweep.getGroupCount(), longest);
    }
  return longest;
}

Val RowVariant::guardVectors() const {
  Val holds = e.boolean(true);
  for (const LinearAccess &access : map.getAccesses())
    if (isVectorAccess(map, access, orientation))
      holds = access.isVector(*access.adjacentAxis, lanes, machine.hasThreads) &
              holds;
  // A GPU has no masks, and a CPU would waste them on short lines.
  auto requireWholeGroups = [&](const Box &box) {
    if (box.lanes == 1)
      return;
    Val extent = map.extents[box.axes.back()];
    holds = (machine.hasThreads ? equal(extent % int64_t{lanes}, 0)
                                : extent >= int64_t{lanes}) &
            holds;
  };
  requireWholeGroups(*rows);
  requireWholeGroups(*columns);
  llvm::for_each(passBoxes, requireWholeGroups);
  return holds;
}

void RowVariant::formTeam(Val stride, Val size) {
  int64_t most = 0;
  for (Operation &op : map.getBody())
    if (isa<ReduceOp, fuse::ScanOp>(op))
      most = std::max(most, countWords(op.getResultTypes()));
  team.emplace(stride, size, most * rows->lanes);
}

RowVariant::Position RowVariant::locate(const Box &box, Val number) const {
  Sweep::Group group = box.sweep.locate(number);
  Val positions = box.sweep.getPositions(group);
  return {box.sweep.getPoint(group, group.first),
          box.sweep.getPoint(group, positions),
          box.lanes > 1 && !machine.hasThreads ? positions < group.length
                                               : Val()};
}

Address RowVariant::getAddress(Operation *access, ArrayRef<Val> index) const {
  const LinearAccess *linear = map.find(access);
  return linear && isVectorAccess(map, *linear, orientation)
             ? Address::of(*linear, index)
             : Address();
}

RowVariant::Place RowVariant::enter(ArrayRef<size_t> axes,
                                    const Position &position,
                                    const Place *outer) {
  Vals index = outer ? outer->index : Vals(map.indices.size());
  Val mask = outer && position.mask.isNull() ? outer->mask : position.mask;
  for (auto [axis, entry] : llvm::zip_equal(axes, position.first))
    index[axis] = entry;

  bool isWide = !axes.empty() && isa<VectorType>(position.all.back().getType());
  Widener widener(
      e,
      {isWide ? lanes : rows->lanes, mask,
       [this, index](Operation *op) { return getAddress(op, index); },
       machine.hasThreads, position.memo},
      outer ? &outer->widener : nullptr);
  for (auto [axis, entry] : llvm::zip_equal(axes, position.all))
    widener.bind(map.indices[axis], entry);
  return {index, mask, std::move(widener)};
}

Monoid RowVariant::getMonoid(const RowPlan::Pass &pass, unsigned width) const {
  Monoid monoid;
  for (ReduceOp reduce : pass)
    llvm::append_range(monoid.identities,
                       Widener(e, {width}).getWide(reduce.getIdentities()));
  monoid.combine = [this, pass](ArrayRef<Val> a, ArrayRef<Val> b) {
    auto vector = dyn_cast<VectorType>(a.front().getType());
    Vals combined;
    for (ReduceOp reduce : pass) {
      size_t count = reduce.getNumResults();
      Vals both(a.slice(combined.size(), count));
      llvm::append_range(both, b.slice(combined.size(), count));
      Widener widener(
          e, {vector ? static_cast<unsigned>(vector.getNumElements()) : 1});
      llvm::append_range(combined,
                         widener.emit(reduce.getCombine().front(), both));
    }
    return combined;
  };
  return monoid;
}

Vals RowVariant::emitTerms(const RowPlan::Pass &pass, const Position &position,
                           const Place &row) {
  Vals terms;
  for (ReduceOp reduce : pass) {
    Place place = enter(map.getAxes(reduce), position, &row);
    Vals own = place.widener.emit(reduce.getTerms().front(), {});
    if (!place.mask.isNull())
      own = selectEach(place.mask, own, e.wrap(reduce.getIdentities()));
    llvm::append_range(terms, own);
  }
  return terms;
}

Vals RowVariant::combineLanes(ArrayRef<Val> sums, const Monoid &monoid) {
  SmallVector<Vals> byLane;
  for (Val sum : sums) {
    Vals values = splitLanes(sum);
    byLane.resize(values.size());
    for (auto [lane, value] : llvm::zip_equal(byLane, values))
      lane.push_back(value);
  }
  return monoid.combineAll(byLane);
}

Vals RowVariant::reduceOverTeam(const RowPlan::Pass &pass, ArrayRef<Val> sums) {
  if (!team)
    return Vals(sums);
  // One at a time, so that shared memory does not grow with their number.
  Vals totals;
  for (ReduceOp reduce : pass)
    llvm::append_range(
        totals,
        team->allReduce(sums.slice(totals.size(), reduce.getNumResults()),
                        getMonoid({reduce}, rows->lanes)));
  return totals;
}

void RowVariant::emitLevels(
    Place &row, size_t count,
    function_ref<Vals(size_t, const RowPlan::Pass &, const Box &)> reduce) {
  const Box *box = passBoxes.begin();
  for (auto [number, level] :
       llvm::enumerate(ArrayRef(plan.levels).take_front(count))) {
    for (Operation *op : level.prologue)
      row.widener.emit(*op);
    for (const RowPlan::Pass &pass : level.passes) {
      Vals sums = reduce(number, pass, *box++);
      ArrayRef<Val> unbound = sums;
      for (ReduceOp op : pass) {
        row.widener.bind(op.getResults(), unbound);
        unbound = unbound.drop_front(op.getNumResults());
      }
    }
  }
}

void RowVariant::emitPoints(const Position &position, const Place &row) {
  bool hasColumns = !plan.columnAxes.empty();
  Place place =
      enter(plan.columnAxes, hasColumns ? position : Position(), &row);
  for (Operation *op : plan.pointOps)
    place.widener.emit(*op);
}
