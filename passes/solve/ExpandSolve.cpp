//===- ExpandSolve.cpp - The time loop of a solve -------------------------===//

#include "passes/Passes.h"

#include "dialects/array/Functions.h"
#include "passes/solve/StepControl.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <limits>

namespace ingot {
#define GEN_PASS_DEF_EXPANDSOLVE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::ode;
using array::Function;

namespace {
struct Solution {
  Val time, status, steps;
  States states;
};

class Expansion {
public:
  explicit Expansion(SolveOp op)
      : op(op), e(op.getLoc(), op), tableau(getTableau(op.getMethod())),
        real(op.getTime().getType()) {}

  Solution solveWithFixedSteps();
  Solution solveWithAdaptiveSteps();

private:
  /// The right-hand side.
  States evaluate(Val time, const States &states);
  auto getRightHandSide() {
    return [this](Val time, const States &y) { return evaluate(time, y); };
  }
  /// Whether the starting time, states and `slope` are all finite.
  Val startsFinite(const States &slope);
  Val countFixedSteps(Val span, Val dt);
  Val getStatus(Val isFinite, Val hasArrived, Val steps);

  SolveOp op;
  Emitter e;
  const Tableau &tableau;
  Type real;
};
} // namespace

static double getEpsilon(Type real) {
  return real.isF32() ? std::numeric_limits<float>::epsilon()
                      : std::numeric_limits<double>::epsilon();
}

static Val areFinite(const States &states) {
  // Zero times a finite number is zero, and times any other is NaN. That takes
  // one multiply-add for each state, and one comparison in all.
  Val zero =
      states.front().getEmitter().real(states.front().getElementType(), 0);
  Val sum;
  for (Val state : states) {
    Val term = sumElements(array::apply(Function::Multiply, {zero, state}));
    sum = sum.isNull() ? term : term + sum;
  }
  return equal(sum, 0);
}

static States selectStates(Val condition, ArrayRef<Val> then,
                           ArrayRef<Val> otherwise) {
  States chosen;
  for (auto [a, b] : llvm::zip_equal(then, otherwise))
    chosen.push_back(array::apply(Function::Where, {condition, a, b}));
  return chosen;
}

template <typename... Lists>
static Vals join(Vals first, const Lists &...lists) {
  (llvm::append_range(first, lists), ...);
  return first;
}

States Expansion::evaluate(Val time, const States &states) {
  return e.inlineBlock(op.getBody().front(), toValues(join({time}, states)));
}

Val Expansion::startsFinite(const States &slope) {
  Val t1 = e(op.getT1());
  return areFinite(
             join({e(op.getT0()).to(real)}, e.wrap(op.getStates()), slope)) &
         equal(t1, t1);
}

Val Expansion::getStatus(Val isFinite, Val hasArrived, Val steps) {
  auto code = [&](Status status) {
    return e.integer(e.getI32Type(), static_cast<int64_t>(status));
  };
  Val stopped = select(steps >= e(op.getMaxSteps()), code(Status::OutOfSteps),
                       code(Status::StepTooSmall));
  return select(isFinite, select(hasArrived, code(Status::Reached), stopped),
                code(Status::NotFinite));
}

/// How many steps cover `span`, as an `f64`, which may be infinite.
Val Expansion::countFixedSteps(Val span, Val dt) {
  // 0.3 / 0.1 is three steps, however the three numbers were rounded. So what
  // is left over gets no step of its own if rounding could account for it.
  auto uncertainty = [&](Value time, Val scale) {
    return 2 * getEpsilon(time.getType()) * abs(scale.to(e.getF64Type()));
  };
  Val slack = uncertainty(op.getT0(), e(op.getT0())) +
              uncertainty(op.getT1(), e(op.getT1())) +
              uncertainty(op.getDt(), span);
  Val ratio = abs(span / dt) -
              array::apply(Function::Fmin,
                           {abs(slack / dt), e.real(e.getF64Type(), 0.25)});
  return maximum(e.make<math::CeilOp>(ratio), 1);
}

Solution Expansion::solveWithFixedSteps() {
  // Times are computed from the step's number, in f64, so they do not drift.
  Type f64 = e.getF64Type();
  Val t0 = e(op.getT0()).to(f64);
  Val t1 = e(op.getT1()).to(f64);
  Val dt = e.make<math::CopySignOp>(e(op.getDt()).to(f64), t1 - t0);
  auto timeAfter = [&](Val steps) { return steps.to(f64) * dt + t0; };
  auto step = [&](Val steps, Val h, const States &y) {
    Val t = timeAfter(steps).to(real);
    return RungeKuttaStep(tableau, getRightHandSide(), t, h.to(real),
                          /*isFixed=*/true, y, evaluate(t, y))
        .getEnd();
  };
  // What a step leaves: whether all is finite, the step count, and the states.
  auto settle = [&](Val isFinite, Val steps, ArrayRef<Val> y,
                    ArrayRef<Val> next) {
    return join({isFinite, steps + isFinite.to(steps.getType())},
                selectStates(isFinite, next, y));
  };

  States y0 = e.wrap(op.getStates());
  Val limit = e(op.getMaxSteps());
  Val isFinite = startsFinite(evaluate(t0.to(real), y0));
  Val canStep = notEqual(t0, t1) & (abs(dt.to(real)) > 0) &
                (abs(dt) < std::numeric_limits<double>::infinity());
  Val count = countFixedSteps(t1 - t0, dt);
  Val fullSteps =
      select(canStep, array::apply(Function::Fmin, {count - 1, limit.to(f64)}),
             0)
          .to(limit.getType());
  Vals progress = join({isFinite, e.integer(limit.getType(), 0)}, y0);

  // The last step, which may be shorter, stands apart, so that the others share
  // one size. Their loop exits with both the old and the new states, so that it
  // need not choose between them in each pass.
  size_t n = y0.size();
  auto takeFullSteps = [&] {
    Vals last = e.loop(
        ArrayRef(progress).drop_front(),
        [&](ArrayRef<Val> now) {
          States next = step(now[0], dt, States(now.drop_front()));
          Val finite = areFinite(next);
          return join({finite & (now[0] + 1 < fullSteps), finite}, now, next);
        },
        [&](ArrayRef<Val> after) {
          return join({after[1] + 1}, after.take_back(n));
        });
    return settle(last[0], last[1], ArrayRef(last).slice(2, n),
                  ArrayRef(last).take_back(n));
  };
  auto takeLastStep = [&] {
    States y(ArrayRef(progress).take_back(n));
    States next = step(progress[1], t1 - timeAfter(progress[1]), y);
    return settle(areFinite(next), progress[1], y, next);
  };
  auto stay = [&] { return progress; };
  progress = e.ifElse(isFinite & (fullSteps > 0), takeFullSteps, stay);
  Val takesLast = progress[0] & canStep & (progress[1] < limit);
  progress = e.ifElse(takesLast, takeLastStep, stay);

  Val steps = progress[1];
  Val hasArrived = (takesLast & progress[0]) | equal(t0, t1);
  Val time = select(hasArrived, t1, select(steps > 0, timeAfter(steps), t0));
  return {time.to(real), getStatus(progress[0], hasArrived, steps), steps,
          States(ArrayRef(progress).take_back(n))};
}

Solution Expansion::solveWithAdaptiveSteps() {
  auto rhs = getRightHandSide();
  StepControl control(tableau.order, e(op.getTolerances()[0]).to(real),
                      e(op.getTolerances()[1]).to(real));
  double epsilon = getEpsilon(real);
  Val t0 = e(op.getT0()).to(real);
  Val t1 = e(op.getT1()).to(real);
  States y0 = e.wrap(op.getStates());
  States f0 = evaluate(t0, y0);
  Val isFinite = startsFinite(f0);

  Val size =
      op.getDt()
          ? e(op.getDt()).to(real)
          : maximum(abs(control.chooseFirstStep(rhs, t0, t1 - t0, y0, f0)),
                    4 * epsilon * abs(t0));
  Val h0 = select(isFinite, e.make<math::CopySignOp>(size, t1 - t0), 0);

  enum : uint8_t { Time, Step, Count, Memory, FirstState };
  size_t n = y0.size();
  Vals last = e.whileLoop(
      join({t0, h0, e.integer(e.getI32Type(), 0), control.getInitialMemory()},
           y0, f0),
      [&](ArrayRef<Val> now) {
        return notEqual(now[Time], t1) & (now[Count] < e(op.getMaxSteps())) &
               (abs(now[Step]) > epsilon * abs(now[Time]));
      },
      [&](ArrayRef<Val> now) {
        Val t = now[Time];
        States y(now.slice(FirstState, n));
        States f(now.take_back(n));
        Val isLast = abs(now[Step]) >= abs(t1 - t);
        Val wanted = select(isLast, t1 - t, now[Step]);
        Val next = select(isLast, t1, t + wanted);
        // Stepping by what the clock really advances keeps the two together.
        RungeKuttaStep step(tableau, rhs, t, next - t, /*isFixed=*/false, y, f);
        auto [isAccepted, factor, memory] =
            control.judge(y, step.getEnd(), step.getError(), now[Memory]);
        return join({select(isAccepted, next, t), wanted * factor,
                     now[Count] + 1, memory},
                    selectStates(isAccepted, step.getEnd(), y),
                    selectStates(isAccepted, step.getEndSlope(), f));
      });

  States y(ArrayRef(last).slice(FirstState, n));
  // A span that rounds to nothing in the states' type has not been covered.
  Type f64 = e.getF64Type();
  Val isEmpty = equal(e(op.getT0()).to(f64), e(op.getT1()).to(f64));
  Val hasArrived = equal(last[Time], t1) & (isEmpty | notEqual(t0, t1));
  return {last[Time],
          getStatus(isFinite & areFinite(y), hasArrived, last[Count]),
          last[Count], y};
}

namespace {
struct ExpandSolvePass : ingot::impl::ExpandSolveBase<ExpandSolvePass> {
  void runOnOperation() override {
    getOperation().walk([](SolveOp op) {
      Expansion expansion(op);
      Solution solution = op.isAdaptive() ? expansion.solveWithAdaptiveSteps()
                                          : expansion.solveWithFixedSteps();
      op->replaceAllUsesWith(toValues(join(
          {solution.time, solution.status, solution.steps}, solution.states)));
      op.erase();
    });
  }
};
} // namespace
