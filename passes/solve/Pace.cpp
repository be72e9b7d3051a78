//===- Pace.cpp - Where each step ends ------------------------------------===//

#include "passes/solve/Pace.h"

#include "dialects/array/Functions.h"
#include "passes/solve/Plan.h"
#include "passes/solve/StepControl.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>

using namespace mlir;

namespace ingot::ode {

Val nudge(Val time, Type real, Val sign) {
  Val rounded = time.to(real);
  return rounded +
         copySign(greater(abs(rounded) * getEpsilon(real), getTiniest(real)),
                  sign.to(real));
}

Type Pace::getClockType(SolveOp op) {
  return op.isAdaptive() ? op.getTime().getType()
                         : Float64Type::get(op.getContext());
}

Val Pace::getFirstTime(Val time, Val size) const {
  return hasStops ? nudge(time, model.getReal(), size)
                  : time.to(model.getReal());
}

Span Pace::makeSpan(Val end, Val size, Val isLanding) const {
  Val lastTime = end.to(model.getReal());
  if (hasStops)
    lastTime = select(isLanding, nudge(end, model.getReal(), -size), lastTime);
  return {now.time, end, size.to(model.getReal()), getFirstTime(now.time, size),
          lastTime};
}

//===----------------------------------------------------------------------===//
// Adaptive steps
//===----------------------------------------------------------------------===//

namespace {
class AdaptivePace final : public Pace {
public:
  AdaptivePace(Locals &locals, const Model &model, SolveOp op, Position &now,
               bool hasStops)
      : Pace(locals, model, op, now, hasStops),
        control(getErrorOrder(op.getMethod()),
                e(op.getTolerances()[0]).to(model.getReal()),
                e(op.getTolerances()[1]).to(model.getReal()),
                /*isBold=*/!isStiff(op.getMethod()) &&
                    array::getConstant(model.getCount()).value_or(0) >
                        MostListedStates) {}

  void start(Val first) override;
  void restart(Val next, const Span &span, Val fraction) override;
  Val canStep() const override {
    return abs(size) > getEpsilon(model.getReal()) * abs(now.time);
  }
  Attempt attempt() override;

private:
  StepControl control;
  /// The next step's, with its sign.
  Val size;
  Val memory;
};
} // namespace

void AdaptivePace::start(Val first) {
  Type real = model.getReal();
  Val span = e(op.getT1()).to(real) - now.time;
  size = op.getDt()
             ? e(op.getDt()).to(real)
             : maximum(abs(control.chooseFirstStep(model, now.time, span,
                                                   now.states, now.slope)),
                       4 * getEpsilon(real) * abs(now.time));
  size = copySign(size, span);
  target = first;
  memory = control.getInitialMemory();
  locals.add({&target, &size, &memory});
}

void AdaptivePace::restart(Val next, const Span &span, Val fraction) {
  // Where the method is exact, as in free fall, steps would grow at each event
  // until they dwarf the time between events, and the interpolant loses digits.
  Val most = abs(span.size) * greater(4 * fraction, 0.25);
  most = greater(most, 16 * getEpsilon(model.getReal()) * abs(now.time));
  size = select(fraction < 0.25, copySign(lesser(abs(size), most), size), size);
  target = next;
}

Pace::Attempt AdaptivePace::attempt() {
  Val isLanding = abs(size) >= abs(target - now.time);
  Val wanted = select(isLanding, target - now.time, size);
  Val end = select(isLanding, target, now.time + wanted);
  // Stepping by what the clock really advances keeps the two together.
  std::unique_ptr<Step> step =
      Step::emit(model, {makeSpan(end, end - now.time, isLanding), now.states,
                         now.slope, now.steps, /*isFixed=*/false});
  StepControl::Verdict verdict =
      control.judge(now.states, step->getEnd(), step->getError(), memory);
  Val next = wanted * verdict.factor;
  // A step that was cut short says little about the ones after it.
  if (hasStops)
    next = select(isLanding & verdict.isAccepted & (abs(next) < abs(size)),
                  size, next);
  size = next;
  memory = verdict.memory;
  now.steps = now.steps + 1;
  return {std::move(step), verdict.isAccepted, e.boolean(false)};
}

//===----------------------------------------------------------------------===//
// Fixed steps
//===----------------------------------------------------------------------===//

/// The most steps of one cruise. A thread that is alarmed waits for the rest of
/// its warp, so those that watch are shorter.
constexpr int LongestCruise = 256;
constexpr int LongestWatch = 128;

namespace {
/// Times are computed from the number of steps since the last restart.
class FixedPace final : public Pace {
public:
  FixedPace(Locals &locals, const Model &model, SolveOp op, Position &now,
            bool hasStops)
      : Pace(locals, model, op, now, hasStops), f64(e.getF64Type()),
        dt(copySign(e(op.getDt()).to(f64),
                    e(op.getT1()).to(f64) - e(op.getT0()).to(f64))) {}

