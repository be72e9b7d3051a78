//===- SortKernel.cpp - The maps of a radix sort --------------------------===//
//
// A block takes a *tile*: a run of points along the axis of the map's sorting
// op, or several whole rows if they are short. Its threads compute the op's
// operands for all their points, work out its results together, and then finish
// each point.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Outline.h"
#include "passes/schedule/TileSorter.h"
#include "passes/schedule/Variants.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot;
using fuse::DigitCount;
using fuse::TileLength;

constexpr int32_t BlockSize = TileSorter::BlockSize;
constexpr int Turns = TileSorter::Turns;

namespace {
/// A *place* is an `i32` that counts the points of the tile.
class SortingKernel : public Variant {
public:
  SortingKernel(const Job &job, Operation *op);

  Summary summarize() const final {
    return {op->getName().stripDialect().str(), "any layout", Turns};
  }
  Val emitGuard() final { return e.boolean(true); }
  Steps emitLaunches(StringRef symbol) final;

protected:
  /// Emits what the host computes, and returns the number of tiles.
  virtual Val cutIntoTiles();
  /// Sets `row`, `tile` and `size` for this block.
  virtual void findTile();
  /// A row, and an index in it.
  using Point = std::pair<Val, Val>;
  virtual Point locate(Val place) {
    return {row, tile * TileLength + place.to(e.getIndexType())};
  }
  virtual void emitTile(Crew &crew) = 0;

  Widener enter(Point point);
  /// `values` at `place`, or at the last if that is past it. With no branch,
  /// several such reads wait for memory together.
  Vals read(Val place, ValueRange values);
  void finish(Val place, Point point, ArrayRef<Val> results);
  void finish(Val place, ArrayRef<Val> results) {
    finish(place, locate(place), results);
  }

  Operation *op;
  Val length, rowCount;
  /// On the device: the tile's first row, its number there, and its points.
  Val row, tile, size;

private:
  SmallVector<Value> rowIndices;
  std::optional<Sweep> rows;
  std::optional<Divider> byTiles;
};

class CountKernel final : public SortingKernel {
public:
  using SortingKernel::SortingKernel;

private:
  void emitTile(Crew &crew) override;
};

class MoveKernel final : public SortingKernel {
public:
  using SortingKernel::SortingKernel;

private:
  void emitTile(Crew &crew) override;
};

class ArgsortKernel final : public SortingKernel {
public:
  using SortingKernel::SortingKernel;

private:
  Val cutIntoTiles() override;
  void findTile() override;
  Point locate(Val place) override;
  void emitTile(Crew &crew) override;

  Val rowsPerTile;
  std::optional<Divider> byLength;
};
} // namespace

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

SortingKernel::SortingKernel(const Job &job, Operation *op)
    : Variant(job), op(op), length(e.index(1)) {
  Vals extents;
  for (auto [index, extent] : llvm::zip_equal(map.indices, map.extents))
    if (index == op->getOperand(0)) {
      length = extent;
    } else {
      rowIndices.push_back(index);
      extents.push_back(extent);
    }
  rows.emplace(e, extents, 1, /*isByRows=*/false);
  rowCount = multiplyAll(e, extents);
}

Val SortingKernel::cutIntoTiles() {
  Val tiles = ceilDiv(length, TileLength);
  if (!rowIndices.empty())
    byTiles.emplace(maximum(tiles, 1), /*isNarrow=*/true);
  return rowCount * tiles;
}

void SortingKernel::findTile() {
  std::tie(row, tile) = byTiles ? byTiles->divide(getBlock(e))
                                : std::pair(e.index(0), getBlock(e));
  size = minimum(length - tile * TileLength, TileLength).to(e.getI32Type());
}

Widener SortingKernel::enter(Point point) {
  auto [ownRow, index] = point;
  Widener widener(e, {});
  widener.bind(rowIndices, rows->getPoint({}, ownRow));
  if (isa<BlockArgument>(op->getOperand(0)))
    widener.bind(op->getOperand(0), index);
  return widener;
}

Vals SortingKernel::read(Val place, ValueRange values) {
  Widener widener = enter(locate(minimum(place, size - 1)));
  widener.emitInputs(map.op, values);
  return widener.getWide(values);
}

void SortingKernel::finish(Val place, Point point, ArrayRef<Val> results) {
  e.ifThen(place < size, [&] {
    Widener widener = enter(point);
    widener.bind(op->getResults(), results);
    widener.emit(map.getBody(), {});
  });
}

Variant::Steps SortingKernel::emitLaunches(StringRef symbol) {
  gpu::GPUModuleOp module =
      emitLaunch(e, symbol, cutIntoTiles(), BlockSize, [&] {
        findTile();
        Crew crew(e, BlockSize);
        emitTile(crew);
      });
  if (!isa<fuse::CountOp>(op))
    requireBlocks(module, TileSorter::BlocksAtOnce);
  return {module};
}

//===----------------------------------------------------------------------===//
// A pass over long rows
//===----------------------------------------------------------------------===//

