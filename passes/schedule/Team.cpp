//===- Team.cpp - Threads of a block that work on one result --------------===//

#include "passes/schedule/Team.h"

#include "passes/schedule/Outline.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace ingot;

constexpr int WarpSize = 32;
/// How many words of each thread pass through shared memory at once.
constexpr size_t WordsPerRound = 4;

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

Team::Team(Val stride, Val size)
    : e(stride.getEmitter()), stride(stride), end(stride * size),
      thread(e.make<gpu::ThreadIdOp>(gpu::Dimension::x)),
      shared(allocateShared(e, WordsPerRound * BlockSize, e.getI32Type())) {
  auto log2 = [&](Val power) {
    return e.make<math::CountTrailingZerosOp>(power.to(e.getI32Type()))
        .to(e.getIndexType());
  };
  member = (thread >> log2(stride)) & (size - 1);
  number = ((thread >> log2(end)) * stride) | (thread & (stride - 1));
}

Vals Team::exchangeInWarp(ArrayRef<Val> words, Val offset) {
  Type i32 = e.getI32Type();
  return llvm::map_to_vector(words, [&](Val word) {
    return e(gpu::ShuffleOp::create(e, word.get(), offset.to(i32).get(),
                                    e.integer(i32, WarpSize).get(),
                                    gpu::ShuffleMode::XOR)
                 .getShuffleResult());
  });
}

Vals Team::exchangeInBlock(ArrayRef<Val> words, Val offset) {
  Vals received;
  while (!words.empty()) {
    ArrayRef<Val> round = words.take_front(WordsPerRound);
    words = words.drop_front(round.size());
    for (auto [index, word] : llvm::enumerate(round))
      memref::StoreOp::create(
          e, word.get(), shared.get(),
          (thread + static_cast<int64_t>(index) * BlockSize).get());
    gpu::BarrierOp::create(e);
    for (int64_t index = 0; index < std::ssize(round); ++index)
      received.push_back(
          e.load(shared, {(thread ^ offset) + index * BlockSize}));
    gpu::BarrierOp::create(e);
  }
  return received;
}

Vals Team::allReduce(ArrayRef<Val> values, Combiner combine) {
  // A butterfly: in each step a thread meets the one whose number differs from
  // its own in one bit.
  Vals state{stride};
  llvm::append_range(state, values);
  for (bool isInWarp : {true, false}) {
    Val limit = isInWarp ? minimum(end, WarpSize) : end;
    state = e.whileLoop(
        state, [&](ArrayRef<Val> now) { return now[0] < limit; },
        [&](ArrayRef<Val> now) {
          ArrayRef<Val> own = now.drop_front();
          Vals words = isInWarp ? exchangeInWarp(toWords(own), now[0])
                                : exchangeInBlock(toWords(own), now[0]);
          Vals next{now[0] * 2};
          llvm::append_range(next, combine(own, fromWords(words, own)));
          return next;
        });
  }
  return Vals(ArrayRef(state).drop_front());
}
