//===- CopiesKernel.cpp - Adding into large targets on a CPU --------------===//
//
// A processor adds a float atomically in a loop that compares and swaps, at
// several times the cost of a plain addition. So the points are cut into a
// *part* for each core. The first adds straight into the targets, and each
// other into copies of its own, which a second launch adds to the targets.
//
//===----------------------------------------------------------------------===//

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/PointWalker.h"
#include "passes/support/Atomics.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace ingot;

/// A copy is cleared and read, which about this many points repay for each
/// element.
constexpr int64_t PointsPerElement = 2;
/// Copies are whole vectors of this many elements.
constexpr int64_t Lanes = 32;
constexpr int64_t ElementsPerMerge = 16384;

namespace {
class CopiesKernel final : public Variant {
public:
  CopiesKernel(const Job &job, ArrayRef<Value> buffers);

  Summary summarize() const override {
    return {"copies", "enough cores can each add into a copy", 1};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  struct Target {
    VectorType getVectorType() const {
      return VectorType::get(Lanes, getElementTypeOrSelf(buffer));
    }

    Value buffer;
    /// The elements of one copy.
    Val stride;
    /// All of them, end to end.
    Value copies;
  };

  void allocateCopies();
  void emitPart(const PointWalker &walker);
  void emitMerge(const Target &target);

  SmallVector<Target> targets;
  /// Of one copy of every target.
  Val bytes;
  Val longest, usefulThreads, parts;
};
} // namespace

CopiesKernel::CopiesKernel(const Job &job, ArrayRef<Value> buffers)
    : Variant(job), bytes(e.index(0)), longest(e.index(Lanes)) {
  for (Value buffer : buffers) {
    Val stride = ceilDiv(map.bufferSizes.lookup(buffer), Lanes) * Lanes;
    targets.push_back({buffer, stride});
    bytes = bytes + stride * getElementBytes(buffer.getType());
    longest = maximum(stride, longest);
  }
  auto countCores = [&](Val bytesEach) {
    return minimum(e.make<host::CoresOp>(e.getIndexType(), bytesEach),
                   ceilDiv(map.pointCount, CpuBlockPoints));
  };
  usefulThreads = countCores(e.index(0));
  parts = minimum(map.pointCount / (longest * PointsPerElement) + 1,
                  countCores(bytes));
}

Val CopiesKernel::emitGuard() {
  // Where the target misses the cache, an atomic addition costs little more.
  return parts * 2 > usefulThreads;
}

void CopiesKernel::allocateCopies() {
  Val count = maximum(parts - 1, 0);
  Value memory = host::PartialsOp::create(
      e, MemRefType::get({ShapedType::kDynamic}, e.getI8Type()),
      (count * bytes).get());
  Val offset = e.index(0);
  for (Target &target : targets) {
    Val size = count * target.stride;
    target.copies = memref::ViewOp::create(e, target.buffer.getType(), memory,
                                           offset.get(), size.get());
    offset = offset + size * getElementBytes(target.buffer.getType());
  }
}

void CopiesKernel::emitPart(const PointWalker &walker) {
  Val part = getBlock(e);
  Val isFirst = equal(part, 0);
  // A buffer, and where in it the part's sums start.
  DenseMap<Value, std::pair<Value, Val>> places;
  for (const Target &target : targets) {
    Val start = maximum(part - 1, 0) * target.stride;
    e.forRange(start, part * target.stride, Lanes, [&](Val at) {
      vector::StoreOp::create(e, e.integer(target.getVectorType(), 0).get(),
                              target.copies, at.get());
    });
    places[target.buffer] = {
        e.make<arith::SelectOp>(isFirst, target.buffer, target.copies), start};
  }
  Val share = ceilDiv(map.pointCount, maximum(parts, 1));
  walker.emit(part * share, minimum((part + 1) * share, map.pointCount));

  e.getBlock()->walk([&](memref::AtomicRMWOp atomic) {
    auto [buffer, start] = places.lookup(atomic.getMemref());
    if (!buffer)
      return;
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPoint(atomic);
    atomic.getIndicesMutable().assign(
        (start + e(atomic.getIndices()[0])).get());
    atomic.getMemrefMutable().set(buffer);
    dropAtomic(atomic);
  });
}

void CopiesKernel::emitMerge(const Target &target) {
  VectorType type = target.getVectorType();
  Val zeros = e.integer(type, 0);
  Val first = getBlock(e) * ElementsPerMerge;
  e.forRange(first, minimum(first + ElementsPerMerge, target.stride), Lanes,
             [&](Val at) {
               Val sums = e.forRange(
                   at, (parts - 1) * target.stride, target.stride, zeros,
                   [&](Val place, ArrayRef<Val> earlier) {
                     return Vals{earlier[0] + e.make<vector::LoadOp>(
                                                  type, target.copies,
                                                  ValueRange(place.get()))};
                   })[0];
               // This leaves alone the gaps in a strided target, and what
               // follows its end.
               Val mask = notEqual(sums, 0);
               Val old = e.make<vector::MaskedLoadOp>(
                   type, target.buffer, ValueRange(at.get()), mask, zeros);
               vector::MaskedStoreOp::create(e, target.buffer, at.get(),
                                             mask.get(), (old + sums).get());
             });
}

Variant::Steps CopiesKernel::emitLaunches(StringRef symbol) {
  allocateCopies();
  PointWalker walker(*this);
  Operation *add = emitLaunch(e, symbol, parts, 1, [&] { emitPart(walker); });
  return {add,
          emitLaunch(e, (symbol + "_merge").str(),
                     select(parts > 1, ceilDiv(longest, ElementsPerMerge), 0),
                     1, [&] {
                       for (const Target &target : targets)
                         emitMerge(target);
                     })};
}

std::unique_ptr<Variant> ingot::makeCopiesKernel(const Job &job) {
  SmallVector<Value> targets = findHistograms(job.map);
  job.map.getBody().walk([&](Operation *op) {
    if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
        !atomic || !isAddition(atomic))
      for (Value operand : op->getOperands())
        llvm::erase(targets, operand);
  });
  if (targets.empty())
    return nullptr;
  return std::make_unique<CopiesKernel>(job, targets);
}
