//===- Outline.h - Making a device function, and its launch ---------------===//

#ifndef INGOT_PASSES_SCHEDULE_OUTLINE_H
#define INGOT_PASSES_SCHEDULE_OUTLINE_H

#include "passes/support/Threads.h"

namespace ingot {

/// Emits a launch of `gridSize` blocks at `e`, of a new device function whose
/// code `body` emits. That code may use host values: they become parameters.
mlir::gpu::GPUModuleOp emitLaunch(Emitter &e, llvm::StringRef name,
                                  Val gridSize, int32_t blockSize,
                                  llvm::function_ref<void()> body);

/// Has the back end leave registers for `count` blocks on a multiprocessor.
void requireBlocks(mlir::gpu::GPUModuleOp module, int32_t count);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_OUTLINE_H
