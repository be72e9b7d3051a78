//===- StageUpdates.cpp - Storing a part, not the whole -------------------===//
//
// `A[i] = A[j]` reads the array that it changes, at other elements. Left as one
// map, bufferization would copy all of A to be safe. Storing the right side
// first takes only the part's size.
//
//===----------------------------------------------------------------------===//

#include "passes/fusion/Fusion.h"

#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

/// The one write of `map`, if its value alone keeps the map from working in
/// place.
static fuse::StoreOp findConflictingStore(MapOp map) {
  auto stores = map.getBody()->getOps<fuse::StoreOp>();
  if (map.getAbout() || map.getNumResults() != 1 ||
      !llvm::hasSingleElement(stores) || map.hasLoop())
    return {};
  fuse::StoreOp store = *stores.begin();
  OpOperand &updated = map.getDestinations().front();
  SetVector<Value> placing(store.getIndices().begin(),
                           store.getIndices().end());
  fuse::addDependencies(map, placing);
  bool conflicts = llvm::any_of(updated.get().getUsers(), [&](Operation *user) {
    auto read = dyn_cast<tensor::ExtractOp>(user);
    return read && map->isAncestor(read) && !map.readsOwnElement(read, updated);
  });
  return conflicts && !placing.contains(updated.get()) ? store : nullptr;
}

static void stage(MapOp map, fuse::StoreOp store) {
  Emitter e(map.getLoc(), map);
  Type type = array::getTensorType(getAsOpFoldResult(map.getExtents()),
                                   store.getValue().getType());
  MapOp part = fuse::emitMap(
      e, map.getExtents(), fuse::emitEmpty(e, map.getExtents(), type), {},
      [&](ArrayRef<Val> point) {
        IRMapping mapping;
        mapping.map(map.getPoint(), toValues(point));
        for (Operation &op : map.getBody()->without_terminator())
          if (&op != store)
            e.clone(op, mapping);
        return Vals{e(mapping.lookupOrDefault(store.getValue()))};
      });
  part.setApartAttr(map.getApartAttr());
  map.setApart("it overwrites what other points of that launch read");

  map.walk([](fuse::CheckOp check) { check.erase(); });
  e.setInsertionPoint(store);
  store.getValueMutable().set(
      e.load(part.getResult(0), e.wrap(map.getPoint())));
  simplify(map);
}

void ingot::stageUpdates(Block &block) {
  for (MapOp map : llvm::to_vector(block.getOps<MapOp>()))
    if (fuse::StoreOp store = findConflictingStore(map))
      stage(map, store);
}
