//===- StageRuns.cpp - Whole sectors from stores of one element -----------===//

#include "passes/schedule/StageRuns.h"

#include "passes/schedule/Outline.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace ingot;

constexpr int64_t SectorBytes = 32;
/// More would take so much shared memory that fewer blocks could run.
constexpr size_t MostStagedBuffers = 8;
/// With more, each save is a sector or so by itself, which the cache joins.
constexpr size_t MostStagedStores = 24;

/// `skew` is the place in its sector of the buffer's first element.
static void stageStore(Emitter &e, RunStore run, Val stage, Val skew) {
  Value buffer = run.op.getMemRef();
  int64_t count = SectorBytes / getElementBytes(buffer.getType());
  int64_t lanes = GpuVectorBytes / getElementBytes(buffer.getType());
  e.setInsertionPoint(run.op);
  Val address = e(run.op.getIndices()[0]);
  Val place = (address + skew) & (count - 1);
  // This order keeps the threads of a warp in different banks.
  auto getSlot = [&](Val at) { return at * LoopingBlockSize + getThread(e); };

  auto flush = [&] {
    for (int64_t first = 0; first < count; first += lanes) {
      Vals elements;
      for (int64_t at : llvm::seq(first, first + lanes))
        elements.push_back(e.load(stage, {getSlot(e.index(at))}));
      vector::StoreOp::create(e, joinLanes(elements).get(), buffer,
                              (address + (first + 1 - count)).get(),
                              /*nontemporal=*/false,
                              llvm::Align(GpuVectorBytes));
    }
  };
  Val start = run.position - place;
  e.ifElse((start >= 0) & (start + count <= run.length),
           [&] {
             memref::StoreOp::create(e, run.op.getValue(), stage.get(),
                                     getSlot(place).get());
             e.ifThen(equal(place, count - 1), flush);
             return Vals();
           },
           [&] {
             e.clone(*run.op);
             return Vals();
           });
  run.op.erase();
}

void ingot::stageRuns(Emitter &e, FlatMap &map) {
  llvm::MapVector<Value, SmallVector<RunStore>> byBuffer;
  for (RunStore run : std::exchange(map.runStores, {}))
    byBuffer[run.op.getMemRef()].push_back(run);
  // Only independent points with loops have blocks of the size assumed here.
  if (!map.hasLoop || map.op.hasReduction() || map.op.getScanIndex())
    return;
  byBuffer.remove_if([](const auto &entry) {
    return entry.second.size() > MostStagedStores ||
           getElementBytes(entry.first.getType()) < 4;
  });

  OpBuilder::InsertionGuard guard(e);
  for (auto &[buffer, runs] :
       byBuffer.getArrayRef().take_front(MostStagedBuffers)) {
    int64_t bytes = getElementBytes(buffer.getType());
    e.setInsertionPoint(map.op);
    Val skew = (e.make<memref::ExtractAlignedPointerAsIndexOp>(buffer) &
                (SectorBytes - 1)) /
               bytes;
    e.setInsertionPointToStart(&map.getBody());
    Val stage = allocateShared(e, SectorBytes / bytes * LoopingBlockSize,
                               getElementTypeOrSelf(buffer));
    for (const RunStore &run : runs)
      stageStore(e, run, stage, skew);
  }
}
