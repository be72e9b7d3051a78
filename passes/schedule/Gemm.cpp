//===- Gemm.cpp - The product of matrices that are in memory --------------===//
//
// Where cuBLAS does not run, a block takes a tile of the result. It goes along
// the terms in slabs, which it copies to shared memory, padded with zeros. A
// *patch* of the tile is a few rows of one vector, summed in registers, so that
// each value that is read serves several products. A GPU thread has one patch,
// and a CPU thread all of the tile's in turn.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Gemm.h"

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace ingot;

constexpr int64_t TileSide = 64;
constexpr int64_t PatchRows = 4;
/// Padding spreads a column of a slab over the banks, and keeps vectors
/// aligned.
constexpr int64_t SlabPitch = TileSide + 4;

namespace {

class TiledGemm {
public:
  TiledGemm(Emitter &e, const Gemm &gemm, Machine machine);

  Operation *launch(StringRef symbol);

private:
  /// Visits this thread's share of [0, count).
  void forShare(int64_t count, function_ref<void(Val)> body);
  /// `matrix` has a row for each term, and `extent` columns.
  void copySlab(Val slab, const Matrix &matrix, Val firstTerm, Val firstColumn,
                Val extent);
  /// The first row and column of a patch, in the tile.
  std::pair<Val, Val> locatePatch(Val number) const;
  Vals addSlab(Val patch, ArrayRef<Val> sums);
  void storePatch(Val patch, ArrayRef<Val> sums);
  void emitBlock();

  Emitter &e;
  const Gemm &gemm;
  bool hasThreads;
  VectorType type;
  int64_t slabTerms, patchCount;
  int32_t blockSize;
  Val batch, firstRow, firstColumn, leftSlab, rightSlab;
};

} // namespace

TiledGemm::TiledGemm(Emitter &e, const Gemm &gemm, Machine machine)
    : e(e), gemm(gemm), hasThreads(machine.hasThreads),
      slabTerms(hasThreads ? 16 : 64) {
  Type element = gemm.result.buffer.getElementType();
  type = VectorType::get(
      hasThreads ? 4 : 2 * machine.vectorBits / element.getIntOrFloatBitWidth(),
      element);
  patchCount = TileSide * TileSide / (PatchRows * type.getNumElements());
  blockSize = hasThreads ? static_cast<int32_t>(patchCount) : 1;
}

void TiledGemm::forShare(int64_t count, function_ref<void(Val)> body) {
  if (!hasThreads)
    return e.forRange(e.index(0), e.index(count), body);
  for (int64_t first = 0; first < count; first += blockSize)
    body(getThread(e) + first);
}

void TiledGemm::copySlab(Val slab, const Matrix &matrix, Val firstTerm,
                         Val firstColumn, Val extent) {
  Val isAlongTerms = abs(matrix.rowStride) < abs(matrix.columnStride);
  forShare(slabTerms * TileSide, [&](Val number) {
    Val term = select(isAlongTerms, number & (slabTerms - 1),
                      number >> int64_t{llvm::Log2_64(TileSide)});
    Val column =
        select(isAlongTerms, number >> int64_t{llvm::Log2_64(slabTerms)},
               number & (TileSide - 1));
    Val value = e.load(
        matrix.buffer,
        {matrix.getAddress(batch, minimum(firstTerm + term, gemm.terms - 1),
                           minimum(firstColumn + column, extent - 1))});
    memref::StoreOp::create(
        e, select(firstTerm + term < gemm.terms, value, 0).get(), slab.get(),
        (term * SlabPitch + column).get());
  });
}

std::pair<Val, Val> TiledGemm::locatePatch(Val number) const {
  int64_t perRow = TileSide / type.getNumElements();
  return {(number >> int64_t{llvm::Log2_64(perRow)}) * PatchRows,
          (number & (perRow - 1)) * type.getNumElements()};
}

Vals TiledGemm::addSlab(Val patch, ArrayRef<Val> sums) {
  auto [row, column] = locatePatch(patch);
  auto read = [&](VectorType vector, Val slab, Value at) {
    return e.make<vector::LoadOp>(vector, slab, ValueRange(at),
                                  /*nontemporal=*/false,
                                  llvm::Align(GpuVectorBytes));
  };
  // A slab is summed apart from the total, which rounds less.
  Vals added = e.forRange(
      e.index(0), e.index(slabTerms), e.index(1),
      Vals(PatchRows, e.integer(type, 0)), [&](Val term, ArrayRef<Val> now) {
        Vals factors =
            splitLanes(read(VectorType::get(PatchRows, type.getElementType()),
                            leftSlab, term * SlabPitch + row));
        Val right = read(type, rightSlab, term * SlabPitch + column);
        Vals next;
        for (auto [factor, sum] : llvm::zip_equal(factors, now))
          next.push_back(factor * right + sum);
        return next;
      });
  for (auto [total, sum] : llvm::zip_equal(added, sums))
    total = total + sum;
  return added;
}

