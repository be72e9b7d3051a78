//===- OdeOps.h - Initial value problems ----------------------------------===//

#ifndef INGOT_DIALECTS_ODE_ODEOPS_H
#define INGOT_DIALECTS_ODE_ODEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/ode/OdeEnums.h.inc"
#include "dialects/ode/OdeOpsDialect.h.inc"

#define GET_OP_CLASSES
#include "dialects/ode/OdeOps.h.inc"

namespace ingot::ode {

/// How a trajectory ended. Programs see these numbers.
enum class Status : int8_t {
  Reached = 0,
  Stopped = 1,
  OutOfSteps = 2,
  StepTooSmall = 3,
  NotFinite = 4,
  Inconsistent = 5
};

} // namespace ingot::ode

#endif // INGOT_DIALECTS_ODE_ODEOPS_H
