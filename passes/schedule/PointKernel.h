//===- PointKernel.h - A device function whose points are independent -----===//

#ifndef INGOT_PASSES_SCHEDULE_POINTKERNEL_H
#define INGOT_PASSES_SCHEDULE_POINTKERNEL_H

#include "passes/schedule/Variants.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

/// Emits the launch of one variant of `map` at `e`, and its device function.
mlir::gpu::GPUModuleOp emitPointKernel(Emitter &e, llvm::StringRef name,
                                       const FlatMap &map,
                                       const Variant &variant, Machine machine);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_POINTKERNEL_H
