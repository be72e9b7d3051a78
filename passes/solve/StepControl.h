//===- StepControl.h - Choosing the size of an adaptive step --------------===//
//
// The error norm and the PI controller are those of OrdinaryDiffEq.jl, so that
// tolerances mean the same in both. A step size needs few digits, so all of
// this is in `f32` with the hardware's approximate functions. Errors are scaled
// before they are narrowed, which keeps tiny and huge `f64` states in range.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SOLVE_STEPCONTROL_H
#define INGOT_PASSES_SOLVE_STEPCONTROL_H

#include "passes/solve/Model.h"

namespace ingot::ode {

class StepControl {
public:
  /// The tolerances have the type of the states' elements.
  /// `isBold` aims nearer the tolerance, and so takes fewer steps but rejects
  /// more. That suits a large system, whose rejections keep no neighbour
  /// waiting.
  StepControl(int order, Val rtol, Val atol, bool isBold = false);

  /// The size of the first step from (`t`, `y`), with the sign of `span`, by
  /// the rule of Hairer, Norsett and Wanner, Solving ODEs I, section II.4.
  Val chooseFirstStep(const Model &model, Val t, Val span, const States &y,
                      const States &slope) const;

  /// What the controller remembers before the first step.
  Val getInitialMemory() const;

  struct Verdict {
    Val isAccepted;
    /// What to multiply the step size by.
    Val factor;
    Val memory;
  };
  Verdict judge(const States &start, const States &end, const States &error,
                Val memory) const;

  /// The mean square of `values`, each in units of its tolerance at the larger
  /// of `start` and `end`.
  Val meanSquare(const States &values, const States &start,
                 const States &end) const;

private:
  double order;
  /// The powers, times the order, of this step's error and of the last one's.
  std::pair<double, double> gains;
  double safety;
  Val rtol, atol;
};

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_STEPCONTROL_H
