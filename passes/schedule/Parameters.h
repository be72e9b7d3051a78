//===- Parameters.h - What the host passes to a device function -----------===//

#ifndef INGOT_PASSES_SCHEDULE_PARAMETERS_H
#define INGOT_PASSES_SCHEDULE_PARAMETERS_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

/// Turns the host values that `function` uses into its parameters, or copies
/// them in if they are constants. Returns the arguments to launch it with, some
/// of which it computes at `host`.
llvm::SmallVector<mlir::Value> closeOver(mlir::gpu::GPUFuncOp function,
                                         Emitter &host);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_PARAMETERS_H
