//===- Trajectory.cpp - The time loop of a solve --------------------------===//
//
// A trajectory is one `scf.while`, each pass of which tries a step. What an
// accepted step then needs, in order:
//
//   1. The first root of any event in it, at which the step is cut short.
//   2. The saves up to there.
//   3. The handlers that are due, as they are written.
//   4. A new slope and a new target, if any of that changed them.
//
// Keeping it to one loop lets a schedule give a thread a new trajectory between
// any two passes.
//
//===----------------------------------------------------------------------===//

#include "passes/solve/Trajectory.h"

#include "dialects/fuse/FuseOps.h"
#include "passes/solve/Constraints.h"
#include "passes/solve/Events.h"
#include "passes/solve/Monitor.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace ingot::ode {

/// The patience of `fuse::RefillAttr`. Adaptive neighbours often end a step
/// apart, and do best to stay together. A fixed pass is a whole cruise.
constexpr int AdaptivePatience = 64;
constexpr int FixedPatience = 1;

namespace {
class Trajectory {
public:
  Trajectory(Locals &locals, SolveOp op, const Plan &plan,
             const Audience &audience);

  void start();
  void run();
  void finish();
  bool hasFailed() const { return model.hasFailed(); }

private:
  /// The position's time, clear of any jump there.
  Val getTimeAhead() const;
  void restoreConstraints(const States &goal = {});
  void takeStep();
  void acceptStep(const Step &step);
  void findSlope();
  /// Records the saves that are due by `time`.
  void saveUpTo(Val time, function_ref<States(Val time)> getStates);
  /// The last time whose save belongs to the step of `span`.
  Val findLastSave(const Span &span) const;
  void saveWithin(const Interpolant &path, Val fraction);
  bool hasEvenLength();

  Locals &locals;
  Emitter &e;
  SolveOp op;
  Audience audience;
  Model model;
  Ending ending;
  /// These have the clock's type.
  Val t0, t1, direction;
  Position now;
  Events events;
  std::unique_ptr<Pace> pace;
  std::optional<Timetable> saves;
  Val saveCount;
};
} // namespace

Trajectory::Trajectory(Locals &locals, SolveOp op, const Plan &plan,
                       const Audience &audience)
    : locals(locals), e(locals.getEmitter()), op(op), audience(audience),
      model(locals, op, plan.mostSplit), ending(locals),
      t0(e(op.getT0()).to(Pace::getClockType(op))),
      t1(e(op.getT1()).to(t0.getType())),
      direction(select(t1 < t0, -1, e.real(t0.getType(), 1))),
      now{t0, model.getStart(), {}, e.integer(e.getI32Type(), 0)},
      events(locals, model, op, now, ending, direction, audience.log),
      pace(Pace::create(locals, model, op, now, events.hasStops())),
      saveCount(now.steps) {
  locals.add({&now.time, &now.states, &now.steps, &saveCount});
  if (auto clause = op.getClause<SaveOp>();
      clause && (audience.saves || !op.getRecords()[0].use_empty()))
    saves.emplace(locals, op, clause.getTimes(), direction, /*visitsAll=*/true);
}

Val Trajectory::getTimeAhead() const {
  return events.hasStops() ? nudge(now.time, model.getReal(), direction)
                           : now.time;
}

void Trajectory::restoreConstraints(const States &goal) {
  if (model.hasAlgebraic())
    ending.endIf(
        !meetConstraints(locals, model, op, getTimeAhead(), now.states, goal),
        Status::Inconsistent);
}

void Trajectory::findSlope() {
  // With a copy for the slope to read, each thread of a team needs only its own
  // elements of the states.
  now.slope =
      model.keep(model.getSlope(getTimeAhead(), model.keep(now.states)));
  ending.endIf(!areFinite(join(now.states, now.slope)), Status::NotFinite);
}

void Trajectory::saveUpTo(Val time, function_ref<States(Val)> getStates) {
  locals.whileLoop([&] { return saves->isDueBy(time); },
                   [&] {
                     Val isReached = saves->isInSpan();
                     Val when = select(isReached, saves->getTime(), now.time);
                     if (audience.saves)
                       audience.saves->put(
                           saves->getSlot(), saves->isOrdered(), isReached,
                           model.evaluate(op.getClause<SaveOp>().getValues(),
                                          when, getStates(when)));
                     saveCount = saveCount + isReached.to(saveCount.getType());
                     saves->advance();
                   });
}

// A save that is meant for an event's own time comes before its handler, though
// rounding may have put the event first.
Val Trajectory::findLastSave(const Span &span) const {
  if (!events.hasStops())
    return span.end;
  return select(equal(span.end, pace->getTarget()),
                events.allowForRounding(span.end), span.end);
}

void Trajectory::saveWithin(const Interpolant &path, Val fraction) {
  const Span &span = path.getSpan();
  Val end = findLastSave(span);
  if (events.watchesStates()) {
    Val latest = 4 * span.getResolution() + fraction;
    end = select(latest < 1, span.getTime(latest), end);
  }
  Val scale = 1 / (span.end - span.start);
  saveUpTo(end, [&](Val time) {
    Val own = select(equal(time, span.end), 1, (time - span.start) * scale);
    return path.evaluateExactly(
        lesser(greater(own.to(model.getReal()), 0), fraction));
  });
}

void Trajectory::start() {
  ending.endIf(!areFinite(join({t0.to(model.getReal())}, now.states)) |
                   notEqual(t1, t1),
               Status::NotFinite);
  restoreConstraints();
  if (saves)
    saveUpTo(events.hasStops() ? events.allowForRounding(t0) : t0,
             [&](Val) { return now.states; });
  events.fireAtStart();
  if (events.hasStops())
    restoreConstraints();
  events.startWatching();
  findSlope();
  locals.add({&now.slope});
  pace->start(events.findTarget(t1));
}

