//===- Warp.cpp - Exchanging and combining values in a warp ---------------===//

#include "passes/support/Warp.h"

#include "dialects/fuse/FuseOps.h"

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

Val ingot::ballot(Val holds) {
  Emitter &e = holds.getEmitter();
  return e.make<fuse::BallotOp>(e.getI32Type(), holds);
}

Vals ingot::reduceInWarp(ArrayRef<Val> values, const Monoid &monoid) {
  Emitter &e = values.front().getEmitter();
  Vals total(values);
  for (int offset = 1; offset < WarpSize; offset *= 2)
    total = monoid.combine(total, shuffle(total, gpu::ShuffleMode::XOR,
                                          e.integer(e.getI32Type(), offset)));
  return total;
}
