//===- RungeKutta.cpp - One step of an explicit method --------------------===//

#include "passes/solve/Step.h"

using namespace mlir;

namespace ingot::ode {

/// Those that the end of a step needs.
static size_t countStages(const Tableau &tableau) {
  return tableau.c.size() - (tableau.isFirstSameAsLast() ? 1 : 0);
}

namespace {
class RungeKuttaStep final : public Step {
public:
  RungeKuttaStep(const Model &model, const Outset &from);

  States getError() const override {
    return scaleBy(span.size, combine(stages, getTableau(model.getMethod()).e));
  }
  Interpolant interpolate() const override;
  /// It is of third order.
  States sketch(double fraction) const override;

private:
  States emitStage(double fraction, const States &point) const {
    return model.keep(
        model.getSlope(span.getStageTime(fraction), model.keep(point)));
  }

  /// The last is the slope at the end.
  SmallVector<States> stages;
};
} // namespace

RungeKuttaStep::RungeKuttaStep(const Model &model, const Outset &from)
    : Step(model, from), stages({from.slope}) {
  const Tableau &tableau = getTableau(model.getMethod());
  // The products of a fixed size with the coefficients leave the loop, which
  // saves a multiplication for each state and stage.
  for (size_t i = 1; i < countStages(tableau); ++i)
    stages.push_back(emitStage(
        tableau.c[i],
        from.isFixed
            ? combine(stages, tableau.a[i], start, span.size)
            : advance(start, span.size, combine(stages, tableau.a[i]))));
  // The increment is summed before it meets `start` even in a fixed step:
  // rounding at that scale once for each stage would build up over the steps.
  end = model.keep(advance(start, span.size, combine(stages, tableau.b)));
  endSlope = emitStage(1, end);
  stages.push_back(endSlope);
}

Interpolant RungeKuttaStep::interpolate() const {
  const DenseOutput *dense = getDenseOutput(model.getMethod());
  if (!dense)
    return {span, start, stages.front(), end, stages.back()};
  SmallVector<States> all = stages;
  for (auto [fraction, weights] : llvm::zip_equal(dense->c, dense->a))
    all.push_back(
        emitStage(fraction, advance(start, span.size, combine(all, weights))));
  return {span, start, end,
          llvm::map_to_vector(dense->weights, [&](ArrayRef<double> weights) {
            return scaleBy(span.size, combine(all, weights));
          })};
}

States RungeKuttaStep::sketch(double fraction) const {
  double rest = 1 - fraction;
  States level = combine({subtract(end, start)},
                         {fraction * fraction * (3 - 2 * fraction)}, start);
  return combine({stages.front(), stages.back()},
                 {fraction * rest * rest, -fraction * fraction * rest}, level,
                 span.size);
}

std::unique_ptr<Step> emitRungeKuttaStep(const Model &model,
                                         const Outset &from) {
  return std::make_unique<RungeKuttaStep>(model, from);
}

// Early on the slopes are stored. Once fewer sums are left to finish than there
// are slopes, those sums are stored instead.
States takeLeanStep(const Model &model, const Span &span, const States &start) {
  const Tableau &tableau = getTableau(model.getMethod());
  size_t count = countStages(tableau);
  SmallVector<States> sums(count + 1);
  SmallVector<States> slopes;
  size_t folded = 0;
  auto finish = [&](size_t row) {
    return row == count
               ? combine(slopes, ArrayRef(tableau.b).drop_front(folded),
                         sums[row])
               : combine(slopes, ArrayRef(tableau.a[row]).drop_front(folded),
                         folded == 0 ? start : sums[row], span.size);
  };
  States point = start;
  for (size_t i = 0; i < count; ++i) {
    slopes.push_back(model.getSlope(
        i == 0 ? span.firstTime : span.getStageTime(tableau.c[i]), point));
    bool folds = count - i - 1 < i + 1;
    if (!folds)
      slopes.back() = model.keep(slopes.back());
    point = finish(i + 1);
    point =
        model.keep(i + 1 == count ? advance(start, span.size, point) : point);
    if (!folds)
      continue;
    for (size_t row = i + 2; row <= count; ++row)
      sums[row] = model.keep(finish(row));
    slopes.clear();
    folded = i + 1;
  }
  return point;
}

} // namespace ingot::ode
