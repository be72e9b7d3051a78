//===- Serialize.cpp - Loops for the maps in a thread's code --------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/support/Atomics.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "passes/memory/Serialize.h"

namespace ingot {
#define GEN_PASS_DEF_SERIALIZE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

namespace {
class Serializer {
public:
  explicit Serializer(MapOp map) : map(map), e(map.getLoc(), map) {}

  void run();

private:
  using Body = function_ref<Vals(ArrayRef<Val> state)>;

  /// Loops that bind `indices`, the first outermost, and carry `state`.
  Vals emitLoops(ValueRange indices, ValueRange extents, ArrayRef<Val> state,
                 Body body);
  void emit(Operation &op);
  void emitRow(ValueRange indices, ValueRange extents);

  MapOp map;
  Emitter e;
  IRMapping mapping;
};
} // namespace

Vals Serializer::emitLoops(ValueRange indices, ValueRange extents,
                           ArrayRef<Val> state, Body body) {
  if (indices.empty())
    return body(state);
  return e.forRange(e.index(0), e(mapping.lookupOrDefault(extents.front())),
                    e.index(1), state, [&](Val index, ArrayRef<Val> now) {
                      mapping.map(indices.front(), index.get());
                      return emitLoops(indices.drop_front(),
                                       extents.drop_front(), now, body);
                    });
}

void Serializer::emit(Operation &op) {
  auto reduce = dyn_cast<fuse::ReduceOp>(op);
  if (!reduce) {
    e.clone(op, mapping);
    return;
  }
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return e(mapping.lookupOrDefault(value)); });
  };
  Block &terms = reduce.getTerms().front();
  Vals sums = emitLoops(
      terms.getArguments(), reduce.getExtents(), lookUp(reduce.getIdentities()),
      [&](ArrayRef<Val> now) {
        for (Operation &inner : terms.without_terminator())
          e.clone(inner, mapping);
        Vals both(now);
        llvm::append_range(both, lookUp(terms.getTerminator()->getOperands()));
        return e.inlineBlock(reduce.getCombine().front(), toValues(both));
      });
  mapping.map(reduce.getResults(), toValues(sums));
}

void Serializer::emitRow(ValueRange indices, ValueRange extents) {
  // A row's reductions end before any of its elements is written.
  SetVector<Value> shared;
  for (auto reduce : map.getBody()->getOps<fuse::ReduceOp>())
    shared.insert_range(reduce.getResults());
  fuse::addDependencies(map, shared);
  auto isShared = [&](Operation &op) {
    return llvm::any_of(op.getResults(),
                        [&](Value result) { return shared.contains(result); });
  };
  for (Operation &op : llvm::make_filter_range(*map.getBody(), isShared))
    emit(op);

  Vals identities;
  for (auto scan : map.getBody()->getOps<fuse::ScanOp>())
    identities.push_back(scan.getKind() == array::Reduction::Sum
                             ? -e.integer(scan.getType(), 0)
                             : e.integer(scan.getType(), 1));
  emitLoops(indices, extents, identities, [&](ArrayRef<Val> carries) {
    Vals next;
    for (Operation &op : map.getBody()->without_terminator()) {
      if (auto scan = dyn_cast<fuse::ScanOp>(op)) {
        Val term = e(mapping.lookupOrDefault(scan.getTerm()));
        Val carry = carries[next.size()];
        next.push_back(scan.getKind() == array::Reduction::Sum ? carry + term
                                                               : carry * term);
        mapping.map(scan.getResult(), next.back().get());

      } else if (!isShared(op)) {
        emit(op);
      }
    }
    return next;
  });
}

void Serializer::run() {
  SmallVector<Value> indices[2], extents[2];
  llvm::SmallBitVector isRowAxis = map.getRowAxes();
  for (auto [axis, index, extent] :
       llvm::enumerate(map.getPoint(), map.getExtents())) {
    indices[isRowAxis[axis] ? 0 : 1].push_back(index);
    extents[isRowAxis[axis] ? 0 : 1].push_back(extent);
  }
  emitLoops(indices[0], extents[0], {}, [&](ArrayRef<Val>) {
    emitRow(indices[1], extents[1]);
    return Vals();
  });
  map.erase();
}

void ingot::serialize(MapOp map, function_ref<bool(Value)> isPrivate) {
  map.walk([&](memref::AtomicRMWOp atomic) {
    if (isPrivate(atomic.getMemref()))
      dropAtomic(atomic);
  });
  Serializer(map).run();
}

namespace {
struct SerializePass : ingot::impl::SerializeBase<SerializePass> {
  void runOnOperation() override {
    bool hasChanged = false;
    getOperation().walk([&](MapOp map) {
      if (!map->getParentOfType<MapOp>() || map.getNumResults() != 0)
        return;
      serialize(map, [](Value buffer) {
        return !buffer.getDefiningOp<host::TallyOp>();
      });
      hasChanged = true;
    });
    if (hasChanged)
      simplify(getOperation());
  }
};
} // namespace
