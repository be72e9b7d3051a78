//===- Lockstep.cpp - All points of a map, one whole-array op at a time ---===//
//
// A scalar that is the same for all points is *uniform*, and goes to the host.
// Any other gets a *cell*, an array with an element for each point. The scalar
// code between two inner maps is a *segment*, and becomes a map over the
// points.
//
// An inner map runs for masked points too, if that is harmless and some point
// is not masked. It is then free of branches, and may be a product of matrices.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "dialects/host/HostOps.h"
#include "passes/crowd/Crowds.h"
#include "passes/schedule/Guards.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_LOCKSTEP
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::crowd;
using fuse::MapOp;

/// A branch with more is worth a wait, to find whether any point takes it.
constexpr int MostUntestedMaps = 4;

namespace {
class Lockstep {
public:
  explicit Lockstep(MapOp root);

  /// Fails, with no change of meaning, if an inner map's extents vary.
  LogicalResult findUniformValues();
  void run();

private:
  /// The points that run a region.
  struct Mask {
    /// A cell, or null for all.
    Value cell;
    /// What is allocated outside it holds the values of other points too.
    Operation *scope = nullptr;
  };
  /// A store that ends a segment: a value of the old code, and a cell.
  using Move = std::pair<Value, Value>;

  bool isUniform(Value value) const {
    return uniform.contains(value) ||
           !root->getRegion(0).isAncestor(value.getParentRegion());
  }
  bool isRisky(MapOp map) const;
  Value allocate(Type element, ArrayRef<OpFoldResult> sizes = {});
  SmallVector<Value> allocateCells(ValueRange values);
  SmallVector<Value> getCells(ValueRange values) const;
  void store(Val value, Value cell, ArrayRef<Val> point);
  /// Maps the scalars among `values` to what their cells hold for `point`.
  IRMapping loadCells(ArrayRef<Value> values, ArrayRef<Val> point);
  /// Gives the accesses in `copy` to the point's buffers its index.
  void addPoint(Operation *copy, ArrayRef<Val> point);

  /// `starts` go to new cells, and `moves` to cells that other points have set.
  void emitSegment(ArrayRef<Operation *> ops, Mask mask, ArrayRef<Move> starts,
                   ArrayRef<Move> moves);
  void emitMap(MapOp map, Mask mask);
  /// The points of `mask` for which the cell of `condition` is `wanted`.
  void narrow(Value result, Mask mask, Value condition, bool wanted);
  Val testAny(Value cell);
  /// The terminator's operands, from the last back, go to `results`.
  void emitBlock(Block &block, Mask mask, ArrayRef<Value> results);
  void emitBranch(scf::IfOp branch, Mask mask);
  void emitLoop(scf::ForOp loop, Mask mask);
  void emitLoop(scf::WhileOp loop, Mask mask);

  MapOp root;
  Emitter e;
  /// The root's, but for those of 1.
  SmallVector<Value> extents, indices;
  DenseSet<Value> uniform;
  /// The host's copies of uniform values, and of buffers.
  IRMapping onHost;
  DenseMap<Value, Value> cells;
  DenseSet<Value> buffers;
};
} // namespace

Lockstep::Lockstep(MapOp root) : root(root), e(root.getLoc(), root) {
  for (auto [index, extent] : llvm::zip(root.getPoint(), root.getExtents())) {
    if (isOneInteger(extent)) {
      index.replaceAllUsesWith(e.index(0));
      continue;
    }
    extents.push_back(extent);
    indices.push_back(index);
  }
}

LogicalResult Lockstep::findUniformValues() {
  for (Block *block : findBlocksWithMaps(root))
    hoistPrologue(*block);
  auto areUniform = [&](ValueRange values) {
    return llvm::all_of(values, [&](Value value) { return isUniform(value); });
  };
  scf::ForOp uneven;
  auto visit = [&](Operation *op) {
    if (auto map = dyn_cast<MapOp>(op))
      return areUniform(map.getExtents()) &&
                     llvm::all_of(map.getBody()->getOps<fuse::ReduceOp>(),
                                  [&](fuse::ReduceOp reduce) {
                                    return llvm::all_of(
                                        reduce.getExtents(), [&](Value extent) {
                                          return isUniform(extent) ||
                                                 getConstantIntValue(extent);
                                        });
                                  })
                 ? WalkResult::skip()
                 : WalkResult::interrupt();
    if (isHarmless(*op) && areUniform(op->getOperands()))
      uniform.insert_range(op->getResults());
    if (!holdsMap(*op))
      return WalkResult::skip();
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      if (!areUniform(op->getOperands().take_front(3))) {
        uneven = loop;
        return WalkResult::interrupt();
      }
      uniform.insert(loop.getInductionVar());
    }
    return WalkResult::advance();
  };
  while (root.getBody()->walk<WalkOrder::PreOrder>(visit).wasInterrupted()) {
    if (!uneven)
      return failure();
    convertToWhile(std::exchange(uneven, nullptr));
    uniform.clear();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Cells
//===----------------------------------------------------------------------===//

Value Lockstep::allocate(Type element, ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> all = getAsOpFoldResult(extents);
  llvm::append_range(all, sizes);
  return memref::AllocOp::create(e, all,
                                 element.isIndex() ? e.getI64Type() : element);
}

SmallVector<Value> Lockstep::allocateCells(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) {
    return cells[value] = allocate(value.getType());
  });
}

