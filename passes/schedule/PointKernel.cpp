//===- PointKernel.cpp - A device function whose points are independent ---===//
//
// The points, in row-major order, are cut into groups of `lanes`; in the `Rows`
// layout each row starts a new group. A GPU thread does one group, and a CPU
// thread a run of them. A group that is cut short is finished point by point on
// a GPU, and under a mask on a CPU, where a function's vector and scalar forms
// differ in the last bit.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/PointKernel.h"

#include "passes/schedule/Outline.h"
#include "passes/schedule/Widen.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

constexpr int32_t StreamingBlockSize = 256;
/// Loops need more registers and end at different times. Both favour small
/// blocks.
constexpr int32_t LoopingBlockSize = 128;
/// Enough straight-line points to repay waking a CPU thread.
constexpr int64_t PointsPerCpuBlock = 8192;

namespace {
/// Divides by a number that the host knows. Below 2^31 that is a multiplication
/// and a shift (Granlund and Montgomery, PLDI 1994).
class Divider {
public:
  Divider(Val extent, bool isNarrow) : divisor(maximum(extent, 1)) {
    if (!isNarrow)
      return;
    Emitter &e = extent.getEmitter();
    Val wide = divisor.to(e.getI64Type());
    Val bits = 64 - e.make<math::CountLeadingZerosOp>(wide - 1);
    multiplier = ((((1 << bits) - wide) << 32) / wide + 1).to(e.getI32Type());
    shift = bits.to(e.getI32Type());
  }

  /// The quotient and the remainder.
  std::pair<Val, Val> divide(Val index) const {
    Emitter &e = index.getEmitter();
    Val quotient;
    if (multiplier.isNull()) {
      auto [n, d] = Term::unify(index, divisor);
      quotient = e.make<arith::DivUIOp>(n, d);
    } else {
      auto [n, m] = Term::unify(index.to(e.getI32Type()), multiplier);
      Val high =
          e(arith::MulUIExtendedOp::create(e, n.get(), m.get()).getHigh());
      quotient = ((high + n) >> shift).to(e.getIndexType());
    }
    return {quotient, index - quotient * divisor};
  }

private:
  Val divisor, multiplier, shift;
};

class PointKernel {
public:
  /// Emits what the host computes.
  PointKernel(Emitter &e, const FlatMap &map, const Variant &variant,
              Machine machine);

  gpu::GPUModuleOp launch(StringRef name);

private:
  /// The lanes of a group, at `first` and after along a line of `length`: a row
  /// at `row`, or the whole space.
  struct Group {
    Vals row;
    Val first, length;
  };

  Vals delinearize(Val position) const;
  Vals getPoint(const Group &group, Val position) const;
  void emitGroup(Val number);
  void emitLanes(const Group &group, bool isMasked);

  Emitter &e;
  const FlatMap &map;
  const Variant &variant;
  Machine machine;
  Block &body;
  int64_t lanes;
  bool isByRows, hasLoop;
  Val groupCount;
  /// For each axis after the first.
  SmallVector<Divider> dividers;
};
} // namespace

PointKernel::PointKernel(Emitter &e, const FlatMap &map, const Variant &variant,
                         Machine machine)
    : e(e), map(map), variant(variant), machine(machine),
      body(*fuse::MapOp(map.op).getBody()), lanes(variant.lanes),
      isByRows(variant.layout == Variant::Layout::Rows),
      hasLoop(fuse::MapOp(map.op).hasLoop()) {
  Vals radices = map.extents;
  groupCount = ceilDiv(map.pointCount, lanes);
  if (isByRows) {
    radices.back() = ceilDiv(radices.back(), lanes);
    groupCount = e.index(1);
    for (Val radix : radices)
      groupCount = radix * groupCount;
  }
  for (Val radix : llvm::drop_begin(radices))
    dividers.emplace_back(radix, variant.isNarrow);
}

Vals PointKernel::delinearize(Val position) const {
  Vals point(map.extents.size());
  for (size_t axis = dividers.size(); axis > 0; --axis)
    std::tie(position, point[axis]) = dividers[axis - 1].divide(position);
  point[0] = position;
  return point;
}

Vals PointKernel::getPoint(const Group &group, Val position) const {
  if (!isByRows)
    return delinearize(position);
  Vals point = group.row;
  point.push_back(position);
  return point;
}

void PointKernel::emitLanes(const Group &group, bool isMasked) {
  Val positions = e.make<arith::ConstantOp>(DenseIntElementsAttr::get(
                      VectorType::get(lanes, e.getIndexType()),
                      llvm::to_vector(llvm::seq(lanes)))) +
                  group.first;
  auto getAdjacentStart = [&](Operation *op) -> Val {
    const auto *found = map.linearAccesses.find(op);
    if (found == map.linearAccesses.end() || !variant.vectorizes(found->second))
      return {};
    Val start = group.first + found->second.base;
    for (auto [index, coefficient] :
         llvm::zip(group.row, found->second.coefficients))
      if (!coefficient.isNull())
        start = index * coefficient + start;
    return start;
  };
  widen(e, body, getPoint(group, positions),
        {variant.lanes, isMasked ? positions < group.length : Val(),
         getAdjacentStart, /*isAligned=*/machine.hasThreads});
}

void PointKernel::emitGroup(Val number) {
  Group group{{}, number * lanes, map.pointCount};
  if (isByRows) {
    group.row = delinearize(number);
    group.first = group.row.pop_back_val() * lanes;
    group.length = map.extents.back();
  }
  auto emitPoint = [&](Val position) {
    e.inlineBlock(body, toValues(getPoint(group, position)));
  };
  if (lanes == 1)
    return emitPoint(group.first);
  // A loop runs under a mask in any case, so one copy of it serves all groups.
  if (hasLoop)
    return emitLanes(group, /*isMasked=*/true);

  e.ifElse(
      group.first + lanes <= group.length,
      [&] {
        emitLanes(group, /*isMasked=*/false);
        return Vals();
      },
      [&] {
        if (machine.hasThreads)
          e.forRange(group.first, group.length, emitPoint);
        else
          emitLanes(group, /*isMasked=*/true);
        return Vals();
      });
}

gpu::GPUModuleOp PointKernel::launch(StringRef name) {
  auto block = [&] { return e.make<gpu::BlockIdOp>(gpu::Dimension::x); };
  if (machine.hasThreads) {
    int32_t size = hasLoop ? LoopingBlockSize : StreamingBlockSize;
    return emitLaunch(e, name, ceilDiv(groupCount, size), size, [&] {
      Val number = block() * size + e.make<gpu::ThreadIdOp>(gpu::Dimension::x);
      e.ifThen(number < groupCount, [&] { emitGroup(number); });
    });
  }
  int64_t run = hasLoop ? 1 : PointsPerCpuBlock / lanes;
  return emitLaunch(e, name, ceilDiv(groupCount, run), 1, [&] {
    Val begin = block() * run;
    e.forRange(begin, minimum(begin + run, groupCount),
               [&](Val number) { emitGroup(number); });
  });
}

gpu::GPUModuleOp ingot::emitPointKernel(Emitter &e, StringRef name,
                                        const FlatMap &map,
                                        const Variant &variant,
                                        Machine machine) {
  return PointKernel(e, map, variant, machine).launch(name);
}
