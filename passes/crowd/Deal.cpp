//===- Deal.cpp - Each thread's part of a task ----------------------------===//

#include "passes/crowd/Deal.h"

#include "dialects/host/HostOps.h"
#include "passes/schedule/Guards.h"
#include "passes/support/Hoisting.h"
#include "passes/support/Threads.h"

#include "dialects/array/Elements.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using ingot::fuse::MapOp;
using ingot::fuse::ReduceOp;

namespace ingot::crowd {

/// How many terms of a row a thread reads before it adds any.
constexpr int64_t TermsAtOnce = 8;

void addTurnArguments(const Task &task) {
  Type index = IndexType::get(task.getOp()->getContext());
  Location location = task.getOp()->getLoc();
  task.getBody().addArguments({index, index}, {location, location});
}

/// The index whose row-major position is `number`.
static Vals delinearize(Val number, ValueRange extents) {
  Emitter &e = number.getEmitter();
  // A GPU divides 32 bits several times as fast.
  bool isNarrow =
      extents.size() > 1 &&
      multiplyConstants(getAsOpFoldResult(extents)).value_or(INT64_MAX) <=
          INT32_MAX;
  auto sizes = llvm::map_to_vector(
      extents, [&](Value extent) { return maximum(e(extent), 1); });
  return llvm::map_to_vector(
      array::delinearize(isNarrow ? number.to(e.getI32Type()) : number, sizes),
      [&](Val entry) { return entry.to(e.getIndexType()); });
}

static Val countPoints(Emitter &e, ValueRange extents) {
  return multiplyAll(e, llvm::map_to_vector(extents, [&](Value extent) {
                       return maximum(e(extent), 0);
                     }));
}

static Vals lookUp(Emitter &e, ValueRange values, const IRMapping &mapping) {
  return llvm::map_to_vector(
      values, [&](Value value) { return e(mapping.lookupOrDefault(value)); });
}

static Monoid getMonoid(Emitter &e, ReduceOp reduce) {
  return {e.wrap(reduce.getIdentities()),
          [&e, reduce](ArrayRef<Val> left, ArrayRef<Val> right) mutable {
            SmallVector<Value> both = toValues(left);
            llvm::append_range(both, toValues(right));
            return e.inlineBlock(reduce.getCombine().front(), both);
          }};
}

namespace {
/// Emits points of a map, or terms of a reduction, and combines what they
/// yield.
struct Walker {
  /// Each number is a point's position. Their turns count up from `turn`.
  Vals visit(ArrayRef<Val> numbers, ArrayRef<Val> total,
             int64_t turn = 0) const;
  /// Visits those of `first`, `first + step`, ... that are below `end`, `width`
  /// at once while there are as many.
  Vals visitRange(Val first, Val end, int64_t step, int64_t width,
                  ArrayRef<Val> total) const;

