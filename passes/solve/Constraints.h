//===- Constraints.h - The algebraic equations of a model -----------------===//

#ifndef INGOT_PASSES_SOLVE_CONSTRAINTS_H
#define INGOT_PASSES_SOLVE_CONSTRAINTS_H

#include "passes/solve/Model.h"

namespace ingot::ode {

/// Moves the algebraic among `states`, which is a local, until the right sides
/// of their equations are those in `goal`, or if that is empty zero. Returns
/// whether it has; if not, nothing has moved.
Val meetConstraints(Locals &locals, const Model &model, SolveOp op, Val time,
                    States &states, const States &goal = {});

/// How fast all states change, given `slope`: algebraic ones as fast as their
/// equations demand.
States findRates(const Model &model, Val time, const States &states,
                 const States &slope);

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_CONSTRAINTS_H
