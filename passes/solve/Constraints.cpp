//===- Constraints.cpp - The algebraic equations of a model ---------------===//

#include "passes/solve/Constraints.h"

#include "passes/solve/LinearSystem.h"
#include "passes/solve/StepControl.h"

#include <cmath>
#include <limits>

using namespace mlir;

namespace ingot::ode {

constexpr int MostIterations = 64;
constexpr double LeastDamping = 0x1p-20;
/// The mean square of a correction, in units of the tolerance, after which none
/// is needed.
constexpr double Converged = 1e-6;

// Newton's method. A correction is halved until the one that would follow it is
// smaller (Deuflhard's test), which needs no scale for the equations.
Val meetConstraints(Locals &locals, const Model &model, SolveOp op, Val time,
                    States &states, const States &goal) {
  Emitter &e = model.getEmitter();
  Type real = model.getReal();
  Val fine = e.real(real, std::sqrt(getEpsilon(real)));
  auto getTolerance = [&](size_t place) {
    return op.isAdaptive() ? e(op.getTolerances()[place]).to(real) : fine;
  };
  StepControl control(1, greater(getTolerance(0), 16 * getEpsilon(real)),
                      getTolerance(1));
  auto findMiss = [&](const States &point) {
    States miss = model.getSlope(time, point);
    if (!goal.empty())
      miss = subtract(miss, goal);
    for (auto [place, own] : llvm::enumerate(miss))
      if (!model.isAlgebraic(place))
        own = model.fill(place, e.real(real, 0));
    return miss;
  };

  States point = states;
  auto move = [&](Val damping, const States &correction) {
    States moved = advance(point, damping, correction);
    for (auto [place, own] : llvm::enumerate(moved))
      own = model.isAlgebraic(place) ? own : point[place];
    return moved;
  };
  Val size = e.real(e.getF32Type(), std::numeric_limits<double>::infinity());
  Val count = e.integer(e.getI32Type(), 0);
  Val goesOn = e.boolean(true);
  Locals::Scope scope(locals, {&point, &size, &count, &goesOn});
  locals.whileLoop(
      [&] { return goesOn; },
      [&] {
        std::unique_ptr<LinearSystem> system =
            LinearSystem::factor(model, time, point, {});
        States correction = system->solve(findMiss(point));
        Val before =
            std::exchange(size, control.meanSquare(correction, point, point));
        Val damping = e.real(real, 1);
        Val isTooFar = size > 1;
        Locals::Scope inner(locals, {&damping, &isTooFar});
        locals.whileLoop(
            [&] { return isTooFar; },
            [&] {
              States next = system->solve(findMiss(move(damping, correction)));
              isTooFar = !(control.meanSquare(next, point, point) <= size) &
                         (damping > LeastDamping);
              damping = select(isTooFar, 0.5 * damping, damping);
            });
        point = move(damping, correction);
        count = count + 1;
        // Within the tolerance, what no longer shrinks is rounding.
        goesOn = (size > Converged) & ((size > 1) | (4 * size < before)) &
                 (count < MostIterations);
      });
  Val isMet = size <= 1;
  locals.ifThen(isMet, [&] { states = point; });
  return isMet;
}

States findRates(const Model &model, Val time, const States &states,
                 const States &slope) {
  if (!model.hasAlgebraic())
    return slope;
  States right = model.differentiateByTime(time, states);
  for (auto [place, own] : llvm::enumerate(right))
    if (!model.isAlgebraic(place))
      own = slope[place];
    else if (own.isNull())
      own = model.fill(place, model.getEmitter().real(model.getReal(), 0));
  return LinearSystem::factor(model, time, states, {})->solve(right);
}

} // namespace ingot::ode
