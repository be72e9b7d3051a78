//===- Tableaus.h - The coefficients of each method -----------------------===//

#ifndef INGOT_DIALECTS_ODE_TABLEAUS_H
#define INGOT_DIALECTS_ODE_TABLEAUS_H

#include "dialects/ode/OdeOps.h"

#include <vector>

namespace ingot::ode {

/// An explicit Runge-Kutta method. For a step of h from (t, y):
///
///   k[i]  = f(t + c[i] h, y + h sum(a[i][j] k[j] for j < i))
///   next  = y + h sum(b[i] k[i])
///   error = h sum(e[i] k[i])
struct Tableau {
  int order;
  std::vector<double> c;
  std::vector<std::vector<double>> a;
  std::vector<double> b;
  /// Empty if the method has no embedded one.
  std::vector<double> e;

  /// Whether the last stage is f at the end of the step.
  bool isFirstSameAsLast() const {
    return c.back() == 1 && b.back() == 0 &&
           llvm::ArrayRef(b).drop_back() == llvm::ArrayRef(a.back());
  }
};

/// The states within a step. The stages k go on, after the tableau's, with f at
/// the end of the step unless that is already the last, and then with more:
///
///   k[s + i] = f(t + c[i] h, y + h sum(a[i][j] k[j] for j < s + i))
///   r[m]     = h sum(weights[m][j] k[j])
///
/// At a fraction x of the step, with z = 1 - x, they are then
///
///   y + x (next - y + z (r[0] + x (r[1] + z (r[2] + ...))))
///
/// In powers of x alone, Verner's coefficients would reach 10^4 and cancel.
struct DenseOutput {
  std::vector<double> c;
  std::vector<std::vector<double>> a;
  std::vector<std::vector<double>> weights;
};

/// A Rosenbrock method. With J and T the derivatives of f by y and by t at the
/// start, and M zero for an algebraic state and one for any other:
///
///   (M / (gamma h) - J) k[i] = f(t + c[i] h, y + sum(a[i][j] k[j]))
///                              + M sum(coupling[i][j] k[j]) / h + d[i] h T
///
/// The increment, the error and the r[m] of `DenseOutput` are the sums of the
/// k[i] with the weights `b`, `e` and `dense[m]`.
struct RosenbrockTableau {
  /// The power of h in the error estimate.
  int errorOrder;
  double gamma;
  std::vector<double> c, d;
  std::vector<std::vector<double>> a, coupling;
  std::vector<double> b, e;
  std::vector<std::vector<double>> dense;
};

/// Whether it has a `Tableau`.
inline bool isExplicit(Method method) { return method < Method::Rosenbrock23; }
inline bool isStiff(Method method) {
  return method >= Method::Rosenbrock23 && method <= Method::Rodas5P;
}
/// `rosenbrock23` falls to first order on them.
inline bool solvesAlgebraic(Method method) {
  return method == Method::Rodas4 || method == Method::Rodas5P;
}
bool canAdapt(Method method);
/// The power of the step size in the error estimate of a method that adapts.
int getErrorOrder(Method method);

/// For a stiff method.
const RosenbrockTableau &getRosenbrockTableau(Method method);
/// For an explicit one.
const Tableau &getTableau(Method method);
/// Null if the method has none of its own.
const DenseOutput *getDenseOutput(Method method);

} // namespace ingot::ode

#endif // INGOT_DIALECTS_ODE_TABLEAUS_H
