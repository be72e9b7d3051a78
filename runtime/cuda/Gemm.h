//===- Gemm.h - A product in the terms of BLAS ----------------------------===//

#ifndef INGOT_RUNTIME_CUDA_GEMM_H
#define INGOT_RUNTIME_CUDA_GEMM_H

#include "runtime/Abi.h"

#include <optional>

namespace ingot::rt::cuda {

/// C = op(A) op(B) for each batch, where C is m x n and the sum has k terms.
struct Gemm {
  /// Stored by columns, which are `leading` elements apart.
  struct Matrix {
    void *data;
    /// Whether op() transposes it. Never so for C.
    bool isTransposed;
    int32_t leading;
    int64_t batchStride;
  };

  bool isDouble;
  int32_t batches, m, n, k;
  Matrix a, b, c;
  bool isTf32;
};

/// Nothing if BLAS cannot express the product, or it has a size of 0.
std::optional<Gemm> toGemm(const Product &product);

} // namespace ingot::rt::cuda

#endif // INGOT_RUNTIME_CUDA_GEMM_H
