//===- ResidentKernel.cpp - Rows that stay in registers -------------------===//

#include "passes/schedule/ResidentKernel.h"

#include "passes/schedule/Outline.h"

using namespace mlir;
using namespace ingot;

bool ingot::canBeResident(const FlatMap &map) {
  RowPlan plan(map);
  SmallVector<SmallVector<Value>> shapes;
  for (auto reduce : map.getBody().getOps<fuse::ReduceOp>())
    shapes.emplace_back(reduce.getExtents());
  if (!plan.columnAxes.empty())
    shapes.push_back(toValues(map.getExtents(plan.columnAxes)));
  // An idle team repeats the last row, which its owner may have overwritten.
  bool mayFailIdle = false;
  map.getBody().walk([&](fuse::CheckOp) {
    map.getBody().walk([&](memref::StoreOp store) {
      mayFailIdle |= llvm::any_of(store.getMemRef().getUsers(),
                                  llvm::IsaPred<memref::LoadOp>);
    });
  });
  return !mayFailIdle && !map.hasLoop && map.indicesMayWrap &&
         !plan.rowAxes.empty() && llvm::all_equal(shapes);
}

ResidentKernel::ResidentKernel(const Job &job, Orientation orientation,
                               unsigned lanes, int slots)
    : RowVariant(job, orientation, lanes, /*isNarrow=*/true), slots(slots) {
  makeBoxes();
  length = passBoxes.front().sweep.getGroupCount();
  rowCount = rows->sweep.getGroupCount();
  teamSize =
      minimum(roundUpToPowerOfTwo(ceilDiv(length, slots)), Team::BlockSize);
  teamCount = Team::BlockSize / teamSize;
}

Val ResidentKernel::emitGuard() {
  return (length > 0) & (length <= slots * Team::BlockSize) & map.isNarrow() &
         guardVectors();
}

ResidentKernel::Groups ResidentKernel::findGroups(Memo &memo) const {
  // A group past the end repeats the last, so that no load waits for a branch.
  Groups groups;
  for (int slot = 0; slot < slots; ++slot) {
    Val group = team->getMember() + teamSize * slot;
    groups.emplace_back(locate(passBoxes.front(), minimum(group, length - 1)),
                        group < length);
    groups.back().first.memo = &memo;
  }
  return groups;
}

void ResidentKernel::emitRow(Val number, Val isActive, const Groups &groups) {
  Position start = locate(*rows, number);
  start.memo = groups.front().first.memo;
  Place row = enter(rows->axes, start, nullptr);
  emitLevels(row, plan.levels.size(),
             [&](size_t, const RowPlan::Pass &pass, const Box &) {
               Monoid monoid = getMonoid(pass, 1);
               SmallVector<Vals> sums;
               for (auto &[position, isInRow] : groups)
                 sums.push_back(selectEach(
                     isInRow,
                     combineLanes(emitTerms(pass, position, row), monoid),
                     monoid.identities));
               return reduceOverTeam(pass, monoid.combineAll(sums));
             });
  if (plan.columnAxes.empty())
    return e.ifThen(isActive & equal(team->getMember(), 0),
                    [&] { emitPoints({}, row); });
  for (auto &[position, isInRow] : groups)
    e.ifThen(isActive & isInRow, [&] { emitPoints(position, row); });
}

Variant::Steps ResidentKernel::emitLaunches(StringRef symbol) {
  return {
      emitLaunch(e, symbol, ceilDiv(rowCount, teamCount), Team::BlockSize, [&] {
        formTeam(e.index(1), teamSize);
        // A team past the last row repeats it, since all must meet at the
        // barriers.
        Val number = getBlock(e) * teamCount + team->getNumber();
        Memo memo;
        emitRow(minimum(number, rowCount - 1), number < rowCount,
                findGroups(memo));
      })};
}

std::unique_ptr<Variant> ingot::makeResidentKernel(const Job &job,
                                                   unsigned lanes) {
  return std::make_unique<ResidentKernel>(job, Orientation::Across, lanes,
                                          ResidentKernel::GroupsPerMember);
}
