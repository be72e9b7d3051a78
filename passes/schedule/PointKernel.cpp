//===- PointKernel.cpp - A device function whose points are independent ---===//
//
// The points, in row-major order, are cut into groups of `lanes`; in the `Rows`
// layout each row starts a new group. A GPU thread does one group, and a CPU
// thread a run of them. A group that is cut short is finished point by point on
// a GPU, and under a mask on a CPU, where a function's vector and scalar forms
// differ in the last bit.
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
/// Loops need more registers and end at different times. Both favour small
/// blocks.
constexpr int32_t LoopingBlockSize = 128;
/// Enough straight-line points to repay waking a CPU thread.
constexpr int64_t PointsPerCpuBlock = 8192;
/// Leaves room for the indices of the threads past the last point.
constexpr int64_t NarrowLimit = (int64_t{1} << 31) - (int64_t{1} << 24);

namespace {
class PointKernel final : public Variant {
public:
  PointKernel(const Job &job, PointLayout layout, unsigned lanes, bool isNarrow)
      : Variant(job), layout(layout), lanes(lanes), isNarrow(isNarrow),
        hasLoop(fuse::MapOp(map.op).hasLoop()) {}

  Summary summarize() const override;
  Val emitGuard() override;
  Modules emitLaunches(StringRef symbol) override;

private:
  Val isContiguous(const LinearAccess &access) const;
  void emitGroup(const Sweep &sweep, Val number);
  void emitLanes(const Sweep &sweep, const Sweep::Group &group, bool isMasked);

  PointLayout layout;
  unsigned lanes;
  bool isNarrow, hasLoop;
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

Val PointKernel::isContiguous(const LinearAccess &access) const {
  // Such an access is a single row, as long as the space.
  LinearAccess row{
      access.buffer, access.elementBytes, access.base, {e.index(1)}};
  Val holds = e.boolean(true);
  Val stride = e.index(1);
  for (auto [coefficient, extent] :
       llvm::reverse(llvm::zip_equal(access.coefficients, map.extents))) {
    holds = equal(coefficient, stride) & holds;
    stride = extent * stride;
  }
  return holds & row.isVector(0, lanes, machine.hasThreads);
}

Val PointKernel::emitGuard() {
  Val holds = e.boolean(true);
  for (const LinearAccess &access : map.getAccesses())
    if (isVectorAccess(map, access, layout))
      holds = (layout == PointLayout::Rows
                   ? access.isVector(*access.adjacentAxis, lanes,
                                     machine.hasThreads)
                   : isContiguous(access)) &
              holds;
  if (layout == PointLayout::Rows)
    holds = (map.extents.back() >= int64_t{lanes}) & holds;
  if (isNarrow) {
    holds = (map.pointCount <= NarrowLimit) & holds;
    for (Val size : map.bufferSizes)
      holds = (size <= NarrowLimit) & holds;
  }
  return holds;
}

void PointKernel::emitLanes(const Sweep &sweep, const Sweep::Group &group,
                            bool isMasked) {
  auto getAdjacentStart = [&](Operation *op) {
    const LinearAccess *access = map.find(op);
    if (!access || !isVectorAccess(map, *access, layout))
      return Val();
    return access->getAddress(group.row) + group.first;
  };
  Val positions = sweep.getPositions(group);
  Widener(e,
          {lanes, isMasked ? positions < group.length : Val(), getAdjacentStart,
           /*isAligned=*/machine.hasThreads})
      .emit(map.getBody(), sweep.getPoint(group, positions));
}

void PointKernel::emitGroup(const Sweep &sweep, Val number) {
  Sweep::Group group = sweep.locate(number);
  // A loop runs under a mask in any case, so one copy of it serves all groups.
  if (lanes == 1 || hasLoop)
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

Variant::Modules PointKernel::emitLaunches(StringRef symbol) {
  Sweep sweep(e, map.extents, lanes, layout == PointLayout::Rows, isNarrow);
  Val count = sweep.getGroupCount();
  auto block = [&] { return e.make<gpu::BlockIdOp>(gpu::Dimension::x); };
  if (machine.hasThreads) {
    int32_t size = hasLoop ? LoopingBlockSize : StreamingBlockSize;
    return {emitLaunch(e, symbol, ceilDiv(count, size), size, [&] {
      Val number = block() * size + e.make<gpu::ThreadIdOp>(gpu::Dimension::x);
      e.ifThen(number < count, [&] { emitGroup(sweep, number); });
    })};
  }
  int64_t run = hasLoop ? 1 : PointsPerCpuBlock / lanes;
  return {emitLaunch(e, symbol, ceilDiv(count, run), 1, [&] {
    Val begin = block() * run;
    e.forRange(begin, minimum(begin + run, count),
               [&](Val number) { emitGroup(sweep, number); });
  })};
}

std::unique_ptr<Variant> ingot::makePointKernel(const Job &job,
                                                PointLayout layout,
                                                unsigned lanes, bool isNarrow) {
  return std::make_unique<PointKernel>(job, layout, lanes, isNarrow);
}
