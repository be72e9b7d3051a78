//===- Crew.cpp - All the threads of a block, on one task -----------------===//

#include "passes/schedule/Crew.h"

#include "passes/schedule/Outline.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace ingot;

/// A crew combines one value at a time.
constexpr int64_t TeamWords = 2;

static Value toIndex(Val index) {
  return index.to(index.getEmitter().getIndexType());
}

SharedArray::SharedArray(Emitter &e, int64_t size, Type element)
    : buffer(allocateShared(e, size, element)) {}

Val SharedArray::operator[](Val index) const {
  Emitter &e = index.getEmitter();
  return e.load(buffer, e(toIndex(index)));
}

void SharedArray::set(Val index, Val value) const {
  memref::StoreOp::create(index.getEmitter(), value.get(), buffer.get(),
                          toIndex(index));
}

Crew::Crew(Emitter &e, int32_t size)
    : e(e), size(size),
      member(size == 1 ? number(0) : getThread(e).to(e.getI32Type())) {
  if (size > 1)
    team.emplace(e.index(1), e.index(size), TeamWords);
}

void Crew::onFirst(function_ref<void()> body) const {
  e.ifThen(equal(member, 0), body);
}

void Crew::forShare(Val count, function_ref<void(Val)> body) const {
  e.forRange(member, count, number(size), {}, [&](Val index, ArrayRef<Val>) {
    body(index);
    return Vals();
  });
}

Val Crew::add(const SharedArray &array, Val index, Val value) const {
  if (size == 1)
    return update(array, index, [&](Val old) { return old + value; });
  return e.make<memref::AtomicRMWOp>(arith::AtomicRMWKind::addi, value,
                                     array.get(), ValueRange(toIndex(index)));
}

Val Crew::update(const SharedArray &array, Val index,
                 function_ref<Val(Val)> change) const {
  if (size == 1) {
    Val old = array[index];
    array.set(index, change(old));
    return old;
  }
  auto atomic =
      memref::GenericAtomicRMWOp::create(e, array.get(), toIndex(index));
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(atomic.getBody());
  memref::AtomicYieldOp::create(e, change(e(atomic.getCurrentValue())).get());
  return e(atomic);
}

void Crew::merge(arith::AtomicRMWKind kind, const SharedArray &array, Val index,
                 Val value) const {
  auto atomic = memref::AtomicRMWOp::create(e, kind, value.get(), array.get(),
                                            toIndex(index));
  if (size == 1)
    dropAtomic(atomic);
}

void Crew::meet() const {
  if (size > 1)
    gpu::BarrierOp::create(e);
}

Vals Crew::allReduce(ArrayRef<Val> values, const Monoid &monoid) {
  return team ? team->allReduce(values, monoid) : Vals(values);
}

std::pair<Val, Val> Crew::sumUp(Val count) {
  Val zero = e.integer(count.getType(), 0);
  if (!team)
    return {count, zero};
  Vals sums = team->scan(count, {{zero}, [](ArrayRef<Val> a, ArrayRef<Val> b) {
                                   return Vals{a[0] + b[0]};
                                 }});
  return {sums[0], sums[1]};
}

Val ingot::precedes(ArrayRef<Val> a, ArrayRef<Val> b) {
  if (a.size() == 1)
    return a[0] < b[0];
  return (a[0] < b[0]) |
         (equal(a[0], b[0]) & precedes(a.drop_front(), b.drop_front()));
}

void Crew::sort(ArrayRef<SharedArray> arrays, size_t keyCount, Val count) {
  // A bitonic network whose every exchange puts the lesser first. So the items
  // past the end, which count as greatest, never move, and need not exist.
  auto exchange = [&](Val half, Val mask) {
    forShare(((count + 2 * half - 1) & -(2 * half)) >> 1, [&](Val pair) {
      Val low = pair + (pair & -half);
      Val high = low ^ mask;
      e.ifThen(high < count, [&] {
        Vals a = llvm::map_to_vector(
            arrays, [&](const SharedArray &array) { return array[low]; });
        Vals b = llvm::map_to_vector(
            arrays, [&](const SharedArray &array) { return array[high]; });
        e.ifThen(precedes(ArrayRef(b).take_front(keyCount), a), [&] {
          for (auto [array, first, second] : llvm::zip_equal(arrays, a, b)) {
            array.set(low, second);
            array.set(high, first);
          }
        });
      });
    });
    meet();
  };
  e.whileLoop(
      {number(1), number(1)}, [&](ArrayRef<Val> now) { return now[0] < count; },
      [&](ArrayRef<Val> now) -> Vals {
        // The first step of each merge compares mirror images.
        Val run = now[0];
        Val half = now[1];
        exchange(half, select(equal(half, run), 2 * half - 1, half));
        Val isLast = equal(half, 1);
        return {select(isLast, 2 * run, run),
                select(isLast, 2 * run, half >> 1)};
      });
}
