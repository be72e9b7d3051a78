//===- Refill.cpp - Giving a finished thread its next point ---------------===//

#include "passes/schedule/Refill.h"

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/support/Bits.h"
#include "passes/support/Locals.h"

using namespace mlir;
using namespace ingot;

/// Sixteen warps for each processor of an H100 keep its arithmetic busy. A
/// sum's grid is a whole number of those on any card, so that its bits are the
/// same. The runtime fits other grids to the card and to the function's
/// registers.
constexpr int64_t ThreadsPerWave = int64_t{132} * 16 * WarpSize;
constexpr int64_t MostWaves = 15;
/// Threads idle once their warp's list is empty, so lists are at least this
/// many points a thread.
constexpr int64_t FewestPoints = 8;

Val ingot::countRefillingThreads(Val count) {
  Val waves = count / (ThreadsPerWave * FewestPoints);
  return minimum(minimum(maximum(waves, 1), MostWaves) * ThreadsPerWave, count);
}

/// The values from ahead of `loop` that it, or what follows it, uses.
static SmallVector<Value> findLiveValues(scf::WhileOp loop) {
  Block &body = *loop->getBlock();
  SmallVector<Value> live(body.getArguments());
  for (Operation &op : llvm::make_range(body.begin(), loop->getIterator()))
    if (!isa<memref::AllocaOp>(op))
      llvm::append_range(live, op.getResults());
  llvm::erase_if(live, [&](Value value) {
    return llvm::none_of(value.getUsers(), [&](Operation *user) {
      return user != loop &&
             !body.findAncestorOpInBlock(*user)->isBeforeInBlock(loop);
    });
  });
  return live;
}

scf::WhileOp ingot::findRefilledLoop(Block &body) {
  auto isScalar = [](Value value) {
    return value.getType().isIntOrIndexOrFloat();
  };
  for (auto loop : body.getOps<scf::WhileOp>())
    if (loop->hasAttr(fuse::RefillAttr) &&
        llvm::all_of(loop.getResults(), isScalar) &&
        llvm::all_of(findLiveValues(loop), isScalar))
      return loop;
  return {};
}

namespace {
class Refiller {
public:
  Refiller(Emitter &e, Block &body, const Widener *outer, const Queue &queue,
           const Monoid &monoid);

  Vals run(function_ref<Vals(Val)> locate);

private:
  /// The number of the point at `place` in the list.
  Val getNumber(Val place);
  /// Knows what the current point has computed ahead of the loop.
  Widener resume();
  void test(Widener &widener, ArrayRef<Val> arguments);

  void startPoints(function_ref<Vals(Val)> locate);
  void runPasses();
  void endPoint();
  /// Leaves the `which`th addition's sum so far to memory.
  void release(size_t which);
  void hold(size_t which, Widener &widener);

  Emitter &e;
  Locals locals;
  Block &body;
  scf::WhileOp loop;
  /// Knows what all points share.
  Widener common;
  const Queue &queue;
  const Monoid &monoid;
  SmallVector<Value> liveValues;
  /// What a point adds to a histogram as it ends. Neighbours in a sweep share a
  /// bin, where atomics would queue, so a thread adds up each run of one bin.
  SmallVector<memref::AtomicRMWOp> additions;
  Val lane;

  // The locals.
  /// How much of the list has been handed out.
  Val taken;
  Val hasPoint, isLooping;
  Vals live, state, sums;
  /// For each addition: its last bin, or -1, and the sum that is held for it.
  Vals bins, held;
};
} // namespace

Refiller::Refiller(Emitter &e, Block &body, const Widener *outer,
                   const Queue &queue, const Monoid &monoid)
    : e(e), locals(e), body(body), loop(findRefilledLoop(body)),
      common(e, {}, outer), queue(queue), monoid(monoid),
      liveValues(findLiveValues(loop)), lane(getThread(e) & (WarpSize - 1)),
      taken(e.index(0)), hasPoint(e.boolean(false)), isLooping(hasPoint),
      sums(monoid.identities) {
  for (auto buffer : body.getOps<memref::AllocaOp>())
    common.emit(*buffer);
  for (Value value : liveValues)
    live.push_back(e.integer(value.getType(), 0));
  for (Type type : loop.getResultTypes())
    state.push_back(e.integer(type, 0));
  for (auto atomic : body.getOps<memref::AtomicRMWOp>()) {
    auto flat = atomic.getMemref().getDefiningOp<host::FlattenOp>();
    // The host watches the tally while the launch runs.
    if (!loop->isBeforeInBlock(atomic) ||
        atomic.getKind() == arith::AtomicRMWKind::maxs || !flat ||
        flat.getSource().getDefiningOp<host::TallyOp>())
      continue;
    additions.push_back(atomic);
    bins.push_back(e.index(-1));
    held.push_back(e.integer(atomic.getType(), 0));
  }
  locals.add(
      {&taken, &hasPoint, &isLooping, &live, &state, &sums, &bins, &held});
}

