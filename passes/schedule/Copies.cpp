//===- Copies.cpp - Sums that meet in a block's shared memory -------------===//

#include "passes/schedule/Copies.h"

#include "passes/schedule/Outline.h"
#include "passes/support/Atomics.h"

using namespace mlir;
using namespace ingot;

int64_t ingot::getCapacity(ArrayRef<Value> targets, int64_t bytes) {
  int64_t each = 0;
  for (Value target : targets)
    each += getElementBytes(target.getType());
  return bytes / std::max<int64_t>(each, 1) / GpuVectorBytes * GpuVectorBytes;
}

Val ingot::countWorthyBlocks(Val points, Val elements) {
  constexpr int64_t FewestPoints = 4096;
  constexpr int64_t PointsPerElement = 4;
  return points / maximum(elements * PointsPerElement, FewestPoints);
}

static Val addAtomically(Val term, Value buffer, Val at) {
  return term.getEmitter().make<memref::AtomicRMWOp>(
      getAddition(term.getType()), term, buffer, ValueRange(at.get()));
}

Copies::Copies(const Job &job, ArrayRef<Value> targets, int64_t capacity,
               int32_t blockSize)
    : e(job.e), hasThreads(job.machine.hasThreads), capacity(capacity),
      blockSize(blockSize) {
  for (Value target : targets)
    copies[target] =
        isHalved(target)
            ? allocateShared(e, 2 * capacity, e.getI32Type())
            : allocateShared(e, capacity, getElementTypeOrSelf(target));
}

// A GPU's shared memory adds 32-bit integers by itself, but wider ones only in
// a loop that compares and swaps.
bool Copies::isHalved(Value target) const {
  return hasThreads && getElementTypeOrSelf(target).isInteger(64);
}

void Copies::add(Value target, Val term, Val at) {
  Value copy = copies.lookup(target);
  if (!hasThreads) {
    memref::StoreOp::create(e, (e.load(copy, {at}) + term).get(), copy,
                            at.get());
    return;
  }
  if (!isHalved(target)) {
    addAtomically(term, copy, at);
    return;
  }
  Type i32 = e.getI32Type();
  Val low = term.to(i32);
  Val sum = addAtomically(low, copy, at) + low;
  // A small term, of either sign, seldom changes the upper half.
  Val high = (term >> 32).to(i32) +
             e.make<arith::CmpIOp>(arith::CmpIPredicate::ult, sum, low).to(i32);
  e.ifThen(notEqual(high, 0),
           [&] { addAtomically(high, copy, at + capacity); });
}

Val Copies::read(Value target, Val at) {
  Value copy = copies.lookup(target);
  if (!isHalved(target))
    return e.load(copy, {at});
  Type i64 = e.getI64Type();
  return (e.load(copy, {at + capacity}).to(i64) << 32) |
         e.make<arith::ExtUIOp>(i64, e.load(copy, {at}));
}

void Copies::collect(function_ref<Range(Value)> getRange,
                     function_ref<void(const Locator &)> body) {
  llvm::MapVector<Value, Range> ranges;
  for (Value target : llvm::make_first_range(copies))
    ranges[target] = getRange(target);
  // A thread clears the elements that it has read, so a next round needs no
  // barrier.
  auto forEachElement = [&](function_ref<void(Value, Val)> visit) {
    for (auto [target, range] : ranges)
      e.forRange(getThread(e), range.count, e.index(blockSize), {},
                 [&](Val at, ArrayRef<Val>) {
                   visit(target, at);
                   return Vals();
                 });
  };
  auto meet = [&] {
    if (hasThreads)
      gpu::BarrierOp::create(e);
  };

  forEachElement([&](Value target, Val at) {
    Value copy = copies.lookup(target);
    Value zero = e.integer(getElementTypeOrSelf(copy), 0);
    memref::StoreOp::create(e, zero, copy, at.get());
    if (isHalved(target))
      memref::StoreOp::create(e, zero, copy, (at + capacity).get());
  });
  meet();
  body([&](Operation *op) {
    auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
    if (!atomic || !isAddition(atomic) || !copies.contains(atomic.getMemref()))
      return Address();
    return Address{
        .add = [&, target = atomic.getMemref()](Val term, Val index) {
          add(target, term, index - ranges[target].first);
        }};
  });
  meet();
  forEachElement([&](Value target, Val at) {
    // This also leaves alone the gaps in a strided target.
    Val sum = read(target, at);
    e.ifThen(notEqual(sum, 0),
             [&] { addAtomically(sum, target, ranges[target].first + at); });
  });
}
