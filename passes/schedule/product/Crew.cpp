//===- Crew.cpp - All the threads of a block, on one task -----------------===//

#include "passes/schedule/product/Crew.h"

#include "passes/schedule/Outline.h"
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
  auto reduceWarp = [&] {
    for (int mask = 1; mask < WarpSize; mask *= 2)
      value = monoid.combine(value, shuffleXor(value, number(mask)))[0];
  };
  if (size > 1)
    reduceWarp();
  if (size > WarpSize) {
    value = gatherWarps(value, monoid.identities[0]);
    reduceWarp();
  }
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

/// The exchanges within a thread, from pairs that are `half` apart down.
static void finishMerge(MutableArrayRef<Val> own, int half, bool mirrors) {
  for (; half > 0; half /= 2)
    for (int mask = std::exchange(mirrors, false) ? 2 * half - 1 : half,
             low = 0;
         low < std::ssize(own); ++low)
      if (int high = low ^ mask; low < high)
        std::tie(own[low], own[high]) = std::pair(minimum(own[low], own[high]),
                                                  maximum(own[low], own[high]));
}

void Crew::sortInRegisters(const SharedArray &keys, Val count, int each) {
  Vals own;
  for (int which = 0; which < each; ++which) {
    Val at = member + which * size;
    own.push_back(select(at < count, keys[minimum(at, count - 1)], INT32_MAX));
  }
  for (int half = 1; half < each; half *= 2)
    finishMerge(own, half, /*mirrors=*/true);

  auto exchange = [&](ArrayRef<Val> now, Val half, bool mirrors) {
    Val mask = mirrors ? 2 * half - 1 : half;
    auto inWarp = [&] { return shuffle(now, gpu::ShuffleMode::XOR, mask); };
    auto acrossWarps = [&] {
      meet();
      for (int which = 0; which < each; ++which)
        keys.set(member + which * size, now[which]);
      meet();
      return llvm::map_to_vector(llvm::seq(each), [&](int which) {
        return keys[(member ^ mask) + which * size];
      });
    };
    Vals other = size == WarpSize
                     ? inWarp()
                     : e.ifElse(half < WarpSize, inWarp, acrossWarps);
    if (mirrors)
      std::ranges::reverse(other);
    Val isLow = equal(member & half, 0);
    for (auto [theirs, mine] : llvm::zip_equal(other, now))
      theirs = select(isLow, minimum(mine, theirs), maximum(mine, theirs));
    return other;
  };
  own = e.forRange(number(0), number(llvm::Log2_32(size)), number(1), own,
                   [&](Val level, ArrayRef<Val> runs) {
                     Vals merged = e.forRange(
                         number(0), level, number(1),
                         exchange(runs, 1 << level, /*mirrors=*/true),
                         [&](Val step, ArrayRef<Val> now) {
                           return exchange(now, 1 << (level - 1 - step),
                                           /*mirrors=*/false);
                         });
                     finishMerge(merged, each / 2, /*mirrors=*/false);
                     return merged;
                   });
  meet();
  for (int which = 0; which < each; ++which)
    keys.set(member * each + which, own[which]);
  meet();
}

void Crew::sortKeys(const SharedArray &keys, Val count, int64_t capacity) {
  if (size == 1)
    return sort(keys, 1, count);
  for (int each = 1; int64_t{each} * size <= capacity; each *= 2)
    e.ifThen((count > (each == 1 ? 1 : each * size / 2)) &
                 (count <= each * size),
             [&] { sortInRegisters(keys, count, each); });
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
