//===- PointWalker.cpp - A run of points, one after another ---------------===//

#include "passes/schedule/PointWalker.h"

#include "dialects/support/Loops.h"
#include "passes/schedule/Lines.h"

using namespace mlir;
using namespace ingot;

PointWalker::PointWalker(const Job &job) : e(job.e), map(job.map) {
  ArrayRef<Val> outer = ArrayRef(map.extents).drop_back();
  if (outer.empty())
    return;
  rowCount = multiplyAll(e, outer);
  rows.emplace(e, outer, 1, /*isByRows=*/false);
}

void PointWalker::emitEntries(Val begin, Val end) const {
  auto searches = llvm::to_vector(map.getBody().getOps<fuse::LocateOp>());
  auto partitions = llvm::map_to_vector(searches, [&](fuse::LocateOp op) {
    Lines lines(op.getOffsets(), e(op.getCount()));
    return Partition{lines.getCount(),
                     [lines](Val line) { return lines.getOffset(line); }};
  });
  forEachInLines(begin, end, partitions,
                 [&](Val position, ArrayRef<Val> lines) {
                   Widener widener(e, {});
                   for (auto [op, line] : llvm::zip_equal(searches, lines))
                     widener.bind(op.getResult(), line);
                   widener.emit(map.getBody(), position);
                 });
}

void PointWalker::emit(Val begin, Val end) const {
  if (!rows)
    return emitEntries(begin, end);
  Val width = map.extents.back();
  forEachInLines(begin, end,
                 Partition{rowCount, [&](Val row) { return row * width; }},
                 [&](Val position, ArrayRef<Val> row) {
                   Vals point = rows->getPoint({}, row[0]);
                   point.push_back(position - row[0] * width);
                   Widener(e, {}).emit(map.getBody(), point);
                 });
}