void CountKernel::emitTile(Crew &crew) {
  auto getPlace = [&](int turn) { return crew.getMember() + turn * BlockSize; };
  Value digit = cast<fuse::CountOp>(op).getDigit();
  Vals digits = llvm::map_to_vector(llvm::seq(Turns), [&](int turn) {
    return select(getPlace(turn) < size, read(getPlace(turn), digit)[0],
                  DigitCount);
  });
  // The last takes what is left out.
  SharedArray counters(e, DigitCount + 1, e.getI32Type());
  counters.set(crew.getMember(), crew.number(0));
  crew.onFirst([&] { counters.set(crew.number(DigitCount), crew.number(0)); });
  crew.meet();
  for (Val own : digits)
    crew.add(counters, own, crew.number(1));
  crew.meet();
  for (int turn = 0; turn < Turns; ++turn)
    finish(getPlace(turn),
           turn == 0 ? counters[crew.getMember()] : crew.number(0));
}

void MoveKernel::emitTile(Crew &crew) {
  auto sort = cast<fuse::SortOp>(op);
  auto getDigit = [&](ArrayRef<Val> item) {
    return fuse::getDigit(item[0], e(sort.getShift()), e(sort.getMask()));
  };
  TileSorter sorter(crew, size);
  SmallVector<Vals> items =
      llvm::map_to_vector(llvm::seq(Turns), [&](int turn) {
        return read(sorter.getPlace(turn), sort.getValues());
      });
  SetVector<Value> inputs;
  getUsedValuesDefinedAbove(sort.getStart(), inputs);
  Widener widener = enter(locate(crew.number(0)));
  widener.emitInputs(map.op, inputs.getArrayRef());
  Val start = widener.emit(sort.getStart().front(), {tile, getThread(e)})[0];

  // For each digit, a position less its place.
  Type i64 = e.getI64Type();
  SharedArray origins(e, DigitCount, i64);
  origins.set(crew.getMember(),
              start.to(i64) - sorter.sort(items, getDigit).to(i64));
  crew.meet();
  for (int turn = 0; turn < Turns; ++turn) {
    Val place = sorter.getPlace(turn);
    Vals results{
        (origins[getDigit(items[turn])] + place.to(i64)).to(e.getIndexType())};
    llvm::append_range(results, items[turn]);
    finish(place, results);
  }
}

//===----------------------------------------------------------------------===//
// All passes over short rows
//===----------------------------------------------------------------------===//

Val ArgsortKernel::cutIntoTiles() {
  Val divisor = maximum(length, 1);
  byLength.emplace(divisor, /*isNarrow=*/true);
  rowsPerTile = minimum(maximum(TileLength / divisor, 1), DigitCount);
  return select(length > 0, ceilDiv(rowCount, rowsPerTile), 0);
}

void ArgsortKernel::findTile() {
  row = getBlock(e) * rowsPerTile;
  size = (minimum(rowCount - row, rowsPerTile) * length).to(e.getI32Type());
}

SortingKernel::Point ArgsortKernel::locate(Val place) {
  auto [number, index] = byLength->divide(place.to(e.getIndexType()));
  return {row + number, index};
}

void ArgsortKernel::emitTile(Crew &crew) {
  auto argsort = cast<fuse::ArgsortOp>(op);
  Type i32 = e.getI32Type();
  TileSorter sorter(crew, size);
  // An item is a key and a *tag*, which has its row in the tile above its
  // index.
  constexpr int IndexBits = 16;
  Vals state;
  for (int turn = 0; turn < Turns; ++turn) {
    Val place = sorter.getPlace(turn);
    auto [ownRow, index] = locate(place);
    state.append({read(place, argsort.getKey())[0],
                  ((ownRow - row).to(i32) << IndexBits) | index.to(i32)});
  }
  // The rows mix as their keys are sorted. One more pass parts them again.
  Val bits = crew.number(argsort.getBits());
  state = e.forRange(
      crew.number(0), select(rowsPerTile > 1, bits + 1, bits),
      crew.number(fuse::DigitBits), state, [&](Val shift, ArrayRef<Val> now) {
        SmallVector<Vals> items;
        for (; !now.empty(); now = now.drop_front(2))
          items.emplace_back(now.take_front(2));
        sorter.sort(items, [&](ArrayRef<Val> item) {
          Val mask = crew.number(DigitCount - 1);
          return select(shift < bits,
                        fuse::getDigit(item[0], minimum(shift, bits - 1), mask),
                        (item[1] >> IndexBits) & mask);
        });
        Vals next;
        for (const Vals &item : items)
          llvm::append_range(next, item);
        return next;
      });
  for (int turn = 0; turn < Turns; ++turn) {
    // What `locate` found would have been kept in registers all this while.
    Val place = sorter.getPlace(turn);
    Val tag = state[2 * turn + 1];
    Val number = (tag >> IndexBits).to(e.getIndexType());
    finish(place, {row + number, place.to(e.getIndexType()) - number * length},
           tag & ((1 << IndexBits) - 1));
  }
}

std::unique_ptr<Variant> ingot::makeSortingKernel(const Job &job) {
  Operation *op = fuse::MapOp(job.map.op).findSortingOp();
  if (isa<fuse::CountOp>(op))
    return std::make_unique<CountKernel>(job, op);
  if (isa<fuse::SortOp>(op))
    return std::make_unique<MoveKernel>(job, op);
  return std::make_unique<ArgsortKernel>(job, op);
}
