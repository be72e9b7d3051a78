//===- Cublas.h - cuBLAS, loaded when a product first needs it ------------===//

#ifndef INGOT_RUNTIME_CUDA_CUBLAS_H
#define INGOT_RUNTIME_CUDA_CUBLAS_H

#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Gemm.h"
#include "runtime/cuda/Gpus.h"

namespace ingot::rt::cuda {

/// What NVIDIA recommends for sm_90. With less, cuBLAS has fewer algorithms.
inline constexpr int64_t CublasWorkspaceBytes = int64_t{32} << 20;

/// Whether cuBLAS is there and takes `product`. Throws if INGOT_CUBLAS names a
/// library that does not load.
bool canMultiply(const Product &product);

/// cuBLAS's state in a context other than a primary one.
struct CublasSession {
  /// The context is current.
  void close() noexcept;

  struct OpaqueHandle *handle = nullptr;
};

/// Enqueues a product that `canMultiply` accepted. The context of `session` is
/// current, or without one `gpu`'s primary context. `workspace` has
/// `CublasWorkspaceBytes`. Thread-safe.
void multiply(const Product &product, const Gpu &gpu, StreamHandle stream,
              void *workspace, CublasSession *session);

} // namespace ingot::rt::cuda

#endif // INGOT_RUNTIME_CUDA_CUBLAS_H
