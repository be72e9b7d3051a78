//===- Outline.h - Making a device function, and its launch ---------------===//

#ifndef INGOT_PASSES_SCHEDULE_OUTLINE_H
#define INGOT_PASSES_SCHEDULE_OUTLINE_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

/// Attributes of a variant's `gpu.module`. Compiling reads the first three;
/// the rest are for `ingot explain`.
inline constexpr llvm::StringLiteral IndexBitsAttr = "ingot.index_bits";
inline constexpr llvm::StringLiteral ElasticAttr = "ingot.elastic";
inline constexpr llvm::StringLiteral CooperativeAttr = "ingot.cooperative";
inline constexpr llvm::StringLiteral LaunchAttr = "ingot.launch";
inline constexpr llvm::StringLiteral VariantAttr = "ingot.variant";
inline constexpr llvm::StringLiteral GuardAttr = "ingot.guard";
inline constexpr llvm::StringLiteral LanesAttr = "ingot.lanes";

/// The widest load and store of a GPU thread, and the alignment of shared
/// memory.
inline constexpr int64_t GpuVectorBytes = 16;
inline constexpr int WarpSize = 32;
/// A block that has more gets it from its launch, and leaves room for few
/// others.
inline constexpr int64_t MostStaticSharedBytes = 48 << 10;
/// The threads of a block whose points have loops. Those need more registers
/// and end at different times, and both favour small blocks.
inline constexpr int32_t LoopingBlockSize = 128;

inline Val getThread(Emitter &e) {
  return e.make<mlir::gpu::ThreadIdOp>(mlir::gpu::Dimension::x);
}
inline Val getBlock(Emitter &e) {
  return e.make<mlir::gpu::BlockIdOp>(mlir::gpu::Dimension::x);
}

/// Shared memory for the device function that `emitLaunch` is emitting.
Val allocateShared(Emitter &e, int64_t size, mlir::Type element);

/// Emits a launch of `gridSize` blocks at `e`, of a new device function whose
/// code `body` emits. That code may use host values: they become parameters.
mlir::gpu::GPUModuleOp emitLaunch(Emitter &e, llvm::StringRef name,
                                  Val gridSize, int32_t blockSize,
                                  llvm::function_ref<void()> body);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_OUTLINE_H
