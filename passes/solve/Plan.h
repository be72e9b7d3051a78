//===- Plan.h - What runs a trajectory ------------------------------------===//

#ifndef INGOT_PASSES_SOLVE_PLAN_H
#define INGOT_PASSES_SOLVE_PLAN_H

#include "dialects/fuse/FuseOps.h"
#include "dialects/ode/OdeOps.h"
#include "passes/Passes.h"

namespace ingot::ode {

/// The most states that a thread takes one by one. With more, a method's stages
/// are far from fitting in registers.
inline constexpr int64_t MostListedStates = 64;
/// The most for which a factorisation is straight-line code, which grows as
/// their cube. A dense one of that size already spills 4 KB.
inline constexpr int64_t MostStiffScalars = 10;
/// The most of any stiff solve. Its matrix is dense, and one block factors it.
inline constexpr int64_t MostStiffStates = 512;

struct Plan {
  /// Empty if one thread does a trajectory.
  std::optional<fuse::Crowd> crowd;
  /// For `Model`.
  int64_t mostSplit;
  /// Whether its map is to have `fuse::TolerantAttr`.
  bool isTolerant;
};

/// Chooses, and notes the reason on the kernel. Reports why if nothing can run
/// `op`. `ensemble` is null if `op` has none of its own.
mlir::FailureOr<Plan> choosePlan(SolveOp op, EnsembleOp ensemble,
                                 DeviceKind device);

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_PLAN_H
