//===- States.h - Arithmetic on the states of a model ---------------------===//

#ifndef INGOT_PASSES_SOLVE_STATES_H
#define INGOT_PASSES_SOLVE_STATES_H

#include "dialects/support/Emitter.h"

namespace ingot::ode {

/// A scalar or a tensor for each of a model's states. Arithmetic on them goes
/// through this file, so that no method depends on which they are.
using States = Vals;

States scaleBy(Val factor, const States &states);
States subtract(const States &left, const States &right);
/// Multiplies each element by what `getFactor` gives for its place among all.
States scaleElements(const States &states,
                     llvm::function_ref<Val(Val place)> getFactor);
/// `y + h * slope`. It rounds alike wherever it stands, so that what a solve
/// records does not change its path.
States advance(const States &y, Val h, const States &slope);
/// `sum + scale * (weights[0] * stages[0] + ...)`, where either of `sum` and
/// `scale` may be missing. It is empty if it has no term.
States combine(llvm::ArrayRef<States> stages, llvm::ArrayRef<double> weights,
               States sum = {}, Val scale = {});
States selectStates(Val condition, const States &then, const States &otherwise);
Val areFinite(const States &states);

/// Like `array::generate`, but it is computed here and once, whoever reads it.
Val storeArray(Emitter &e, llvm::ArrayRef<Val> sizes, mlir::Type element,
               llvm::function_ref<Val(llvm::ArrayRef<Val> index)> body);

/// The sum of a state's elements, as a scalar, and how many there are.
Val sumElements(Val state);
Val countElements(Val state);

/// Of `f32` or `f64`: the spacing of numbers at 1, and the least normal one.
double getEpsilon(mlir::Type real);
double getTiniest(mlir::Type real);

/// These give the other operand in place of a NaN.
Val lesser(const Term &left, const Term &right);
Val greater(const Term &left, const Term &right);
Val copySign(const Term &size, const Term &sign);

template <typename... Lists> Vals join(Vals first, const Lists &...lists) {
  (llvm::append_range(first, lists), ...);
  return first;
}

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_STATES_H
