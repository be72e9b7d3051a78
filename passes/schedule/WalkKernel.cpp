//===- WalkKernel.cpp - A thread that walks a piece of the lines ----------===//
//
// On a GPU it has one vector of each line's points, as in `A @ X`, and its
// neighbours have the others, so together they read whole rows. On a CPU it has
// all.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/LineVariant.h"
#include "passes/schedule/Outline.h"

using namespace mlir;
using namespace ingot;

/// Smaller pieces lie closer together, and so share more of the cache, but
/// leave more to the join.
constexpr int64_t GpuPieceSize = 128;

namespace {
class WalkKernel final : public LineVariant {
public:
  WalkKernel(const Job &job, unsigned lanes, bool isMasked)
      : LineVariant(job, lanes, isMasked) {}

  Summary summarize() const override;
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  /// For the groups from `first` to `end`, or if that is null for `first`
  /// alone.
  void walk(Val piece, Val first, Val end);
  Vals sumRange(const Monoid &monoid, Val begin, Val end,
                function_ref<Vals(Val)> getTerms);
};
} // namespace

Variant::Summary WalkKernel::summarize() const {
  if (lanes == 1)
    return {"scalar_walk", "any layout", lanes};
  if (isMasked)
    return {"masked_walk", "rows are contiguous", lanes};
  return {"walk", "rows are contiguous, and whole vectors", lanes};
}

Val WalkKernel::emitGuard() {
  Val width = map.extents.back();
  Val holds = isMasked ? width > 1 : equal(width % int64_t{lanes}, 0);
  for (const LinearAccess &access : map.getAccesses())
    if (isVectorAccess(map, access, PointLayout::Rows))
      holds = access.isVector(*access.adjacentAxis, lanes, machine.hasThreads) &
              holds;
  return holds;
}

Vals WalkKernel::sumRange(const Monoid &monoid, Val begin, Val end,
                          function_ref<Vals(Val)> getTerms) {
  auto addTerms = [&](Val position, ArrayRef<Val> earlier) {
    return monoid.combine(earlier, getTerms(position));
  };
  if (machine.hasThreads || lanes > 1)
    return e.forRange(begin, end, e.index(1), monoid.identities, addTerms);
  // With one sum, a CPU would mostly wait for the addition before.
  Val pairsEnd = end - ((end - begin) & 1);
  size_t count = monoid.identities.size();
  Vals both = monoid.identities;
  llvm::append_range(both, monoid.identities);
  both =
      e.forRange(begin, pairsEnd, e.index(2), both,
                 [&](Val position, ArrayRef<Val> earlier) {
                   Vals next = addTerms(position, earlier.take_front(count));
                   llvm::append_range(
                       next, addTerms(position + 1, earlier.drop_front(count)));
                   return next;
                 });
  Vals totals = monoid.combine(ArrayRef(both).take_front(count),
                               ArrayRef(both).drop_front(count));
  return e.ifElse(
      pairsEnd < end, [&] { return addTerms(pairsEnd, totals); },
      [&] { return totals; });
}

void WalkKernel::walk(Val piece, Val first, Val end) {
  Val item = piece * pieceSize;
  Val limit = item + pieceSize;
  Val firstLine = e.search(e.index(0), lines.getCount(),
                           [&](Val line) { return reaches(line, item); });
  e.ifThen(equal(first, 0), [&] {
    notePiece(piece, firstLine,
              {lines.getOffset(firstLine), lines.getOffset(firstLine + 1)});
  });
  Monoid monoid = getMonoid();
  e.whileLoop(
      {firstLine, item - firstLine, getFirstItem(firstLine) < item},
      [&](ArrayRef<Val> now) {
        return (now[0] < lines.getCount()) & (now[0] + now[1] < limit);
      },
      [&](ArrayRef<Val> now) -> Vals {
        Val line = now[0];
        Val lineEnd = lines.getOffset(line + 1);
        Val stop = minimum(lineEnd, limit - line);
        auto emitGroup = [&](Val number) {
          Group group = locate(number);
          Vals totals = sumRange(monoid, now[1], stop, [&](Val position) {
            return emitTerms(line, position, group);
          });
          finishLine(piece, line, now[2], lineEnd + line >= limit, group,
                     totals);
        };
        if (end.isNull())
          emitGroup(first);
        else
          e.forRange(first, end, emitGroup);
        return {line + 1, stop, e.boolean(false)};
      });
}

Variant::Steps WalkKernel::emitLaunches(StringRef symbol) {
  cutPieces(machine.hasThreads ? GpuPieceSize : CpuBlockPoints);
  Val groups = columns.getGroupCount();
  if (!machine.hasThreads)
    return {emitLaunch(e, symbol, pieceCount, 1,
                       [&] {
                         walk(getBlock(e), e.index(0),
                              hasColumns(map) ? groups : Val());
                       }),
            launchJoin(symbol)};
  Divider byGroups(groups);
  return {emitLaunch(e, symbol, ceilDiv(pieceCount * groups, LoopingBlockSize),
                     LoopingBlockSize,
                     [&] {
                       auto [piece, number] = byGroups.divide(
                           getBlock(e) * LoopingBlockSize + getThread(e));
                       e.ifThen(piece < pieceCount,
                                [&] { walk(piece, number, Val()); });
                     }),
          launchJoin(symbol)};
}

std::unique_ptr<Variant> ingot::makeWalkKernel(const Job &job, unsigned lanes,
                                               bool isMasked) {
  return std::make_unique<WalkKernel>(job, lanes, isMasked);
}
