//===- Team.cpp - Threads of a block that work on one result --------------===//

#include "passes/schedule/Team.h"

#include "passes/schedule/Outline.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace ingot;

Vals Monoid::combineAll(ArrayRef<Vals> lists) const {
  if (lists.size() == 1)
    return lists.front();
  Vals first = combineAll(lists.take_front(lists.size() / 2));
  return combine(first, combineAll(lists.drop_front(lists.size() / 2)));
}

int64_t ingot::countWords(TypeRange types) {
  int64_t count = 0;
  for (Type type : types)
    count += llvm::divideCeil(type.getIntOrFloatBitWidth(), 32);
  return count;
}

Vals ingot::toWords(ArrayRef<Val> values) {
  Vals words;
  for (Val value : values)
    for (Val lane : splitLanes(value)) {
      Emitter &e = lane.getEmitter();
      unsigned width = lane.getType().getIntOrFloatBitWidth();
      Val bits = lane.bitcast(e.getIntegerType(width));
      words.push_back(bits.to(e.getI32Type()));
      if (width == 64)
        words.push_back((bits >> 32).to(e.getI32Type()));
    }
  return words;
}

Vals ingot::fromWords(ArrayRef<Val> words, ArrayRef<Val> models) {
  return llvm::map_to_vector(models, [&](Val model) {
    Emitter &e = model.getEmitter();
    Type element = model.getElementType();
    Type integer = e.getIntegerType(element.getIntOrFloatBitWidth());
    auto vector = dyn_cast<VectorType>(model.getType());
    Vals lanes(vector ? vector.getNumElements() : 1);
    for (Val &lane : lanes) {
      Val bits = words.consume_front().to(integer);
      if (integer.isInteger(64))
        bits = (bits & int64_t{0xFFFFFFFF}) |
               (words.consume_front().to(integer) << 32);
      lane = bits.bitcast(element);
    }
    return joinLanes(lanes);
  });
}

Vals ingot::shuffle(ArrayRef<Val> values, gpu::ShuffleMode mode, Val operand) {
  Emitter &e = operand.getEmitter();
  Type i32 = e.getI32Type();
  Vals words = toWords(values);
  for (Val &word : words)
    word = e(gpu::ShuffleOp::create(e, word.get(), operand.to(i32).get(),
                                    e.integer(i32, WarpSize).get(), mode)
                 .getShuffleResult());
  return fromWords(words, values);
}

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
