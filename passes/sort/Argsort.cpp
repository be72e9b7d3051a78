//===- Argsort.cpp - Sorting along an axis --------------------------------===//
//
// An element of a short row finds its place by counting the others that precede
// it. A thread sorts its own arrays that way too. Longer rows take the radix
// sort, all at once. On a GPU that too is one launch, if a row fits a tile.
//
//===----------------------------------------------------------------------===//

#include "passes/sort/Argsort.h"

#include "dialects/array/Elements.h"
#include "dialects/array/Sizes.h"
#include "passes/sort/Sort.h"
#include "passes/support/Vectors.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

/// Counting through rows of these lengths costs about what the radix passes do.
constexpr int64_t LongestCountedCpuRow = 256;
constexpr int64_t LongestCountedGpuRow = 24;

static Value sortByCounting(Emitter &e, ArgsortOp op, ValueRange sizes) {
  Type i64 = e.getI64Type();
  Value source = op.getSource();
  Value ranks = generate(e, sizes, [&](ArrayRef<Val> point) {
    Val own = getRankingKey(e.load(source, point));
    return e.forRange(e.index(0), e(sizes.back()), e.index(1),
                      e.integer(i64, 0), [&](Val at, ArrayRef<Val> count) {
                        Vals index(point);
                        index.back() = at;
                        Val key = getRankingKey(e.load(source, index));
                        Val precedes =
                            select(equal(key, own), at < point.back(),
                                   e.make<arith::CmpIOp>(
                                       arith::CmpIPredicate::ugt, key, own));
                        return Vals{count[0] + precedes.to(i64)};
                      });
  })[0];
  Vals indices = generate(e, sizes, [&](ArrayRef<Val> point) {
    return llvm::map_to_vector(point, [&](Val entry) { return entry.to(i64); });
  });
  Value positions = std::exchange(indices.back(), e(ranks));
  return e.make<ScatterOp>(positions.getType(), Merge::Replace, positions,
                           fuse::emitEmpty(e, sizes, positions.getType()),
                           toValues(indices));
}

/// A ranking key falls as its value rises.
static Val getKey(ArgsortOp op, ArrayRef<Val> point) {
  return getRankingKey(point[0].getEmitter().load(op.getSource(), point)) ^ -1;
}

static int32_t countKeyBits(ArgsortOp op) {
  // The keys of bytes differ only in their low bits.
  unsigned width = getElementTypeOrSelf(op.getSource()).getIntOrFloatBitWidth();
  return static_cast<int32_t>(width <= 8 ? 8 : std::max(width, 32U));
}

static Value sortInTiles(Emitter &e, ArgsortOp op, ValueRange sizes) {
  fuse::MapOp map = fuse::emitMap(
      e, sizes, fuse::emitEmpty(e, sizes, op.getType()), {},
      [&](ArrayRef<Val> point) {
        return Vals{e.make<fuse::ArgsortOp>(e.getI32Type(), point.back(),
                                            getKey(op, point), countKeyBits(op))
                        .to(e.getI64Type())};
      });
  map.setAbout(AboutSorting);
  return e.make<SizedOp>(op.getType(), map.getResult(0), sizes);
}

static Value sortByDigits(Emitter &e, ArgsortOp op, ValueRange sizes,
                          bool isForCpu) {
  Vals extents = e.wrap(sizes);
  Val count = multiplyAll(e, extents);
  ArrayRef<Val> outer = ArrayRef(extents).drop_back();
  Vals shape{extents.back()};
  if (!outer.empty())
    shape.insert(shape.begin(), multiplyAll(e, outer));
  Vals given = generate(e, toValues(shape), [&](ArrayRef<Val> point) {
    Vals index = outer.empty() ? Vals() : delinearize(point[0], outer);
    index.push_back(point.back());
    return Vals{getKey(op, index), point.back().to(e.getI64Type())};
  });
  Value order =
      sortStably(count, given[0], given[1], e.index(countKeyBits(op)), isForCpu,
                 AboutSorting, outer.empty() ? Val() : extents.back())
          .order;
  if (outer.empty())
    return order;
  return generate(e, sizes, [&](ArrayRef<Val> point) {
    return Vals{e.load(order, {linearize(e, point, extents)})};
  })[0];
}

/// Has the sort, and whatever then takes the elements in order, read an
/// expression from memory: either reads it many times, or all over.
static void storeSource(Emitter &e, ArgsortOp op, ValueRange sizes) {
  Value source = op.getSource();
  Value stored = copyToMemory(e, source, sizes);
  for (Operation *user : op->getUsers())
    if (auto reader = user->getParentOfType<GenerateOp>();
        reader && reader->getBlock() == op->getBlock())
      source.replaceUsesWithIf(stored, [&](OpOperand &use) {
        return reader->isProperAncestor(use.getOwner());
      });
  op.getSourceMutable().set(stored);
}

void ingot::expandArgsort(ArgsortOp op, bool isForCpu) {
  Emitter e(op.getLoc(), op);
  SmallVector<Value> sizes = getSizes(e(op.getSource()));
  bool isInThread =
      op->getParentOfType<GenerateOp>() || op->getParentOfType<fuse::MapOp>();
  if (!isInThread && op.getSource().getDefiningOp())
    storeSource(e, op, sizes);
  auto cast = [&](Value order) { return Vals{castTo(e(order), op.getType())}; };
  auto ifRowsFit = [&](int64_t limit, function_ref<Vals()> then,
                       function_ref<Vals()> otherwise) {
    if (std::optional<int64_t> length = getConstantIntValue(sizes.back()))
      return *length <= limit ? then() : otherwise();
    return e.ifElse(e(sizes.back()) <= limit, then, otherwise);
  };
  auto byCounting = [&] { return cast(sortByCounting(e, op, sizes)); };
  auto inTiles = [&] { return cast(sortInTiles(e, op, sizes)); };
  auto byDigits = [&] { return cast(sortByDigits(e, op, sizes, isForCpu)); };
  Vals order;
  if (isInThread)
    order = byCounting();
  else if (isForCpu)
    order = ifRowsFit(LongestCountedCpuRow, byCounting, byDigits);
  else
    order = ifRowsFit(LongestCountedGpuRow, byCounting, [&] {
      return ifRowsFit(fuse::TileLength, inTiles, byDigits);
    });
  op.replaceAllUsesWith(e.make<SizedOp>(op.getType(), order[0], sizes).get());
  op.erase();
}
