//===- Sort.cpp - Sorting integer keys on any device ----------------------===//

#include "passes/sort/Sort.h"

#include "passes/sort/Buckets.h"
#include "passes/support/Vectors.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// The sets of a pass take as many bits for each key as there are digits.
constexpr int64_t DigitBits = 4;
constexpr int64_t DigitCount = 1 << DigitBits;
/// A CPU's cache holds a line of each of this many buckets, for both arrays.
constexpr int64_t CpuDigitBits = 8;
/// Shorter rows would not repay the memory for so many.
constexpr int64_t ShortestCpuRow = 4096;

Val ingot::countBits(Val limit) {
  Emitter &e = limit.getEmitter();
  Val highest = maximum(limit - 1, 0).to(e.getI64Type());
  return (64 - e.make<math::CountLeadingZerosOp>(highest)).to(e.getIndexType());
}

static Vals rankByDigit(Val count, Val rowLength, ArrayRef<Val> arrays,
                        Val shift, const Twine &about) {
  Emitter &e = count.getEmitter();
  Type i32 = e.getI32Type();
  auto getDigit = [&](Val key) {
    return (key >> shift.to(key.getType())).to(i32) & (DigitCount - 1);
  };
  bool isOneRow = rowLength.isNull();
  auto divide = [&](Val number, Val divisor) {
    Val row = isOneRow ? e.index(0) : e.make<arith::DivUIOp>(number, divisor);
    return std::pair(row, number - row * divisor);
  };
  Val length = isOneRow ? count : rowLength;
  Val rowWords = ceilDiv(length, WordBits);
  Val wordCount = isOneRow ? rowWords : divide(count, length).first * rowWords;
  Value words =
      emitStores(wordCount, wordCount * DigitCount, i32, about, [&](Val place) {
        // For each bit of the digit, the set of keys that have it; then that of
        // all.
        auto [row, number] = divide(place, rowWords);
        Val first = number * WordBits;
        Vals planes = e.forRange(
            first, minimum(first + WordBits, length), e.index(1),
            Vals(DigitBits + 1, e.integer(i32, 0)),
            [&](Val at, ArrayRef<Val> sets) {
              Val marked =
                  getDigit(e.load(arrays[0], {row * length + at})) | DigitCount;
              Vals next;
              for (int64_t bit = 0; bit <= DigitBits; ++bit)
                next.push_back(sets[bit] |
                               (-((marked >> bit) & 1) & getBit(at)));
              return next;
            });
        for (int64_t digit = 0; digit < DigitCount; ++digit) {
          Val word = planes.back();
          for (int64_t bit = 0; bit < DigitBits; ++bit)
            word = word & (planes[bit] ^ (((digit >> bit) & 1) - 1));
          storeEach(word, (row * DigitCount + digit) * rowWords + number);
        }
      })[0];
  RankedSet all(wordCount * DigitCount, words);

  SmallVector<Type> types{arrays[0].getElementType(),
                          arrays[1].getElementType()};
  return e.wrap(emitStores(count, count, types, about, [&](Val at) {
    Val key = e.load(arrays[0], {at});
    auto [row, column] = divide(at, length);
    Val set = row * DigitCount + getDigit(key).to(e.getIndexType());
    storeEach({key, e.load(arrays[1], {at})},
              all.countBelow(set * (rowWords * WordBits) + column));
  }));
}

static Vals bucketByDigit(Val count, Val rowLength, ArrayRef<Val> arrays,
                          Val shift, Val digitBits, const Twine &about) {
  Emitter &e = count.getEmitter();
  auto getDigit = [&](Val at) {
    Val key = e.load(arrays[0], {at});
    return (key >> shift.to(key.getType())).to(e.getIndexType()) &
           ((1 << digitBits) - 1);
  };
  // This is enough for either width. Unlike a choice between them, it gives the
  // planner of memory a bound that falls with the length.
  constexpr int64_t MostDigits = 1 << CpuDigitBits;
  Val length = rowLength.isNull() ? count : rowLength;
  Val digits = minimum(
      maximum(length / (ShortestCpuRow / MostDigits), DigitCount), MostDigits);
  Buckets buckets(count, rowLength, digits, getDigit, e.getI64Type(), about);
  return e.wrap(buckets.move(
      {arrays[0].getElementType(), arrays[1].getElementType()},
      [&](Val begin, Val end, Buckets::Put put) {
        e.forRange(begin, end, [&](Val at) {
          put(at, {e.load(arrays[0], {at}), e.load(arrays[1], {at})});
        });
      }));
}

Sorted ingot::sortStably(Val count, Value keys, Value order, Val bits,
                         bool isForCpu, const Twine &about, Val rowLength) {
  Emitter &e = count.getEmitter();
  Val digitBits = e.index(DigitBits);
  if (isForCpu)
    digitBits =
        select((rowLength.isNull() ? count : rowLength) < ShortestCpuRow,
               digitBits, CpuDigitBits);
  auto sortByDigit = [&](ArrayRef<Val> arrays, Val shift) {
    return isForCpu ? bucketByDigit(count, rowLength, arrays, shift, digitBits,
                                    about)
                    : rankByDigit(count, rowLength, arrays, shift, about);
  };
  Vals start = array::generate(e, count.get(), [&](ArrayRef<Val> point) {
    return Vals{e.load(keys, point), e.load(order, point)};
  });
  // Two passes leave the arrays where they came from, with no copy.
  Vals end = e.forRange(
      e.index(0),
      minimum(bits,
              int64_t{getElementTypeOrSelf(keys).getIntOrFloatBitWidth()}),
      2 * digitBits, start, [&](Val shift, ArrayRef<Val> arrays) {
        Vals halfway = sortByDigit(arrays, shift);
        return sortByDigit(halfway, shift + digitBits);
      });
  return {end[0], end[1]};
}

Val ingot::getRankingKey(Val value) {
  Emitter &e = value.getEmitter();
  unsigned width = std::max(value.getType().getIntOrFloatBitWidth(), 32U);
  Type integer = e.getIntegerType(width);
  int64_t largest = llvm::maxIntN(width);
  if (!value.isFloat())
    return value.to(integer) ^ largest;
  Val wide = width == 32 ? value.to(e.getF32Type()) : value;
  Val bits =
      select(equal(wide, 0), e.integer(integer, 0), wide.bitcast(integer));
  return select(equal(wide, wide), select(bits < 0, bits, bits ^ largest), 0);
}
