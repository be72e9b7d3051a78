//===- SplitByEntries.cpp - A point for each entry of a sparse matrix -----===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_SPLITBYENTRIES
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using array::Format;

static void splitByEntries(fuse::MapOp map) {
  Emitter e(map.getLoc(), map);
  Format format = *map.getFormat();
  Value majors = map.getPattern()[0];
  Value minors = map.getPattern()[1];
  auto at = [&](Value indices, Val position) {
    return e.load(indices, {position}).to(e.getIndexType());
  };

  fuse::Space positions{{e.make<memref::DimOp>(minors, 0)}};
  fuse::MapOp split =
      fuse::emitMap(e, positions, {}, {}, [&](ArrayRef<Val> point) {
        Val position = point[0];
        Val minor = at(minors, position);
        Val major;
        if (format == Format::Coo) {
          major = at(majors, position);
        } else {
          Val count = e(map.getExtents()[format == Format::Csr ? 0 : 1]);
          major = e.search(e.index(0), count, [&](Val line) {
            return at(majors, line + 1) > position;
          });
        }
        if (format == Format::Csc)
          std::swap(major, minor);
        return e.inlineBlock(*map.getBody(),
                             toValues({major, minor, position}));
      });
  split.setApartAttr(map.getApartAttr());
  map.erase();
}

namespace {
struct SplitByEntriesPass
    : ingot::impl::SplitByEntriesBase<SplitByEntriesPass> {
  void runOnOperation() override {
    getOperation().walk([&](fuse::MapOp map) {
      if (map.getFormat() && map.getNumResults() == 0)
        splitByEntries(map);
    });
  }
};
} // namespace