SmallVector<Value> Lockstep::getCells(ValueRange values) const {
  return llvm::map_to_vector(values,
                             [&](Value value) { return cells.at(value); });
}

void Lockstep::store(Val value, Value cell, ArrayRef<Val> point) {
  memref::StoreOp::create(e, value.to(getElementTypeOrSelf(cell)).get(), cell,
                          toValues(point));
}

IRMapping Lockstep::loadCells(ArrayRef<Value> values, ArrayRef<Val> point) {
  IRMapping mapping;
  mapping.map(indices, toValues(point));
  for (Value value : values)
    if (Value copy = onHost.lookupOrNull(value))
      mapping.map(value, copy);
    else if (Value cell = cells.lookup(value))
      mapping.map(value, e.load(cell, point).to(value.getType()).get());
  return mapping;
}

void Lockstep::addPoint(Operation *copy, ArrayRef<Val> point) {
  for (Access access : findAccesses(copy))
    if (buffers.contains(access.getBuffer())) {
      SmallVector<Value> index = toValues(point);
      llvm::append_range(index, access.getIndices());
      access.redirect(access.getBuffer(), index);
    }
}

static SetVector<Value> findInputs(ArrayRef<Operation *> ops) {
  SetVector<Value> inputs;
  for (Operation *op : ops) {
    inputs.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
  }
  return inputs;
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

void Lockstep::emitSegment(ArrayRef<Operation *> ops, Mask mask,
                           ArrayRef<Move> starts, ArrayRef<Move> moves) {
  SmallVector<Move> stores(starts);
  SetVector<Value> inputs = findInputs(ops);
  inputs.insert_range(llvm::make_first_range(starts));
  inputs.insert_range(llvm::make_first_range(moves));
  DenseSet<Operation *> members(llvm::from_range, ops);
  for (Operation *op : ops)
    for (Value result : op->getResults()) {
      inputs.remove(result);
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            return !members.contains(
                op->getBlock()->findAncestorOpInBlock(*user));
          }))
        stores.emplace_back(result, allocateCells(result)[0]);
    }
  if (ops.empty() && stores.empty() && moves.empty())
    return;
  fuse::emitMap(e, extents, {}, {}, [&](ArrayRef<Val> point) {
    auto body = [&] {
      IRMapping mapping = loadCells(inputs.getArrayRef(), point);
      for (Operation *op : ops)
        addPoint(e.clone(*op, mapping), point);
      for (auto [value, cell] : llvm::concat<const Move>(stores, moves))
        store(e(mapping.lookupOrDefault(value)), cell, point);
      return Vals();
    };
    if (!mask.cell)
      return body();
    // Inner maps read the cells of masked points too.
    return e.ifElse(e.load(mask.cell, point), body, [&] {
      for (Value cell : llvm::make_second_range(stores))
        store(e.boolean(false), cell, point);
      return Vals();
    });
  });
  // What follows a check may be safe only because of it.
  if (llvm::any_of(ops, [](Operation *op) { return mayFail(*op); }))
    waitForFaults(e);
}

/// Whether it could do harm on the stale values of a point that is masked.
bool Lockstep::isRisky(MapOp map) const {
  SetVector<Value> deciding;
  bool hasEffect = false;
  map.getBody()->walk([&](Operation *op) {
    hasEffect |=
        isa<host::RequireOp, fuse::CheckOp, memref::AtomicRMWOp, scf::WhileOp>(
            op);
    if (std::optional<Access> access = Access::match(op))
      deciding.insert_range(access->getIndices());
    else if (isa<scf::ForOp, fuse::LocateOp, fuse::ReduceLineOp>(op) ||
             (isa<arith::ArithDialect>(op->getDialect()) && !isPure(op)))
      deciding.insert_range(op->getOperands());
  });
  fuse::addDependencies(map, deciding);
  return hasEffect || llvm::any_of(deciding, [&](Value value) {
           return cells.contains(value) ||
                  (isa<MemRefType>(value.getType()) && !isUniform(value));
         });
}

