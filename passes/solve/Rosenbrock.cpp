//===- Rosenbrock.cpp - One step of a stiff method ------------------------===//

#include "passes/solve/LinearSystem.h"
#include "passes/solve/Step.h"

using namespace mlir;

namespace ingot::ode {

namespace {
class RosenbrockStep final : public Step {
public:
  RosenbrockStep(const Model &model, const Outset &from);

  States getError() const override;
  Interpolant interpolate() const override;

private:
  const RosenbrockTableau &tableau;
  SmallVector<States> stages;
};
} // namespace

RosenbrockStep::RosenbrockStep(const Model &model, const Outset &from)
    : Step(model, from), tableau(getRosenbrockTableau(model.getMethod())) {
  Val h = span.size;
  Val perStep = 1 / h;
  std::unique_ptr<LinearSystem> system = LinearSystem::factor(
      model, span.firstTime, start, perStep * (1 / tableau.gamma));
  States drift = model.differentiateByTime(span.firstTime, start);

  for (size_t i = 0; i < tableau.c.size(); ++i) {
    States right =
        i == 0
            ? from.slope
            : model.getSlope(span.getStageTime(tableau.c[i]),
                             model.keep(combine(stages, tableau.a[i], start)));
    States coupled = combine(stages, tableau.coupling[i]);
    for (auto [place, term] : llvm::enumerate(right)) {
      if (!coupled.empty() && !model.isAlgebraic(place))
        term = advance({term}, perStep, {coupled[place]})[0];
      if (tableau.d[i] != 0 && !drift[place].isNull())
        term = advance({term}, tableau.d[i] * h, {drift[place]})[0];
    }
    stages.push_back(system->solve(right));
  }
  end = model.keep(combine(stages, tableau.b, start));
  endSlope = model.keep(model.getSlope(span.lastTime, end));
}

States RosenbrockStep::getError() const {
  // No stage is at the very end. The zero makes a NaN there reject the step.
  return advance(combine(stages, tableau.e),
                 model.getEmitter().real(model.getReal(), 0), endSlope);
}

Interpolant RosenbrockStep::interpolate() const {
  return {span, start, end,
          llvm::map_to_vector(tableau.dense, [&](ArrayRef<double> weights) {
            return combine(stages, weights);
          })};
}

std::unique_ptr<Step> emitRosenbrockStep(const Model &model,
                                         const Outset &from) {
  return std::make_unique<RosenbrockStep>(model, from);
}

} // namespace ingot::ode
