//===- Noise.h - What a model may do with noise ---------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_NOISE_H
#define INGOT_FRONTEND_SEMANTICS_NOISE_H

#include "mlir/IR/Region.h"

namespace ingot::frontend {

/// Reports any op in the `body` of a solve that does more with noise than to
/// scale it and add it. White noise has no square.
mlir::LogicalResult checkLinearInNoise(mlir::Region &body);

/// Reports if what a `region` of an event yields depends on noise, and
/// otherwise erases that.
mlir::LogicalResult removeUnreadNoise(mlir::Region &region);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_NOISE_H
