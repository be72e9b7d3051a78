//===- Vectors.cpp - The vectors that sorts and sparse code are made of ---===//

#include "passes/support/Vectors.h"

#include "passes/support/Bits.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

Value ingot::tabulate(Val size, function_ref<Val(Val)> element) {
  return generate(size.getEmitter(), size.get(), [&](ArrayRef<Val> point) {
    return Vals{element(point[0])};
  })[0];
}

Value ingot::copyToMemory(Emitter &e, Value source, ValueRange sizes) {
  fuse::MapOp copy = fuse::emitMap(
      e, sizes, fuse::emitEmpty(e, sizes, source.getType()), {},
      [&](ArrayRef<Val> point) { return Vals{e.load(source, point)}; });
  copy.setStored(true);
  return e.make<SizedOp>(source.getType(), copy.getResult(0), sizes);
}

Value ingot::emitVector(Val size, Type element) {
  return fuse::emitEmpty(size.getEmitter(), size.get(),
                         getTensorType(getAsOpFoldResult(size.get()), element));
}

ValueRange ingot::emitStores(Val count, Val size, TypeRange elements,
                             const Twine &about, function_ref<void(Val)> body) {
  Emitter &e = count.getEmitter();
  auto empties = llvm::map_to_vector(
      elements, [&](Type element) { return emitVector(size, element); });
  fuse::MapOp map =
      fuse::emitMap(e, count.get(), {}, empties, [&](ArrayRef<Val> point) {
        body(point[0]);
        return Vals();
      });
  map.setAbout(about.str());
  return map.getResults();
}

void ingot::storeEach(ArrayRef<Val> values, Val index) {
  for (auto [update, value] : llvm::enumerate(values))
    fuse::StoreOp::create(index.getEmitter(), value.get(), update, index.get(),
                          /*run=*/nullptr);
}

Value ingot::listIndices(Val size, Type type) {
  return tabulate(size, [&](Val at) { return at.to(type); });
}

Value ingot::sumUp(Val size, function_ref<Val(Val)> count) {
  Emitter &e = size.getEmitter();
  Value counts =
      tabulate(size, [&](Val at) { return count(at).to(e.getI64Type()); });
  return ScanOp::create(e, counts.getType(), Reduction::Sum, counts, 0);
}

Val ingot::readIndex(Value array, Val at) {
  Emitter &e = at.getEmitter();
  return e.load(array, {at}).to(e.getIndexType());
}

Value ingot::listOffsets(Val count, function_ref<Val(Val)> length) {
  Emitter &e = count.getEmitter();
  return sumUp(count + 1, [&](Val line) {
    return e.ifElse(
        line > 0, [&] { return Vals{length(line - 1)}; },
        [&] { return Vals{e.index(0)}; })[0];
  });
}

Val ingot::getBit(Val index) {
  return 1 << (index.to(index.getEmitter().getI32Type()) & (WordBits - 1));
}

Val ingot::countMembers(Val word) {
  Emitter &e = word.getEmitter();
  return countOnes(word).to(e.getIndexType());
}

RankedSet RankedSet::collect(Val size, function_ref<Val(Val)> holds) {
  Emitter &e = size.getEmitter();
  Val count = countWords(size);
  Value flags = tabulate(count * WordBits, holds);
  // As a reduction, adjacent threads read adjacent flags.
  Val bits = generate(
      e, toValues({count, e.index(WordBits)}), [&](ArrayRef<Val> point) {
        return Vals{select(e.load(flags, {point[0] * WordBits + point[1]}),
                           getBit(point[1]), 0)};
      })[0];
  return {count, e.make<ReduceOp>(Reduction::Sum, bits, ArrayRef<int64_t>{1})};
}

RankedSet::RankedSet(Val wordCount, Value words)
    : e(wordCount.getEmitter()), wordCount(wordCount), words(words),
      ends(sumUp(wordCount, [&](Val number) {
        return countMembers(e.load(words, {number}));
      })) {}

Val RankedSet::contains(Val index) const {
  return notEqual(e.load(words, {getWordNumber(index)}) & getBit(index), 0);
}

Val RankedSet::countBelow(Val index) const {
  Val number = getWordNumber(index);
  return e.load(ends, {number}).to(e.getIndexType()) -
         countMembers(e.load(words, {number}) & -getBit(index));
}

Val RankedSet::countAll() const {
  return e.load(ends, {e(wordCount) - 1}).to(e.getIndexType());
}
