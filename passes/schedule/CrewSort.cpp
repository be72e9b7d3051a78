//===- CrewSort.cpp - Bitonic sorts in shared memory ----------------------===//

#include "passes/schedule/Crew.h"

using namespace mlir;
using namespace ingot;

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