Val Refiller::getNumber(Val place) {
  return queue.first +
         select(queue.isPooled,
                (place >> std::countr_zero(unsigned{WarpSize})) * queue.stride +
                    (place & (WarpSize - 1)) - lane,
                place * queue.stride);
}

Widener Refiller::resume() {
  Widener widener(e, {}, &common);
  widener.bind(liveValues, live);
  return widener;
}

void Refiller::test(Widener &widener, ArrayRef<Val> arguments) {
  Vals tested = widener.emit(*loop.getBeforeBody(), arguments);
  isLooping = tested.front();
  state = Vals(ArrayRef(tested).drop_front());
}

void Refiller::startPoints(function_ref<Vals(Val)> locate) {
  Type index = e.getIndexType();
  Val idle = ballot(!hasPoint);
  Val ahead = countOnes(idle & ((1 << lane.to(idle.getType())) - 1)).to(index);
  Val number = getNumber(taken + select(queue.isPooled, ahead, 0));
  taken = taken + select(queue.isPooled, countOnes(idle).to(index),
                         select(hasPoint, 0, e.index(1)));
  locals.ifThen((!hasPoint) & (number < queue.end), [&] {
    Widener widener(e, {}, &common);
    widener.bind(body.getArguments(), locate(number));
    for (Operation &op : llvm::make_range(body.begin(), loop->getIterator()))
      widener.emit(op);
    live = widener.getWide(liveValues);
    hasPoint = e.boolean(true);
    test(widener, widener.getWide(loop.getInits()));
  });
}

/// Starting a point holds up the whole warp, so threads that are done wait a
/// little for others to join them.
void Refiller::runPasses() {
  Val couldWork = ballot(getNumber(taken) < queue.end);
  Val looping = ballot(isLooping);
  Val waste = e.integer(looping.getType(), 0);
  int64_t patience =
      loop->getAttrOfType<IntegerAttr>(fuse::RefillAttr).getInt();
  Locals::Scope scope(locals, {&looping, &waste});
  locals.whileLoop([&] { return notEqual(looping, 0) & (waste < patience); },
                   [&] {
                     locals.ifThen(isLooping, [&] {
                       Widener widener = resume();
                       test(widener, widener.emit(*loop.getAfterBody(), state));
                     });
                     looping = ballot(isLooping);
                     waste = waste + countOnes(couldWork & (looping ^ -1));
                   });
}

void Refiller::release(size_t which) {
  e.ifThen(bins[which] >= 0, [&] {
    memref::AtomicRMWOp::create(e, additions[which].getKind(),
                                held[which].get(), additions[which].getMemref(),
                                bins[which].get());
  });
}

void Refiller::hold(size_t which, Widener &widener) {
  Vals given = widener.getWide(
      {additions[which].getIndices()[0], additions[which].getValue()});
  locals.ifElse(
      equal(given[0], bins[which]),
      [&] { held[which] = held[which] + given[1]; },
      [&] {
        release(which);
        bins[which] = given[0];
        held[which] = given[1];
      });
}

void Refiller::endPoint() {
  Widener widener = resume();
  widener.bind(loop.getResults(), state);
  for (Operation &op :
       llvm::make_range(std::next(loop->getIterator()), std::prev(body.end())))
    if (const auto *found =
            llvm::find(additions, dyn_cast<memref::AtomicRMWOp>(op));
        found != additions.end())
      hold(found - additions.begin(), widener);
    else
      widener.emit(op);
  if (!sums.empty())
    sums = monoid.combine(sums, widener.getWide(body.back().getOperands()));
  hasPoint = e.boolean(false);
}

Vals Refiller::run(function_ref<Vals(Val)> locate) {
  Val goesOn = e.boolean(true);
  locals.add({&goesOn});
  locals.whileLoop([&] { return goesOn; },
                   [&] {
                     startPoints(locate);
                     runPasses();
                     locals.ifThen(hasPoint & !isLooping, [&] { endPoint(); });
                     goesOn = notEqual(
                         ballot(hasPoint | (getNumber(taken) < queue.end)), 0);
                   });
  for (size_t which : llvm::seq(additions.size()))
    release(which);
  return sums;
}

Vals ingot::emitRefilling(Emitter &e, Block &body, const Widener *outer,
                          const Queue &queue, function_ref<Vals(Val)> locate,
                          const Monoid &monoid) {
  return Refiller(e, body, outer, queue, monoid).run(locate);
}
