//===- Sort.cpp - Sorting integer keys on any device ----------------------===//

#include "passes/sort/Sort.h"

#include "passes/sort/Buckets.h"
#include "passes/support/Vectors.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;

using fuse::DigitBits;
using fuse::DigitCount;
using fuse::TileLength;

/// A CPU's cache holds a line of each of `DigitCount` buckets, for both arrays.
/// But shorter rows would not repay the memory for so many.
constexpr int64_t ShortestCpuRow = 4096;
constexpr int64_t ShortRowDigitBits = 4;

namespace {
/// The `width` bits of a key from `first` on.
struct Digit {
  Digit(Val first, Val width)
      : shift(first.to(first.getEmitter().getI32Type())),
        mask((1 << width.to(shift.getType())) - 1) {}

  Val of(Val key) const { return fuse::getDigit(key, shift, mask); }

  Val shift, mask;
};

class Sorter {
public:
  Sorter(Val count, Val rowLength, const Twine &about)
      : e(count.getEmitter()), count(count), rowLength(rowLength),
        length(rowLength.isNull() ? count : rowLength), about(about.str()) {}

  Vals sortOnCpu(ArrayRef<Val> arrays, Val bits);
  Vals sortOnGpu(ArrayRef<Val> arrays, Val bits);

private:
  /// An array is a matrix as it was given, or else a vector.
  Vals loadEach(ArrayRef<Val> arrays, Val row, Val at) const {
    return llvm::map_to_vector(arrays, [&](Val array) {
      return cast<ShapedType>(array.getType()).getRank() == 2
                 ? e.load(array, {row, at})
                 : e.load(array, {row * length + at});
    });
  }
  Val divideByLength(Val number) const {
    return e.make<arith::DivUIOp>(number, length);
  }

  Vals moveToBuckets(ArrayRef<Val> arrays, Digit digit);
  Vals moveByTiles(ArrayRef<Val> arrays, Digit digit);

  Emitter &e;
  Val count, rowLength, length;
  std::string about;
};
} // namespace

Vals Sorter::moveToBuckets(ArrayRef<Val> arrays, Digit digit) {
  // This is enough for either width. Unlike a choice between them, it gives the
  // planner of memory a bound that falls with the length.
  Val digits = minimum(
      maximum(length / (ShortestCpuRow / DigitCount), 1 << ShortRowDigitBits),
      DigitCount);
  auto getKey = [&](Val at) {
    return digit.of(e.load(arrays[0], {at})).to(e.getIndexType());
  };
  Buckets buckets(count, rowLength, digits, getKey, e.getI64Type(), about);
  return e.wrap(buckets.move(
      llvm::map_to_vector(arrays, std::mem_fn(&Val::getElementType)),
      [&](Val begin, Val end, Buckets::Put put) {
        e.forRange(begin, end,
                   [&](Val at) { put(at, loadEach(arrays, e.index(0), at)); });
      }));
}

Vals Sorter::sortOnCpu(ArrayRef<Val> arrays, Val bits) {
  Val width =
      select(length < ShortestCpuRow, e.index(ShortRowDigitBits), DigitBits);
  Vals start = array::generate(e, count.get(), [&](ArrayRef<Val> point) {
    Val row = rowLength.isNull() ? e.index(0) : divideByLength(point[0]);
    return loadEach(arrays, row, point[0] - row * length);
  });
  // Two passes leave the arrays where they came from, with no copy.
  return e.forRange(e.index(0), bits, 2 * width, start,
                    [&](Val shift, ArrayRef<Val> now) {
                      return moveToBuckets(moveToBuckets(now, {shift, width}),
                                           {shift + width, width});
                    });
}

