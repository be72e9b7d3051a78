//===- RungeKutta.h - One step of an explicit method ----------------------===//

#ifndef INGOT_PASSES_SOLVE_RUNGEKUTTA_H
#define INGOT_PASSES_SOLVE_RUNGEKUTTA_H

#include "dialects/ode/Tableaus.h"
#include "dialects/support/Emitter.h"

namespace ingot::ode {

/// A value for each of a model's states. Arithmetic on them goes through
/// `array::apply`, so none of it depends on their being scalars.
using States = Vals;

/// The model's derivatives at a time and states.
using RightHandSide = llvm::function_ref<States(Val time, const States &)>;

/// `y + h * slope`.
States advance(const States &y, Val h, const States &slope);

/// The sum of a state's elements, as a scalar, and how many there are.
Val sumElements(Val state);
Val countElements(Val state);

/// Emits the stages of a step of size `h` from (`t`, `y`), where the derivative
/// is `slope`. A stage that nothing asks for is dead code.
class RungeKuttaStep {
public:
  /// `isFixed` says that `h` is the same in every step. The products of `h` and
  /// the coefficients then leave the loop, which saves a multiplication for
  /// each state and stage.
  RungeKuttaStep(const Tableau &tableau, RightHandSide rhs, Val t, Val h,
                 bool isFixed, const States &y, const States &slope);

  const States &getEnd() const { return end; }
  const States &getEndSlope() const { return endSlope; }
  /// The embedded estimate of the error in `getEnd`.
  States getError() const;

private:
  /// `start + sum(scale * weights[i] * stages[i])`, where either of `start` and
  /// `scale` may be missing.
  States combine(States start, llvm::ArrayRef<double> weights,
                 Val scale = {}) const;

  const Tableau &tableau;
  Val h;
  llvm::SmallVector<States> stages;
  States end, endSlope;
};

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_RUNGEKUTTA_H