void Lockstep::emitMap(MapOp map, Mask mask) {
  bool isGuarded = mask.cell && isRisky(map);
  if (isGuarded && (map.hasReduction() || map.getScanIndex()))
    map = serializeRows(map);
  // The lines of a sparse matrix must be the first axis, and the points are
  // then the columns of its product.
  bool goesLast = !map.getBody()->getOps<fuse::ReduceLineOp>().empty();
  SmallVector<Value> space =
      llvm::map_to_vector(map.getExtents(), [&](Value size) {
        return onHost.lookupOrDefault(size);
      });
  space.insert(goesLast ? space.end() : space.begin(), extents.begin(),
               extents.end());

  auto body = [&](ArrayRef<Val> point, ArrayRef<Val> own) {
    IRMapping mapping = loadCells(findInputs({map}).getArrayRef(), point);
    mapping.map(map.getPoint(), toValues(own));
    for (Operation &op : map.getBody()->without_terminator())
      addPoint(e.clone(op, mapping), point);
    if (!mask.cell || isGuarded)
      return;
    for (Access access : findAccesses(map)) {
      if (!access.writes() ||
          mask.scope->isAncestor(
              access.getBuffer().getParentRegion()->getParentOp()))
        continue;
      auto commit = cast<memref::StoreOp>(mapping.lookup(access.op));
      OpBuilder::InsertionGuard guard(e);
      e.setInsertionPoint(commit);
      commit.getValueMutable().set(
          select(e.load(mask.cell, point), e(commit.getValue()),
                 e.load(commit.getMemRef(), e.wrap(commit.getIndices()))));
    }
  };
  e.setLoc(map.getLoc());
  MapOp launch = fuse::emitMap(e, space, {}, {}, [&](ArrayRef<Val> all) {
    size_t rank = extents.size();
    ArrayRef<Val> point = goesLast ? all.take_back(rank) : all.take_front(rank);
    ArrayRef<Val> own = goesLast ? all.drop_back(rank) : all.drop_front(rank);
    if (isGuarded)
      e.ifThen(e.load(mask.cell, point), [&] { body(point, own); });
    else
      body(point, own);
    return Vals();
  });
  launch.setAboutAttr(map.getAboutAttr());
  e.setLoc(root.getLoc());
  if (mayFail(*map))
    waitForFaults(e);
}

void Lockstep::narrow(Value result, Mask mask, Value condition, bool wanted) {
  fuse::emitMap(e, extents, {}, {}, [&](ArrayRef<Val> point) {
    Val holds = e(loadCells(condition, point).lookupOrDefault(condition));
    if (!wanted)
      holds = !holds;
    store(mask.cell ? select(e.load(mask.cell, point), holds, 0) : holds,
          result, point);
    return Vals();
  });
}

Val Lockstep::testAny(Value cell) {
  if (extents.empty())
    return e.load(cell, {});
  Type i32 = e.getI32Type();
  Value found = memref::AllocOp::create(e, MemRefType::get({}, i32));
  Val none = e.integer(i32, 0);
  fuse::emitMap(e, {}, {}, {}, [&](ArrayRef<Val>) {
    Vals any = fuse::emitReduce(
        e, extents, none,
        [&](ArrayRef<Val> point) { return Vals{e.load(cell, point).to(i32)}; },
        [](ArrayRef<Val> a, ArrayRef<Val> b) { return Vals{a[0] | b[0]}; });
    store(any[0], found, {});
    return Vals();
  });
  Val flag = e.load(found, {});
  flag.get().getDefiningOp()->setAttr(fuse::FlagAttr, e.getUnitAttr());
  return notEqual(flag, 0);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Lockstep::emitBlock(Block &block, Mask mask, ArrayRef<Value> results) {
  SmallVector<Operation *> segment;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
      Value buffer =
          allocate(alloc.getType().getElementType(), alloc.getMixedSizes());
      onHost.map(alloc.getResult(), buffer);
      buffers.insert(buffer);
      continue;
    }
    if (op.getNumResults() != 0 && isUniform(op.getResult(0))) {
      e.clone(op, onHost);
      continue;
    }
    if (!holdsMap(op)) {
      segment.push_back(&op);
      continue;
    }
    SmallVector<Move> starts;
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
      for (auto [first, cell] : llvm::zip_equal(
               loop.getInits(), allocateCells(loop.getRegionIterArgs())))
        starts.emplace_back(first, cell);
    // Only the points of the mask will set these, but all may be read.
    if (isa<scf::IfOp, scf::WhileOp>(op))
      for (Value cell : allocateCells(op.getResults()))
        if (mask.cell)
          starts.emplace_back(e.boolean(false), cell);
    emitSegment(std::exchange(segment, {}), mask, starts, {});
    TypeSwitch<Operation *>(&op)
        .Case([&](MapOp map) { emitMap(map, mask); })
        .Case([&](scf::IfOp branch) { emitBranch(branch, mask); })
        .Case<scf::ForOp, scf::WhileOp>(
            [&](auto loop) { emitLoop(loop, mask); });
  }
  SmallVector<Move> moves;
  for (auto [value, cell] : llvm::zip_equal(
           block.getTerminator()->getOperands().take_back(results.size()),
           results))
    moves.emplace_back(value, cell);
  emitSegment(segment, mask, {}, moves);
}

