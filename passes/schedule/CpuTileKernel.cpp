//===- CpuTileKernel.cpp - Transposing operands through the cache ---------===//
//
// In `x + z.T`, a vector of `z` along a row would touch a cache line for each
// lane, and those often compete for one set. So a thread takes a square tile.
// It reads the transposed operands in their own order, turns each square of
// vectors over in registers, and then computes the tile's rows.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Variants.h"
#include "passes/support/Threads.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace ingot;

/// A line of a tile is long enough for the processor to read ahead.
constexpr int64_t Side = 256;
/// Fewer stay in the cache in any order.
constexpr int64_t FewestPoints = 4096;

namespace {
class CpuTileKernel final : public Variant {
public:
  CpuTileKernel(const Job &job, size_t axis, unsigned lanes);

  Summary summarize() const override {
    return {"tiles", "a transposed operand's columns are contiguous", lanes};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  /// A square at the edge is moved back to fit, so a tile has a margin before
  /// it along both axes.
  int64_t getPitch() const { return side + lanes; }
  Val getSlot(const Vals &corner, const Vals &index) const;
  /// Visits the tile's indices along `axis`, `step` apart.
  void forEach(const Vals &corner, size_t axis, int64_t step,
               function_ref<void(Val)> visit);
  void stage(const LinearAccess &access, Val tile, const Vals &corner);
  void compute(ArrayRef<Val> tiles, const Vals &corner, const Vals &first,
               bool isMasked);

  /// The axes along which the transposed operands, and the others, are
  /// adjacent.
  size_t down, across;
  unsigned lanes;
  SmallVector<Operation *> loads;
  int64_t side = Side;
};
} // namespace

/// Interleaving the two halves of the list moves one bit of the row's number to
/// the column's, and one the other way.
static Vals transpose(Vals rows) {
  Emitter &e = rows.front().getEmitter();
  auto count = static_cast<int64_t>(rows.size());
  int64_t half = count / 2;
  for (int64_t done = 1; done < count; done *= 2) {
    Vals next;
    for (int64_t row : llvm::seq(count)) {
      auto picks = llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) {
        return lane % 2 * count + row % 2 * half + lane / 2;
      });
      next.push_back(e.make<vector::ShuffleOp>(rows[row / 2],
                                               rows[row / 2 + half], picks));
    }
    rows = next;
  }
  return rows;
}

CpuTileKernel::CpuTileKernel(const Job &job, size_t axis, unsigned lanes)
    : Variant(job), down(axis), across(map.extents.size() - 1), lanes(lanes) {
  constexpr size_t MostLoads = 16;
  int64_t bytes = 0;
  for (auto &[op, access] : map.linearAccesses)
    if (isTransposedLoad(op, access, down) && loads.size() < MostLoads) {
      bytes += access.elementBytes;
      loads.push_back(op);
    }
  while (bytes * getPitch() * getPitch() > machine.sharedBytes && side > lanes)
    side /= 2;
}

Val CpuTileKernel::emitGuard() {
  Val holds = (map.extents[down] >= int64_t{lanes}) &
              (map.extents[across] >= int64_t{lanes}) &
              (map.pointCount >= FewestPoints);
  for (auto &[op, access] : map.linearAccesses)
    if (llvm::is_contained(loads, op) || access.adjacentAxis == across)
      holds =
          access.isVector(*access.adjacentAxis, lanes, /*mustAlign=*/false) &
          holds;
  return holds;
}

Val CpuTileKernel::getSlot(const Vals &corner, const Vals &index) const {
  return (index[down] - corner[down] + int64_t{lanes}) * getPitch() +
         (index[across] - corner[across] + int64_t{lanes});
}

void CpuTileKernel::forEach(const Vals &corner, size_t axis, int64_t step,
                            function_ref<void(Val)> visit) {
  e.forRange(corner[axis], minimum(corner[axis] + side, map.extents[axis]),
             step, visit);
}

void CpuTileKernel::stage(const LinearAccess &access, Val tile,
                          const Vals &corner) {
  auto type = VectorType::get(lanes, tile.getElementType());
  forEach(corner, across, lanes, [&](Val column) {
    forEach(corner, down, lanes, [&](Val row) {
      Vals first = corner;
      first[down] = minimum(row, map.extents[down] - int64_t{lanes});
      first[across] = minimum(column, map.extents[across] - int64_t{lanes});
      Val start = access.getAddress(first);
      Vals columns;
      for (int64_t lane = 0; lane < lanes; ++lane)
        columns.push_back(e.make<vector::LoadOp>(
            type, access.buffer,
            ValueRange((start + access.coefficients[across] * lane).get())));
      Val slot = getSlot(corner, first);
      for (Val line : transpose(columns)) {
        vector::StoreOp::create(e, line.get(), tile.get(), slot.get());
        slot = slot + getPitch();
      }
    });
  });
}

void CpuTileKernel::compute(ArrayRef<Val> tiles, const Vals &corner,
                            const Vals &first, bool isMasked) {
  auto locate = [&](Operation *op) {
    const LinearAccess *access = map.find(op);
    return access && access->adjacentAxis == across
               ? Address::of(*access, first)
               : Address();
  };
  Vals point = first;
  point[across] = spreadLanes(first[across], lanes);
  Widener widener(
      e,
      {lanes, isMasked ? point[across] < map.extents[across] : Val(), locate});
  for (auto [load, tile] : llvm::zip_equal(loads, tiles))
    widener.bind(
        load->getResults(),
        e.make<vector::LoadOp>(VectorType::get(lanes, tile.getElementType()),
                               tile, ValueRange(getSlot(corner, first).get())));
  widener.emit(map.getBody(), point);
}

Variant::Steps CpuTileKernel::emitLaunches(StringRef symbol) {
  return {launchTiles(*this, symbol, down, side, 1, [&](const Vals &corner) {
    Vals tiles;
    for (Operation *load : loads) {
      tiles.push_back(allocateShared(e, getPitch() * getPitch(),
                                     load->getResult(0).getType()));
      stage(*map.find(load), tiles.back(), corner);
    }
    forEach(corner, down, 1, [&](Val row) {
      forEach(corner, across, lanes, [&](Val column) {
        Vals first = corner;
        first[down] = row;
        first[across] = column;
        auto emitGroup = [&](bool isMasked) {
          return [&, isMasked] {
            compute(tiles, corner, first, isMasked);
            return Vals();
          };
        };
        e.ifElse(column + int64_t{lanes} <= map.extents[across],
                 emitGroup(false), emitGroup(true));
      });
    });
  })};
}

std::unique_ptr<Variant> ingot::makeCpuTileKernel(const Job &job, size_t axis,
                                                  unsigned lanes) {
  return std::make_unique<CpuTileKernel>(job, axis, lanes);
}
