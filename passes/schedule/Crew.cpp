//===- Crew.cpp - All the threads of a block, on one task -----------------===//

#include "passes/schedule/Crew.h"

#include "passes/support/Atomics.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace ingot;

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

void SharedArray::fill(const Crew &crew, Val count, Val value) const {
  // The back end makes one store of the four.
  crew.forShare(ceilDiv(count, 4), [&](Val quad) {
    for (int which = 0; which < 4; ++which)
      set(4 * quad + which, value);
  });
}

Crew::Crew(Emitter &e, int32_t size)
    : e(e), size(size),
      member(size == 1 ? number(0) : getThread(e).to(e.getI32Type())) {
  if (size > WarpSize)
    posts = SharedArray(e, int64_t{2} * WarpSize, e.getI32Type());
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

static Val shuffleXor(Val value, Val mask) {
  return shuffle(value, gpu::ShuffleMode::XOR, mask)[0];
}

Val Crew::gatherWarps(Val value, Val otherwise) {
  Vals words = toWords(value);
  Val lane = member & (WarpSize - 1);
  meet();
  e.ifThen(equal(lane, 0), [&] {
    for (int word = 0; word < std::ssize(words); ++word)
      posts.set((member >> 5) + word * WarpSize, words[word]);
  });
  meet();
  for (int word = 0; word < std::ssize(words); ++word)
    words[word] = posts[minimum(lane, size / WarpSize - 1) + word * WarpSize];
  return select(lane < size / WarpSize, fromWords(words, value)[0], otherwise);
}

Val Crew::allReduce(Val value, const Monoid &monoid) {
  if (size > 1)
    value = reduceInWarp(value, monoid)[0];
  if (size > WarpSize)
    value = reduceInWarp(gatherWarps(value, monoid.identities[0]), monoid)[0];
  return value;
}

std::pair<Val, Val> Crew::sumUp(Val count) {
  auto scanWarp = [&](Val total) {
    Val before = number(0);
    for (int mask = 1; mask < WarpSize; mask *= 2) {
      Val other = shuffleXor(total, number(mask));
      before = before + select(equal(member & mask, 0), 0, other);
      total = total + other;
    }
    return std::pair(total, before);
  };
  if (size == 1)
    return {count, number(0)};
  auto [own, inWarp] = scanWarp(count);
  if (size == WarpSize)
    return {own, inWarp};
  auto [total, warps] = scanWarp(gatherWarps(own, number(0)));
  return {total,
          inWarp + shuffle(warps, gpu::ShuffleMode::IDX, member >> 5)[0]};
}
