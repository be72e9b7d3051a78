//===- Threads.h - A GPU's threads, blocks and shared memory --------------===//

#ifndef INGOT_PASSES_SUPPORT_THREADS_H
#define INGOT_PASSES_SUPPORT_THREADS_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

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

/// The plain points that repay waking a CPU's thread.
inline constexpr int64_t CpuBlockPoints = 8192;

inline Val getThread(Emitter &e) {
  return e.make<mlir::gpu::ThreadIdOp>(mlir::gpu::Dimension::x);
}
inline Val getBlock(Emitter &e) {
  return e.make<mlir::gpu::BlockIdOp>(mlir::gpu::Dimension::x);
}

/// Shared memory for the device function that this code will be in. Its list of
/// that comes after its parameters, so an `alloca` stands in until they are
/// known.
Val allocateShared(Emitter &e, int64_t size, mlir::Type element);

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_THREADS_H