void Trajectory::acceptStep(const Step &step) {
  const Span &span = step.getSpan();
  Val fraction = e.real(model.getReal(), 1);
  States states = step.getEnd();
  Events::Finding finding;
  Locals::Scope scope(locals, {&fraction, &states});
  events.screen(step, finding);
  locals.ifThen(saves ? finding.isSuspect | saves->isDueBy(findLastSave(span))
                      : finding.isSuspect,
                [&] {
                  Interpolant path = step.interpolate();
                  fraction = events.search(path, finding);
                  if (saves)
                    saveWithin(path, fraction);
                  if (!finding.levels.empty())
                    states = path.evaluateExactly(fraction);
                });
  now.time = span.getTime(fraction);
  now.states = states;
  now.slope = step.getEndSlope();

  Val isAtStop =
      events.hasStops() ? equal(now.time, pace->getTarget()) : e.boolean(false);
  // Removing the interpolant's own miss could take a level back across its
  // root.
  States miss;
  if (model.hasAlgebraic())
    miss = model.keep(model.getSlope(
        select(isAtStop, span.lastTime, now.time.to(model.getReal())),
        now.states));
  Val isChanged = events.fire(span, fraction, finding);
  if (model.hasAlgebraic())
    locals.ifThen(isChanged | isAtStop, [&] { restoreConstraints(miss); });
  locals.ifThen((isChanged | isAtStop) & ending.isRunning(), [&] {
    findSlope();
    events.resume(span, fraction, finding);
    locals.ifThen(isAtStop | (fraction < 1), [&] {
      pace->restart(events.findTarget(t1), span, fraction);
    });
  });
}

void Trajectory::takeStep() {
  Watch watch = events.getWatch();
  if (saves)
    watch.until = saves->getTime();
  pace->cruise(watch);

  Pace::Attempt attempt = pace->attempt();
  ending.endIf(attempt.isFatal, Status::NotFinite);
  const Step &step = *attempt.step;
  if (saves || events.hasStops() || events.watchesStates()) {
    locals.ifThen(attempt.isAccepted, [&] { acceptStep(step); });
  } else if (!model.isScalar()) {
    locals.ifThen(attempt.isAccepted, [&] {
      now.time = step.getSpan().end;
      now.states = step.getEnd();
      now.slope = step.getEndSlope();
    });
  } else {
    now.time = select(attempt.isAccepted, step.getSpan().end, now.time);
    now.states = selectStates(attempt.isAccepted, step.getEnd(), now.states);
    now.slope = selectStates(attempt.isAccepted, step.getEndSlope(), now.slope);
  }
}

/// Whether all trajectories of the ensemble take the same steps, unless they
/// fail.
bool Trajectory::hasEvenLength() {
  if (op.isAdaptive() || events.watchesStates() || events.hasStops())
    return false;
  SetVector<Value> inputs;
  inputs.insert_range(ValueRange{op.getT0(), op.getT1(), op.getDt()});
  for (size_t next = 0; next < inputs.size(); ++next) {
    if (Value(inputs[next]).getParentBlock() != op->getBlock())
      continue;
    Operation *source = inputs[next].getDefiningOp();
    if (!source || source->getNumRegions() != 0)
      return false;
    inputs.insert_range(source->getOperands());
  }
  return true;
}

void Trajectory::run() {
  Val limit = e(op.getMaxSteps());
  Operation *loop = locals.whileLoop(
      [&] {
        return ending.isRunning() & notEqual(now.time, t1) &
               (now.steps < limit) & pace->canStep();
      },
      [&] {
        takeStep();
        if (audience.monitor)
          audience.monitor->reportProgress(now.steps, [&] {
            Type f32 = e.getF32Type();
            return greater(((now.time - t0) / (t1 - t0)).to(f32),
                           now.steps.to(f32) / limit.to(f32));
          });
      });
  if (!hasEvenLength())
    loop->setAttr(fuse::RefillAttr,
                  e.getI32IntegerAttr(op.isAdaptive() ? AdaptivePatience
                                                      : FixedPatience));
}

void Trajectory::finish() {
  if (audience.saves)
    locals.whileLoop([&] { return saves->hasMore(); },
                     [&] {
                       audience.saves->putUnreached(saves->getSlot(),
                                                    saves->isOrdered());
                       saves->advance();
                     });
  events.finish();

  // A span that rounds to nothing in the clock's type has not been covered.
  Type f64 = e.getF64Type();
  Val isEmpty = equal(e(op.getT0()).to(f64), e(op.getT1()).to(f64));
  Val isShort = notEqual(now.time, t1) | (equal(t0, t1) & !isEmpty);
  ending.endIf(!areFinite(now.states), Status::NotFinite);
  ending.endIf(isShort & (now.steps >= e(op.getMaxSteps())),
               Status::OutOfSteps);
  ending.endIf(isShort, Status::StepTooSmall);
  if (audience.monitor)
    audience.monitor->reportEnd(ending.getStatus());

  Vals results =
      join({now.time.to(model.getReal()), ending.getStatus(), now.steps},
           model.assemble(now.states), Vals{saveCount, events.getCount()});
  for (auto [old, result] : llvm::zip(op.getResults(), results))
    old.replaceAllUsesWith(result);
}

LogicalResult emitTrajectory(Locals &locals, SolveOp op, const Plan &plan,
                             const Audience &audience) {
  Locals::Scope scope(locals, {});
  Trajectory trajectory(locals, op, plan, audience);
  trajectory.start();
  trajectory.run();
  trajectory.finish();
  return failure(trajectory.hasFailed());
}

} // namespace ingot::ode
