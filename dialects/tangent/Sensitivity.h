//===- Sensitivity.h - Tangents through a solve -----------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_TANGENT_SENSITIVITY_H
#define INGOT_DIALECTS_TANGENT_SENSITIVITY_H

#include "dialects/ode/OdeOps.h"
#include "dialects/tangent/Differentiator.h"

namespace ingot::tangent {

/// Emits a solve of the states of `op` and of their tangents, and tells `outer`
/// what stands for each result.
void emitSensitivities(Differentiator &outer, ode::SolveOp op);

} // namespace ingot::tangent

#endif // INGOT_DIALECTS_TANGENT_SENSITIVITY_H