  void start(Val first) override;
  void restart(Val next, const Span &, Val) override { headFor(next); }
  Val canStep() const override {
    return (abs(dt.to(model.getReal())) > 0) &
           (abs(dt) < std::numeric_limits<double>::infinity());
  }
  void cruise(Watch &watch) override;
  Attempt attempt() override;

private:
  void headFor(Val next);
  Val getTimeAfter(Val count) const {
    return e.make<math::FmaOp>(count.to(f64), dt, anchor);
  }
  /// That of the whole step which comes `number` after the next.
  Span getWholeSpan(Val number) const;
  void cruiseOnArrays(Val count);
  /// Takes up to `count` whole steps. Returns how many, then the states and
  /// their slope.
  Vals takeWholeSteps(Val count, Watch &watch);

  Type f64;
  Val dt;
  /// The time of the last restart, the steps since, and how many of the whole
  /// `dt` come before the one that lands.
  Val anchor, taken, wholeSteps;
  Val mayCruise;
};
} // namespace

void FixedPace::start(Val first) {
  headFor(first);
  mayCruise = e.boolean(true);
  locals.add({&target, &anchor, &taken, &wholeSteps, &mayCruise});
}

void FixedPace::headFor(Val next) {
  target = next;
  anchor = now.time;
  taken = e.integer(e.getI32Type(), 0);

  // 0.3 / 0.1 is three steps, however the three numbers were rounded. So what
  // is left over gets no step of its own if rounding could account for it.
  double epsilon = std::max(getEpsilon(op.getT0().getType()),
                            getEpsilon(op.getT1().getType()));
  for (AtOp clause : op.getClauses().getOps<AtOp>())
    epsilon =
        std::max(epsilon, getEpsilon(getElementTypeOrSelf(clause.getTimes())));
  Val span = target - anchor;
  Val slack = 2 * epsilon * (abs(anchor) + abs(target)) +
              2 * getEpsilon(op.getDt().getType()) * abs(span);
  Val ratio = abs(span / dt) - lesser(abs(slack / dt), 0.25);
  wholeSteps = lesser(greater(e.make<math::CeilOp>(ratio) - 1, 0), INT32_MAX)
                   .to(e.getI32Type());
}

Span FixedPace::getWholeSpan(Val number) const {
  Val begin = getTimeAfter(taken + number);
  Val end = getTimeAfter(taken + number + 1);
  Type real = model.getReal();
  return {begin, end, dt.to(real), getFirstTime(begin, dt), end.to(real)};
}

void FixedPace::cruiseOnArrays(Val count) {
  Val one = e.integer(count.getType(), 1);
  States states = e.forRange(
      one - 1, count, one, now.states, [&](Val number, ArrayRef<Val> sofar) {
        if (isExplicit(op.getMethod()))
          return takeLeanStep(model, getWholeSpan(number), States(sofar));
        return Step::emit(model,
                          {getWholeSpan(number), States(sofar), now.slope,
                           now.steps + number, /*isFixed=*/true})
            ->getEnd();
      });
  mayCruise = areFinite(states);
  locals.ifThen(mayCruise, [&] {
    taken = taken + count;
    now.steps = now.steps + count;
    now.time = getTimeAfter(taken);
    now.states = states;
    if (isExplicit(op.getMethod()))
      now.slope = model.getSlope(now.time, states);
  });
}

Vals FixedPace::takeWholeSteps(Val count, Watch &watch) {
  size_t n = now.states.size();
  auto takeStep = [&](Val number, ArrayRef<Val> state) {
    return Step::emit(model, {getWholeSpan(number), States(state.take_front(n)),
                              States(state.slice(n, n)), now.steps + number,
                              /*isFixed=*/true});
  };
  Val zero = e.integer(count.getType(), 0);
  Vals start = join(now.states, now.slope);
  if (!watch.isAlarmed)
    return join({count},
                e.forRange(zero, count, e.integer(count.getType(), 1), start,
                           [&](Val number, ArrayRef<Val> state) {
                             std::unique_ptr<Step> step =
                                 takeStep(number, state);
                             return join(step->getEnd(), step->getEndSlope());
                           }));

  // The loop exits with both the old and the new values, so that it need not
  // choose between them in each pass.
  start = join({zero}, start, watch.memory);
  Vals last = e.loop(
      start,
      [&](ArrayRef<Val> old) {
        std::unique_ptr<Step> step = takeStep(old[0], old.drop_front());
        Vals memory(old.take_back(watch.memory.size()));
        Val isAlarmed = watch.isAlarmed(*step, memory);
        Val number = old[0] + 1;
        return join({(!isAlarmed) & (number < count), isAlarmed}, old,
                    Vals{number}, step->getEnd(), step->getEndSlope(), memory);
      },
      [&](ArrayRef<Val> both) { return Vals(both.take_back(start.size())); });
  return selectEach(last[0], ArrayRef(last).slice(1, start.size()),
                    ArrayRef(last).take_back(start.size()));
}

void FixedPace::cruise(Watch &watch) {
  // Another copy of a stiff step would gain too little.
  if (isStiff(op.getMethod()) || (!model.isScalar() && watch.isAlarmed))
    return;
  Val count =
      minimum(minimum(wholeSteps - taken, e(op.getMaxSteps()) - now.steps - 1),
              watch.isAlarmed ? LongestWatch : LongestCruise);
  if (!watch.until.isNull())
    count = lesser(greater((watch.until - now.time) / dt - 1, 0), count.to(f64))
                .to(count.getType());

  locals.ifThen(mayCruise & (count > 0), [&] {
    if (!model.isScalar())
      return cruiseOnArrays(count);
    Vals results = takeWholeSteps(count, watch);
    size_t n = now.states.size();
    States states(ArrayRef<Val>(results).slice(1, n));
    // What is not finite stays so. One test serves all the steps, which are
    // taken again one at a time if it fails.
    mayCruise = areFinite(states);
    Val done = select(mayCruise, results[0], 0);
    taken = taken + done;
    now.steps = now.steps + done;
    now.time = getTimeAfter(taken);
    now.states = selectEach(mayCruise, states, now.states);
    now.slope =
        selectEach(mayCruise, ArrayRef(results).slice(1 + n, n), now.slope);
    watch.memory = selectEach(
        mayCruise, ArrayRef(results).drop_front(1 + 2 * n), watch.memory);
  });
}

Pace::Attempt FixedPace::attempt() {
  Val isLanding = taken >= wholeSteps;
  taken = taken + 1;
  Span span = makeSpan(select(isLanding, target, getTimeAfter(taken)),
                       select(isLanding, target - now.time, dt), isLanding);
  std::unique_ptr<Step> step = Step::emit(
      model, {span, now.states, now.slope, now.steps, /*isFixed=*/true});
  Val isFinite = areFinite(step->getEnd());
  now.steps = now.steps + isFinite.to(now.steps.getType());
  return {std::move(step), isFinite, !isFinite};
}

std::unique_ptr<Pace> Pace::create(Locals &locals, const Model &model,
                                   SolveOp op, Position &now, bool hasStops) {
  if (op.isAdaptive())
    return std::make_unique<AdaptivePace>(locals, model, op, now, hasStops);
  return std::make_unique<FixedPace>(locals, model, op, now, hasStops);
}

} // namespace ingot::ode
