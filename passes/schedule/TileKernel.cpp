//===- TileKernel.cpp - Transposing operands through shared memory --------===//
//
// In `x + z.T`, no order of the points is adjacent in both arrays. So a block
// takes a square tile of the two axes. It first reads the transposed operands
// in their own order into shared memory, and then computes the tile in the
// order of the others. Tiles pay only if both axes fill a good part of one.
//
// With vectors, the operands that are transposed are those that the program
// transposes. Without, the strides decide for each operand and for the result,
// which serves any mix of row-major and column-major arguments.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Outline.h"
#include "passes/schedule/Sweep.h"
#include "passes/schedule/Variants.h"
#include "passes/schedule/Widen.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace ingot;

constexpr int32_t BlockSize = 256;
constexpr int64_t ShortestAxis = 24;
/// The bytes of one point that a tile of 64 x 64, or of 32 x 32, may stage and
/// still fit the 48 KiB that any GPU gives a block.
constexpr int64_t LargeTileBytes = 8;
constexpr int64_t SmallTileBytes = 40;

namespace {
class TileKernel final : public Variant {
public:
  TileKernel(const Job &job, size_t axis, unsigned lanes);

  Summary summarize() const override {
    return {lanes > 1 ? "tiles" : "scalar_tiles",
            lanes > 1
                ? "a transposed operand's columns are contiguous and aligned"
                : "some array is column-major",
            lanes};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  /// Visits this thread's groups of a tile, which lie along its columns if
  /// `isDown`.
  void forEachGroup(Val isDown, function_ref<void(Val row, Val column)> body);
  /// Lines are padded, so that those of a warp fall in different banks.
  Val getSlot(Val column, Val row) const { return column * (side + 1) + row; }
  /// Whether `access` should be made along the columns.
  Val goesDown(const LinearAccess &access) const;
  void stage(const LinearAccess &access, Val tile, const Vals &corner);
  void compute(ArrayRef<Val> tiles, const Vals &corner);

  /// The axes along which the transposed operands, and the others, are
  /// adjacent.
  size_t down, across;
  unsigned lanes;
  SmallVector<Operation *> loads;
  int64_t side;
};
} // namespace

static bool spansTile(const LinearAccess &access, size_t down) {
  return access.jumps.empty() && access.variesAlong(down) &&
         !access.coefficients.back().isNull();
}

bool ingot::isTransposedLoad(Operation *op, const LinearAccess &access,
                             size_t axis) {
  return isa<memref::LoadOp>(op) && access.adjacentAxis == axis &&
         spansTile(access, axis);
}

Operation *ingot::launchTiles(const Job &job, StringRef symbol, size_t axis,
                              int64_t side, int32_t blockSize,
                              function_ref<void(const Vals &)> body) {
  Emitter &e = job.e;
  Vals counts = job.map.extents;
  size_t axes[] = {axis, counts.size() - 1};
  for (size_t tiled : axes)
    counts[tiled] = ceilDiv(counts[tiled], side);
  // Only a GPU's grid is sure to have fewer than 2^31 blocks.
  Sweep sweep(e, counts, 1, /*isByRows=*/true,
              /*isNarrow=*/job.machine.hasThreads);
  return emitLaunch(e, symbol, sweep.getGroupCount(), blockSize, [&] {
    Sweep::Group group = sweep.locate(getBlock(e));
    Vals corner = sweep.getPoint(group, group.first);
    for (size_t tiled : axes)
      corner[tiled] = corner[tiled] * side;
    body(corner);
  });
}

TileKernel::TileKernel(const Job &job, size_t axis, unsigned lanes)
    : Variant(job), down(axis), across(map.extents.size() - 1), lanes(lanes) {
  int64_t bytes = 0;
  for (auto &[op, access] : map.linearAccesses)
    if (isa<memref::LoadOp>(op) && spansTile(access, down) &&
        (lanes == 1 || access.adjacentAxis == down) &&
        bytes + access.elementBytes <= SmallTileBytes) {
      bytes += access.elementBytes;
      loads.push_back(op);
    }
  side = lanes > 1 && bytes <= LargeTileBytes ? 64 : 32;
  // Every thread has at least one group.
  this->lanes = std::min<unsigned>(lanes, side * side / BlockSize);
}

Val TileKernel::goesDown(const LinearAccess &access) const {
  if (lanes > 1)
    return e.boolean(access.adjacentAxis == down);
  Val step = abs(access.coefficients[down]);
  return (step > 0) & (step < abs(access.coefficients[across]));
}

Val TileKernel::emitGuard() {
  Val holds = e.boolean(lanes > 1);
  for (auto &[op, access] : map.linearAccesses)
    if (lanes == 1 && spansTile(access, down))
      holds = goesDown(access) | holds;
    else if (lanes > 1 &&
             (llvm::is_contained(loads, op) || access.adjacentAxis == across))
      holds = access.isVector(*access.adjacentAxis, lanes, /*mustAlign=*/true) &
              holds;
  for (size_t axis : {down, across})
    holds = (map.extents[axis] >= ShortestAxis) &
            equal(map.extents[axis] % int64_t{lanes}, 0) & holds;
  return holds;
}

void TileKernel::forEachGroup(Val isDown, function_ref<void(Val, Val)> body) {
  Val thread = getThread(e);
  int64_t groupsPerLine = side / lanes;
  Val position = (thread & (groupsPerLine - 1)) * int64_t{lanes};
  Val line = thread >> int64_t{llvm::Log2_64(groupsPerLine)};
  for (int64_t first = 0; first < side; first += BlockSize / groupsPerLine)
    body(select(isDown, position, line + first),
         select(isDown, line + first, position));
}

void TileKernel::stage(const LinearAccess &access, Val tile,
                       const Vals &corner) {
  forEachGroup(goesDown(access), [&](Val row, Val column) {
    // Past the edge it reads the last elements again, so that no load waits for
    // a branch.
    Vals index = corner;
    index[down] =
        minimum(corner[down] + row, map.extents[down] - int64_t{lanes});
    index[across] = minimum(corner[across] + column, map.extents[across] - 1);
    Value address = access.getAddress(index);
    Val elements = e.make<vector::LoadOp>(
        VectorType::get(lanes, tile.getElementType()), access.buffer,
        ValueRange(address), /*nontemporal=*/false,
        llvm::Align(lanes * access.elementBytes));
    for (int64_t lane = 0; lane < lanes; ++lane)
      memref::StoreOp::create(e,
                              e.make<vector::ExtractOp>(elements, lane).get(),
                              tile.get(), getSlot(column, row + lane).get());
  });
}

void TileKernel::compute(ArrayRef<Val> tiles, const Vals &corner) {
  Val isDown = e.boolean(false);
  for (auto &[op, access] : map.linearAccesses)
    if (lanes == 1 && isa<memref::StoreOp>(op) && spansTile(access, down))
      isDown = goesDown(access);
  forEachGroup(isDown, [&](Val row, Val column) {
    Vals first = corner;
    first[down] = corner[down] + row;
    first[across] = corner[across] + column;
    auto locate = [&](Operation *op) {
      const LinearAccess *access = map.find(op);
      return lanes > 1 && access && access->adjacentAxis == across
                 ? Address::of(*access, first)
                 : Address();
    };
    e.ifThen((first[down] < map.extents[down]) &
                 (first[across] < map.extents[across]),
             [&] {
               Widener widener(e, {lanes, {}, locate, /*isAligned=*/true});
               for (auto [load, tile] : llvm::zip_equal(loads, tiles)) {
                 Vals elements;
                 for (int64_t lane = 0; lane < lanes; ++lane)
                   elements.push_back(
                       e.load(tile, {getSlot(column + lane, row)}));
                 widener.bind(load->getResults(), joinLanes(elements));
               }
               Vals point = first;
               point[across] = spreadLanes(first[across], lanes);
               widener.emit(map.getBody(), point);
             });
  });
}

Variant::Steps TileKernel::emitLaunches(StringRef symbol) {
  return {launchTiles(
      *this, symbol, down, side, BlockSize, [&](const Vals &corner) {
        Vals tiles;
        for (Operation *load : loads) {
          tiles.push_back(allocateShared(e, side * (side + 1),
                                         load->getResult(0).getType()));
          stage(*map.find(load), tiles.back(), corner);
        }
        gpu::BarrierOp::create(e);
        compute(tiles, corner);
      })};
}

std::unique_ptr<Variant> ingot::makeTileKernel(const Job &job, size_t axis,
                                               unsigned lanes) {
  return std::make_unique<TileKernel>(job, axis, lanes);
}
