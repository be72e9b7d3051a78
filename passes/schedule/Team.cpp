//===- Team.cpp - Threads of a block that work on one result --------------===//

#include "passes/schedule/Team.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace ingot;

Team::Team(Val stride, Val size, int64_t words)
    : e(stride.getEmitter()), stride(stride), end(stride * size),
      thread(e.make<gpu::ThreadIdOp>(gpu::Dimension::x)),
      shared(allocateShared(e, words * BlockSize, e.getI32Type())) {
  auto log2 = [&](Val power) {
    return e.make<math::CountTrailingZerosOp>(power.to(e.getI32Type()))
        .to(e.getIndexType());
  };
  member = (thread >> log2(stride)) & (size - 1);
  number = ((thread >> log2(end)) * stride) | (thread & (stride - 1));
}

/// If `state` is a scan's, puts `earlier` ahead of its second half where
/// `isEarlier`.
static Vals prepend(const Monoid &monoid, ArrayRef<Val> state,
                    ArrayRef<Val> earlier, Val isEarlier) {
  ArrayRef<Val> before = state.drop_front(earlier.size());
  if (before.empty())
    return {};
  return selectEach(isEarlier, monoid.combine(earlier, before), before);
}

Vals Team::combineInWarp(ArrayRef<Val> state, const Monoid &monoid) {
  // A butterfly: in each step a thread meets the one whose number differs from
  // its own in one bit.
  Type i32 = e.getI32Type();
  Val limit = minimum(end, WarpSize).to(i32);
  Vals start{stride.to(i32)};
  llvm::append_range(start, state);
  Vals last = e.whileLoop(
      start, [&](ArrayRef<Val> now) { return now[0] < limit; },
      [&](ArrayRef<Val> now) {
        Val offset = now.consume_front();
        ArrayRef<Val> own = now.take_front(monoid.identities.size());
        Vals other = shuffle(own, gpu::ShuffleMode::XOR, offset);
        Vals next{offset * 2};
        llvm::append_range(next, monoid.combine(own, other));
        llvm::append_range(next, prepend(monoid, now, other,
                                         notEqual(thread.to(i32) & offset, 0)));
        return next;
      });
  return Vals(ArrayRef(last).drop_front());
}

Vals Team::combineWarps(ArrayRef<Val> state, const Monoid &monoid) {
  // Each warp posts its total, and every thread combines all of its team's.
  ArrayRef<Val> own = state.take_front(monoid.identities.size());
  Vals words = toWords(own);
  gpu::BarrierOp::create(e);
  for (int64_t word = 0; word < std::ssize(words); ++word)
    memref::StoreOp::create(e, words[word].get(), shared.get(),
                            (thread + word * BlockSize).get());
  gpu::BarrierOp::create(e);

  Val step = maximum(stride, WarpSize);
  Val first = thread & ((end - step) ^ -1);
  Vals start = monoid.identities;
  llvm::append_range(start, state.drop_front(own.size()));
  return e.forRange(
      first, first + end, step, start, [&](Val poster, ArrayRef<Val> now) {
        for (int64_t word = 0; word < std::ssize(words); ++word)
          words[word] = e.load(shared, {poster + word * BlockSize});
        Vals other = fromWords(words, own);
        Vals next = monoid.combine(now.take_front(own.size()), other);
        llvm::append_range(next, prepend(monoid, now, other, poster < thread));
        return next;
      });
}

Vals Team::combineMembers(ArrayRef<Val> values, const Monoid &monoid,
                          bool scans) {
  Vals state(values);
  if (scans)
    llvm::append_range(state, monoid.identities);
  state = combineInWarp(state, monoid);
  return e.ifElse(
      end > maximum(stride, WarpSize),
      [&] { return combineWarps(state, monoid); }, [&] { return state; });
}