void TiledGemm::storePatch(Val patch, ArrayRef<Val> sums) {
  auto [top, side] = locatePatch(patch);
  for (int64_t line = 0; line < PatchRows; ++line) {
    Val row = firstRow + top + line;
    Val column = firstColumn + side;
    for (Val sum : splitLanes(sums[line])) {
      e.ifThen((row < gemm.rows) & (column < gemm.columns), [&] {
        memref::StoreOp::create(
            e, sum.get(), gemm.result.buffer.get(),
            gemm.result.getAddress(batch, row, column).get());
      });
      column = column + 1;
    }
  }
}

void TiledGemm::emitBlock() {
  leftSlab = allocateShared(e, slabTerms * SlabPitch, type.getElementType());
  rightSlab = allocateShared(e, slabTerms * SlabPitch, type.getElementType());
  Matrix transposed = gemm.left;
  std::swap(transposed.rowStride, transposed.columnStride);
  auto forEachSlab = [&](ArrayRef<Val> state,
                         function_ref<Vals(ArrayRef<Val>)> body) {
    return e.forRange(
        e.index(0), gemm.terms, e.index(slabTerms), state,
        [&](Val first, ArrayRef<Val> now) {
          copySlab(leftSlab, transposed, first, firstRow, gemm.rows);
          copySlab(rightSlab, gemm.right, first, firstColumn, gemm.columns);
          return body(now);
        });
  };
  Vals zeros(PatchRows, e.integer(type, 0));
  if (hasThreads)
    return storePatch(getThread(e), forEachSlab(zeros, [&](ArrayRef<Val> sums) {
                        gpu::BarrierOp::create(e);
                        Vals next = addSlab(getThread(e), sums);
                        gpu::BarrierOp::create(e);
                        return next;
                      }));

  // The patches wait for the next slab in memory.
  Val tile = allocateShared(e, TileSide * TileSide, type.getElementType());
  auto getSlot = [&](Val patch, int64_t line) -> Value {
    return (patch * PatchRows + line) * type.getNumElements();
  };
  auto keep = [&](Val patch, ArrayRef<Val> sums) {
    for (int64_t line = 0; line < PatchRows; ++line)
      vector::StoreOp::create(e, sums[line].get(), tile.get(),
                              getSlot(patch, line));
  };
  auto recall = [&](Val patch) {
    return llvm::map_to_vector(llvm::seq(PatchRows), [&](int64_t line) {
      return e.make<vector::LoadOp>(type, tile,
                                    ValueRange(getSlot(patch, line)));
    });
  };
  forShare(patchCount, [&](Val patch) { keep(patch, zeros); });
  forEachSlab({}, [&](ArrayRef<Val>) {
    forShare(patchCount, [&](Val patch) {
      auto [row, column] = locatePatch(patch);
      e.ifThen((firstRow + row < gemm.rows) &
                   (firstColumn + column < gemm.columns),
               [&] { keep(patch, addSlab(patch, recall(patch))); });
    });
    return Vals();
  });
  forShare(patchCount, [&](Val patch) { storePatch(patch, recall(patch)); });
}

Operation *TiledGemm::launch(StringRef symbol) {
  Sweep tiles(e,
              {gemm.batches, ceilDiv(gemm.rows, TileSide),
               ceilDiv(gemm.columns, TileSide)},
              1, /*isByRows=*/false, /*isNarrow=*/true);
  return emitLaunch(e, symbol, tiles.getGroupCount(), blockSize, [&] {
    Vals tile = tiles.getPoint({}, getBlock(e));
    batch = tile[0];
    firstRow = tile[1] * TileSide;
    firstColumn = tile[2] * TileSide;
    emitBlock();
  });
}

/// Those of an `rt::Product`.
static SmallVector<Value> listFields(Emitter &e, const Gemm &gemm) {
  Val bytes = e.index(getElementBytes(gemm.result.buffer.getType()));
  Vals fields{bytes, gemm.batches, gemm.rows, gemm.columns, gemm.terms};
  for (const Matrix &matrix : {gemm.left, gemm.right, gemm.result})
    fields.append(
        {e.make<memref::ExtractAlignedPointerAsIndexOp>(matrix.buffer) +
             matrix.start * bytes,
         matrix.batchStride, matrix.rowStride, matrix.columnStride});
  fields.push_back(e.index(gemm.isTf32 ? 1 : 0));
  return toValues(fields);
}

Val Gemm::emitIsTaken(Emitter &e) const {
  return e.make<host::CanMultiplyOp>(e.getI1Type(), listFields(e, *this));
}

Variant::Steps Gemm::emit(Emitter &e, Machine machine,
                          const Twine &symbol) const {
  Variant::Steps steps;
  auto launch = [&] {
    steps.push_back(TiledGemm(e, *this, machine).launch(symbol.str()));
  };
  Type element = result.buffer.getElementType();
  if (!machine.hasThreads || element.isInteger()) {
    launch();
    return steps;
  }
  auto call = [&] {
    steps.push_back(host::MultiplyOp::create(e, listFields(e, *this)));
  };
  if (isTf32) {
    call();
    return steps;
  }
  Val isTaken = emitIsTaken(e);
  e.ifThen(isTaken, call);
  e.ifThen(!isTaken, launch);
  return steps;
}