/// Whether to find out first that some point takes `region`. Only then are its
/// uniform indices known to be in range.
static bool needsTest(Region &region) {
  int maps = 0;
  bool isPlain = true;
  region.walk([&](MapOp map) {
    ++maps;
    for (Access access : findAccesses(map))
      isPlain &= llvm::equal(access.getIndices(), map.getPoint());
  });
  return maps > MostUntestedMaps || !isPlain ||
         llvm::any_of(region.front(), mayFail);
}

void Lockstep::emitBranch(scf::IfOp branch, Mask mask) {
  SmallVector<Value> results = getCells(branch.getResults());
  Value condition = branch.getCondition();
  for (Region &region : branch->getRegions()) {
    if (region.empty() ||
        (results.empty() && llvm::hasSingleElement(region.front())))
      continue;
    bool wanted = region.getRegionNumber() == 0;
    auto emitUnder = [&](Val test, Mask inner) {
      e.ifThen(test, [&] { emitBlock(region.front(), inner, results); });
    };
    if (isUniform(condition)) {
      Val holds = e(onHost.lookupOrDefault(condition));
      emitUnder(wanted ? holds : !holds, mask);
      continue;
    }
    if (extents.empty()) {
      Val holds = testAny(cells.at(condition));
      emitUnder(wanted ? holds : !holds, mask);
      continue;
    }
    Mask inner{allocate(e.getI1Type()), branch};
    narrow(inner.cell, mask, condition, wanted);
    if (needsTest(region))
      emitUnder(testAny(inner.cell), inner);
    else
      emitBlock(region.front(), inner, results);
  }
}

void Lockstep::emitLoop(scf::ForOp loop, Mask mask) {
  SmallVector<Value> carried;
  for (auto [argument, result] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getResults())) {
    carried.push_back(cells.at(argument));
    cells[result] = carried.back();
  }
  auto get = [&](Value bound) { return e(onHost.lookupOrDefault(bound)); };
  e.forRange(get(loop.getLowerBound()), get(loop.getUpperBound()),
             get(loop.getStep()), {}, [&](Val index, ArrayRef<Val>) {
               onHost.map(loop.getInductionVar(), index.get());
               emitBlock(*loop.getBody(), mask, carried);
               return Vals();
             });
}

void Lockstep::emitLoop(scf::WhileOp loop, Mask mask) {
  if (Attribute mark = root->getAttr(fuse::TolerantAttr))
    loop.walk(
        [&](fuse::ReduceOp sum) { sum->setAttr(fuse::TolerantAttr, mark); });
  SmallVector<Value> carried = getCells(loop.getBeforeArguments());
  // A point that leaves the loop clears its own place in the mask.
  SmallVector<Value> forwarded{allocate(e.getI1Type())};
  Mask inner{extents.empty() ? Value() : forwarded[0], loop};
  if (inner.cell)
    narrow(inner.cell, mask, e.boolean(true), /*wanted=*/true);
  for (auto [argument, cell] :
       llvm::zip_equal(loop.getAfterArguments(), getCells(loop.getResults()))) {
    cells[argument] = cell;
    forwarded.push_back(cell);
  }
  e.loop(
      {},
      [&](ArrayRef<Val>) {
        emitBlock(*loop.getBeforeBody(), inner, forwarded);
        return Vals{testAny(forwarded[0])};
      },
      [&](ArrayRef<Val>) {
        emitBlock(*loop.getAfterBody(), inner, carried);
        return Vals();
      });
}

void Lockstep::run() {
  emitBlock(*root.getBody(), {}, {});
  root.erase();
}

namespace {
struct LockstepPass : ingot::impl::LockstepBase<LockstepPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<MapOp> maps =
        prepareMaps(getOperation(), fuse::Crowd::Lockstep);
    for (MapOp map : maps) {
      Lockstep lockstep(map);
      if (succeeded(lockstep.findUniformValues()))
        lockstep.run();
      else
        disperse(map, "the size of an operation in it varies");
    }
    if (!maps.empty())
      simplify(getOperation());
  }
};
} // namespace
