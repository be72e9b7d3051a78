//===- Derivatives.h - Code for each `array.derivative` ---------*- C++ -*-===//

#ifndef INGOT_DIALECTS_TANGENT_DERIVATIVES_H
#define INGOT_DIALECTS_TANGENT_DERIVATIVES_H

#include "mlir/IR/Operation.h"

namespace ingot::tangent {

/// Replaces each `array.derivative` in `root` with code that computes it, and
/// then drops the `array.variable` ops. Reports why if it fails.
mlir::LogicalResult expandDerivatives(mlir::Operation *root);

} // namespace ingot::tangent

#endif // INGOT_DIALECTS_TANGENT_DERIVATIVES_H
