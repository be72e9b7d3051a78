//===- Trajectory.h - The time loop of a solve ----------------------------===//

#ifndef INGOT_PASSES_SOLVE_TRAJECTORY_H
#define INGOT_PASSES_SOLVE_TRAJECTORY_H

#include "dialects/ode/OdeOps.h"
#include "passes/solve/Plan.h"
#include "passes/support/Locals.h"

namespace ingot::ode {

class Monitor;
class Recorder;

/// Who hears of a trajectory as it runs. Each may be null.
struct Audience {
  Recorder *saves = nullptr;
  Recorder *log = nullptr;
  Monitor *monitor = nullptr;
};

/// Emits the loop of `op`, which is left in place, and has the users of its
/// results, but for the recorded arrays, use the loop's.
mlir::LogicalResult emitTrajectory(Locals &locals, SolveOp op, const Plan &plan,
                                   const Audience &audience);

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_TRAJECTORY_H