Vals Sorter::moveByTiles(ArrayRef<Val> arrays, Digit digit) {
  Type i32 = e.getI32Type();
  Val rows = rowLength.isNull() ? e.index(1) : divideByLength(count);
  Val tiles = ceilDiv(length, TileLength);
  auto emitMap = [&](Val extent, ValueRange updates,
                     function_ref<void(Val row, Val at)> body) {
    fuse::MapOp map = fuse::emitMap(e, toValues({rows, extent}), {}, updates,
                                    [&](ArrayRef<Val> point) {
                                      body(point[0], point[1]);
                                      return Vals();
                                    });
    map.setAbout(about);
    return e.wrap(map.getResults());
  };
  // In this order, the counts before a tile's are those of the keys before its.
  Val counterCount = rows * DigitCount * tiles;
  auto getCounter = [&](Val row, Val tile, Val digit) {
    return (row * DigitCount + digit) * tiles + tile;
  };

  Value counts = emitMap(
      ceilDiv(length, DigitCount) * DigitCount, emitVector(counterCount, i32),
      [&](Val row, Val at) {
        Val key = loadEach(arrays[0], row, minimum(at, length - 1))[0];
        Val found = e.make<fuse::CountOp>(
            i32, at, select(at < length, digit.of(key), DigitCount));
        Val place = at & (TileLength - 1);
        e.ifThen(place < DigitCount, [&] {
          storeEach(found,
                    getCounter(row,
                               e.make<arith::DivUIOp>(at, e.index(TileLength)),
                               place));
        });
      })[0];
  Value starts =
      listOffsets(counterCount, [&](Val at) { return readIndex(counts, at); });
  auto empties = llvm::map_to_vector(arrays, [&](Val array) {
    return emitVector(count, array.getElementType());
  });
  return emitMap(length, empties, [&](Val row, Val at) {
    SmallVector<Value> values = toValues(loadEach(arrays, row, at));
    Type index = e.getIndexType();
    auto sort = fuse::SortOp::create(e, index, ValueRange(values).getTypes(),
                                     at, digit.shift, digit.mask, values);
    fuse::fillRegion(
        e, sort.getStart(), {index, index}, [&](ArrayRef<Val> given) {
          return Vals{readIndex(starts, getCounter(row, given[0], given[1]))};
        });
    storeEach(e.wrap(sort.getSorted()), e(sort.getPosition()));
  });
}

Vals Sorter::sortOnGpu(ArrayRef<Val> arrays, Val bits) {
  // The first pass reads the arrays where they are, or computes them. The rest
  // come in pairs, which end in the buffers that they began in. A last pass
  // under a condition would cost a copy, so a count that is not known is made
  // odd.
  Val passes = ceilDiv(bits, DigitBits);
  int64_t known = getConstantIntValue(passes.get()).value_or(0);
  bool isEven = known > 0 && known % 2 == 0;
  if (!isEven)
    passes = passes | 1;
  auto move = [&](ArrayRef<Val> now, Val pass) {
    // With equal widths no pass has more digits than it must, and so each
    // writes the longest runs that it can.
    Val shift = bits * pass / passes;
    return moveByTiles(now, {shift, bits * (pass + 1) / passes - shift});
  };
  Vals sorted =
      e.forRange(e.index(1), passes - 1, e.index(2), move(arrays, e.index(0)),
                 [&](Val pass, ArrayRef<Val> now) {
                   return move(move(now, pass), pass + 1);
                 });
  return isEven ? move(sorted, passes - 1) : sorted;
}

SmallVector<Value> ingot::sortTogether(Val count, ValueRange arrays, Val bits,
                                       bool isForCpu, const Twine &about,
                                       Val rowLength) {
  Vals given = count.getEmitter().wrap(arrays);
  bits =
      minimum(bits, int64_t{given[0].getElementType().getIntOrFloatBitWidth()});
  Sorter sorter(count, rowLength, about);
  return toValues(isForCpu ? sorter.sortOnCpu(given, bits)
                           : sorter.sortOnGpu(given, bits));
}

Sorted ingot::sortStably(Val count, Value keys, Value order, Val bits,
                         bool isForCpu, const Twine &about, Val rowLength) {
  SmallVector<Value> sorted =
      sortTogether(count, {keys, order}, bits, isForCpu, about, rowLength);
  return {sorted[0], sorted[1]};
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
