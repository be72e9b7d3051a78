//===- PointKernel.cpp - A device function whose points are independent ---===//
//
// The points, in row-major order, are cut into groups of `lanes`; in the `Rows`
// layout each row starts a new group. A GPU thread does one group, and a CPU
// thread a run of them. A group that is cut short is finished point by point on
// a GPU, and under a mask on a CPU, where a function's vector and scalar forms
// differ in the last bit.
//
// Where no vector of memory is to be had, a GPU thread still takes several
// points, to keep more loads in flight. They are then a block apart, so that a
// warp's addresses stay together.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Outline.h"
#include "passes/schedule/Sweep.h"
#include "passes/schedule/Variants.h"
#include "passes/schedule/Widen.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;

constexpr int32_t StreamingBlockSize = 256;

namespace {
class PointKernel final : public Variant {
public:
  PointKernel(const Job &job, PointLayout layout, unsigned lanes, bool isNarrow)
      : Variant(job), layout(layout), lanes(lanes), isNarrow(isNarrow) {}

  Summary summarize() const override;
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  void emitGroup(const Sweep &sweep, Val number);
  void emitLanes(const Sweep &sweep, const Sweep::Group &group, bool isMasked);

  PointLayout layout;
  unsigned lanes;
  bool isNarrow;
};
} // namespace

bool ingot::isVectorAccess(const FlatMap &map, const LinearAccess &access,
                           PointLayout layout) {
  return (layout == PointLayout::Contiguous && access.followsSpace) ||
         (layout == PointLayout::Rows &&
          access.adjacentAxis == map.extents.size() - 1);
}

Variant::Summary PointKernel::summarize() const {
  static constexpr StringLiteral Names[] = {"contiguous", "rows", "strided"};
  SmallVector<std::string> conditions;
  std::string aligned = machine.hasThreads ? " and aligned" : "";
  if (layout == PointLayout::Contiguous)
    conditions.push_back("full-size arrays are contiguous" + aligned);
  if (layout == PointLayout::Rows)
    conditions.push_back("rows are contiguous" + aligned);
  if (isNarrow)
    conditions.emplace_back("indices fit 32 bits");
  return {(Names[llvm::to_underlying(layout)] + (isNarrow ? "32" : "")).str(),
          conditions.empty() ? "any layout" : llvm::join(conditions, ", "),
          lanes, isNarrow};
}

Val PointKernel::emitGuard() {
  Val holds = e.boolean(true);
  for (const LinearAccess &access : map.getAccesses())
    if (isVectorAccess(map, access, layout))
      holds =
          (layout == PointLayout::Rows
               ? access.isVector(*access.adjacentAxis, lanes,
                                 machine.hasThreads)
               : access.isOneRun(llvm::to_vector(llvm::seq(map.extents.size())),
                                 map.extents, lanes, machine.hasThreads)) &
          holds;
  if (layout == PointLayout::Rows)
    holds = (map.extents.back() >= int64_t{lanes}) & holds;
  return isNarrow ? map.isNarrow() & holds : holds;
}

void PointKernel::emitLanes(const Sweep &sweep, const Sweep::Group &group,
                            bool isMasked) {
  auto locate = [&](Operation *op) {
    const LinearAccess *access = map.find(op);
    if (!access || !isVectorAccess(map, *access, layout))
      return Address();
    Address address = Address::of(*access, group.row);
    address.start = address.start + group.first;
    return address;
  };
  Val positions = sweep.getPositions(group);
  Widener(e, {lanes, isMasked ? positions < group.length : Val(), locate,
              /*isAligned=*/machine.hasThreads})
      .emit(map.getBody(), sweep.getPoint(group, positions));
}

void PointKernel::emitGroup(const Sweep &sweep, Val number) {
  Sweep::Group group = sweep.locate(number);
  // A loop runs under a mask in any case, so one copy of it serves all groups.
  if (lanes == 1 || map.hasLoop)
    return emitLanes(sweep, group, /*isMasked=*/lanes > 1);

  auto emitWhole = [&] {
    emitLanes(sweep, group, /*isMasked=*/false);
    return Vals();
  };
  auto emitShort = [&] {
    if (machine.hasThreads)
      e.forRange(group.first, group.length, [&](Val position) {
        e.inlineBlock(map.getBody(), toValues(sweep.getPoint(group, position)));
      });
    else
      emitLanes(sweep, group, /*isMasked=*/true);
    return Vals();
  };
  e.ifElse(group.first + int64_t{lanes} <= group.length, emitWhole, emitShort);
}

void ingot::emitInterleaved(const Job &job, const Sweep &sweep, Val first,
                            unsigned lanes, int32_t blockSize,
                            const Locator &locate) {
  Emitter &e = job.e;
  auto emitLanes = [&](Val position, unsigned count) {
    Widener(e, {count, {}, locate})
        .emit(job.map.getBody(),
              sweep.getPoint({}, spreadLanes(position, count, blockSize)));
    return Vals();
  };
  Val own = first + getThread(e);
  Val end = sweep.getGroupCount();
  if (lanes == 1)
    return e.ifThen(own < end, [&] { emitLanes(own, 1); });
  e.ifElse(
      first + int64_t{lanes} * blockSize <= end,
      [&] { return emitLanes(own, lanes); },
      [&] {
        return e.forRange(own, end, e.index(blockSize), {},
                          [&](Val position, ArrayRef<Val>) {
                            return emitLanes(position, 1);
                          });
      });
}

Variant::Steps PointKernel::emitLaunches(StringRef symbol) {
  int32_t size = map.hasLoop ? LoopingBlockSize : StreamingBlockSize;
  if (machine.hasThreads && layout == PointLayout::Strided) {
    Sweep points(e, map.extents, 1, /*isByRows=*/false, isNarrow);
    int64_t perBlock = int64_t{lanes} * size;
    return {emitLaunch(e, symbol, ceilDiv(map.pointCount, perBlock), size, [&] {
      emitInterleaved(*this, points, getBlock(e) * perBlock, lanes, size);
    })};
  }
  Sweep sweep(e, map.extents, lanes, layout == PointLayout::Rows, isNarrow);
  Val count = sweep.getGroupCount();
  if (machine.hasThreads)
    return {emitLaunch(e, symbol, ceilDiv(count, size), size, [&] {
      Val number = getBlock(e) * size + getThread(e);
      e.ifThen(number < count, [&] { emitGroup(sweep, number); });
    })};
  int64_t run = map.hasLoop ? 1 : CpuBlockPoints / lanes;
  return {emitLaunch(e, symbol, ceilDiv(count, run), 1, [&] {
    Val begin = getBlock(e) * run;
    e.forRange(begin, minimum(begin + run, count),
               [&](Val number) { emitGroup(sweep, number); });
  })};
}

std::unique_ptr<Variant> ingot::makePointKernel(const Job &job,
                                                PointLayout layout,
                                                unsigned lanes, bool isNarrow) {
  return std::make_unique<PointKernel>(job, layout, lanes, isNarrow);
}