  Emitter &e;
  Block &body;
  ValueRange extents;
  Monoid monoid;
  /// For what the body captures.
  IRMapping outer;
};
} // namespace

Vals Walker::visit(ArrayRef<Val> numbers, ArrayRef<Val> total,
                   int64_t turn) const {
  SmallVector<IRMapping, 0> mappings;
  for (Val number : numbers) {
    Vals arguments = delinearize(number, extents);
    arguments.append({number, e.index(turn++)});
    mappings.push_back(outer);
    mappings.back().map(body.getArguments(), toValues(arguments));
  }
  // The back end cannot tell that points are independent, so it would not start
  // the reads of one before the writes of another.
  auto end = std::prev(body.end());
  auto firstWrite = std::find_if(body.begin(), end, [](Operation &op) {
    return llvm::any_of(findAccesses(&op), std::mem_fn(&Access::writes));
  });
  for (auto part : {llvm::make_range(body.begin(), firstWrite),
                    llvm::make_range(firstWrite, end)})
    for (IRMapping &mapping : mappings)
      for (Operation &op : part)
        e.clone(op, mapping);
  if (total.empty())
    return {};
  return monoid.combine(
      total, monoid.combineAll(
                 llvm::map_to_vector(mappings, [&](const IRMapping &mapping) {
                   return lookUp(e, end->getOperands(), mapping);
                 })));
}

Vals Walker::visitRange(Val first, Val end, int64_t step, int64_t width,
                        ArrayRef<Val> total) const {
  Vals state{first};
  llvm::append_range(state, total);
  state =
      e.forRange(first, end - (width - 1) * step, e.index(width * step), state,
                 [&](Val start, ArrayRef<Val> sofar) {
                   Vals numbers, next{start + width * step};
                   for (int64_t lane = 0; lane < width; ++lane)
                     numbers.push_back(start + lane * step);
                   llvm::append_range(next, visit(numbers, sofar.drop_front()));
                   return next;
                 });
  return e.forRange(
      state[0], end, e.index(step), ArrayRef(state).drop_front(),
      [&](Val number, ArrayRef<Val> sofar) { return visit(number, sofar); });
}

/// A register that a thread with no point left as it was would stay live from
/// its last use to here.
static void clearRegisters(Emitter &e, Block &body, int64_t turn) {
  for (auto store : body.getOps<memref::StoreOp>())
    if (llvm::equal(store.getIndices(), body.getArguments().take_back()))
      memref::StoreOp::create(e, e.integer(store.getValue().getType(), 0).get(),
                              store.getMemRef(), e.index(turn).get());
}

static Vals dealUnrolled(const Walker &walker, Gang &gang, int64_t count) {
  Emitter &e = walker.e;
  int64_t turns = count / gang.getThreads();
  Vals numbers;
  for (int64_t turn = 0; turn <= turns; ++turn)
    numbers.push_back(gang.getThread() + turn * gang.getThreads());
  Val last = numbers.pop_back_val();
  Vals total = walker.monoid.identities;
  if (turns != 0)
    total = walker.visit(numbers, total);
  if (count % gang.getThreads() == 0)
    return total;
  return e.ifElse(
      last < count, [&] { return walker.visit(last, total, turns); },
      [&] {
        clearRegisters(e, walker.body, turns);
        return total;
      });
}

static Vals dealPoints(const Task &task, const Walker &walker, Gang &gang) {
  Emitter &e = walker.e;
  int64_t threads = gang.getThreads();
  Val count = countPoints(e, walker.extents);
  if (!gang.spansBlocks()) {
    if (std::optional<int64_t> known = task.getWidth();
        known && *known <= MostUnrolledPoints * threads)
      return dealUnrolled(walker, gang, *known);
    return walker.visitRange(gang.getThread(), count, threads, PointsAtOnce,
                             walker.monoid.identities);
  }
  int64_t chunk = PointsAtOnce * threads;
  return e.forRange(gang.getRank() * chunk, count, gang.getBlocks() * chunk,
                    walker.monoid.identities,
                    [&](Val start, ArrayRef<Val> total) {
                      Val first = start + gang.getThread();
                      auto visitWhole = [&] {
                        Vals numbers;
                        for (int64_t lane = 0; lane < PointsAtOnce; ++lane)
                          numbers.push_back(first + lane * threads);
                        return walker.visit(numbers, total);
                      };
                      if (task.getWidth().value_or(1) % chunk == 0)
                        return visitWhole();
                      return e.ifElse(start + chunk <= count, visitWhole, [&] {
                        return e.forRange(first, count, e.index(threads), total,
                                          [&](Val number, ArrayRef<Val> sofar) {
                                            return walker.visit(number, sofar);
                                          });
                      });
                    });
}

static void dealRows(MapOp map, Gang &gang) {
  Emitter &e = gang.getEmitter();
  SmallVector<Value> indices[2], extents[2];
  llvm::SmallBitVector isRowAxis = map.getRowAxes();
  for (auto [axis, extent] : llvm::enumerate(map.getExtents())) {
    indices[isRowAxis[axis] ? 0 : 1].push_back(map.getPoint()[axis]);
    extents[isRowAxis[axis] ? 0 : 1].push_back(extent);
  }
  SetVector<Value> shared;
  for (auto reduce : map.getBody()->getOps<ReduceOp>())
    shared.insert_range(reduce.getResults());
  fuse::addDependencies(map, shared);
  auto isShared = [&](Operation &op) {
    return llvm::any_of(op.getResults(),
                        [&](Value result) { return shared.contains(result); });
  };

  Val lane = gang.getThread() & (WarpSize - 1);
  auto emitRow = [&](Val row, ArrayRef<Val>) {
    IRMapping mapping;
    mapping.map(indices[0], toValues(delinearize(row, extents[0])));
    for (Operation &op : llvm::make_filter_range(*map.getBody(), isShared)) {
      auto reduce = dyn_cast<ReduceOp>(op);
      if (!reduce) {
        e.clone(op, mapping);
        continue;
      }
      Walker terms{e, reduce.getTerms().front(), reduce.getExtents(),
                   getMonoid(e, reduce), mapping};
      Vals own = terms.visitRange(lane, countPoints(e, terms.extents), WarpSize,
                                  TermsAtOnce, terms.monoid.identities);
      mapping.map(reduce.getResults(),
                  toValues(agreeInWarp(own, terms.monoid)));
    }
    return e.forRange(
        lane, countPoints(e, extents[1]), e.index(WarpSize), {},
        [&](Val number, ArrayRef<Val>) {
          mapping.map(indices[1], toValues(delinearize(number, extents[1])));
          for (Operation &op : map.getBody()->without_terminator())
            if (!isShared(op))
              e.clone(op, mapping);
          return Vals();
        });
  };
  int64_t warps = gang.getThreads() / WarpSize;
  e.forRange(gang.getRank() * warps + gang.getWarp(),
             countPoints(e, extents[0]), gang.getBlocks() * warps, {}, emitRow);
}

/// Has `monoid` also find whether all of one more value hold.
static Monoid addFlag(Emitter &e, Monoid monoid) {
  monoid.identities.push_back(e.boolean(true));
  return {monoid.identities,
          [combine = monoid.combine](ArrayRef<Val> left, ArrayRef<Val> right) {
            Vals both =
                combine ? combine(left.drop_back(), right.drop_back()) : Vals();
            both.push_back(left.back() & right.back());
            return both;
          }};
}

void deal(const Task &task, Gang &gang) {
  Emitter &e = gang.getEmitter();
  Operation *op = task.getOp();
  e.setInsertionPoint(op);
  e.setLoc(op->getLoc());
  if (task.goesByRows()) {
    dealRows(cast<MapOp>(op), gang);
    return op->erase();
  }
  auto reduce = dyn_cast<ReduceOp>(op);
  Walker walker{e, task.getBody(), task.getExtents(),
                reduce ? getMonoid(e, reduce) : Monoid()};
  // One thread must not give up while the others wait for it.
  bool isChecked = mayFail(*op);
  if (isChecked) {
    Value isWell = guardBlock(walker.body);
    Operation *yield = walker.body.getTerminator();
    yield->insertOperands(yield->getNumOperands(), isWell);
    walker.monoid = addFlag(e, walker.monoid);
  }
  Vals total = dealPoints(task, walker, gang);
  if (!total.empty())
    total = gang.allReduce(total, walker.monoid);
  if (isChecked) {
    gang.wait();
    // The fault that is reported is the first, which the point has recorded.
    host::RequireOp::create(e, total.pop_back_val().get(), "a check failed",
                            ValueRange());
  }
  op->replaceAllUsesWith(toValues(total));
  op->erase();
}

} // namespace ingot::crowd
