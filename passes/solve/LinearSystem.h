//===- LinearSystem.h - The equations of an implicit step -----------------===//

#ifndef INGOT_PASSES_SOLVE_LINEARSYSTEM_H
#define INGOT_PASSES_SOLVE_LINEARSYSTEM_H

#include "passes/solve/Model.h"

namespace ingot::ode {

/// A square matrix with a row and a column for each number of the states, after
/// an LU factorisation with partial pivoting. If it is singular, solutions are
/// not finite.
class LinearSystem {
public:
  /// With J the derivative of the slope by the states, an algebraic state has
  /// its row of -J. Any other has its row of `shift` I - J, or if `shift` is
  /// null of I.
  static std::unique_ptr<LinearSystem> factor(const Model &model, Val time,
                                              const States &states, Val shift);
  virtual ~LinearSystem() = default;

  virtual States solve(const States &right) const = 0;
};

/// The same for any model, with the matrix in an array (ArraySystem.cpp).
std::unique_ptr<LinearSystem> factorInArray(const Model &model, Val time,
                                            const States &states, Val shift);

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_LINEARSYSTEM_H
