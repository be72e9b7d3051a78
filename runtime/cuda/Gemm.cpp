//===- Gemm.cpp - A product in the terms of BLAS --------------------------===//

#include "runtime/cuda/Gemm.h"

#include <utility>

namespace ingot::rt::cuda {

static Product::Matrix transpose(Product::Matrix matrix) {
  std::swap(matrix.rowStride, matrix.columnStride);
  return matrix;
}

static std::optional<Gemm::Matrix> asColumnMajor(const Product::Matrix &matrix,
                                                 int64_t batches, int64_t rows,
                                                 int64_t columns) {
  int64_t leading = columns == 1 ? rows : matrix.columnStride;
  int64_t batchStride = batches == 1 ? 0 : matrix.batchStride;
  if ((rows != 1 && matrix.rowStride != 1) || leading < rows ||
      !std::in_range<int32_t>(leading) || batchStride < 0)
    return std::nullopt;
  return Gemm::Matrix{matrix.data, false, static_cast<int32_t>(leading),
                      batchStride};
}

static std::optional<Gemm::Matrix> asOperand(const Product::Matrix &matrix,
                                             int64_t batches, int64_t height,
                                             int64_t width) {
  if (auto plain = asColumnMajor(matrix, batches, height, width))
    return plain;
  auto transposed = asColumnMajor(transpose(matrix), batches, width, height);
  if (transposed)
    transposed->isTransposed = true;
  return transposed;
}

static std::optional<Gemm> withColumnMajorResult(const Product &p) {
  auto a = asOperand(p.left, p.batches, p.rows, p.terms);
  auto b = asOperand(p.right, p.batches, p.terms, p.columns);
  auto c = asColumnMajor(p.result, p.batches, p.rows, p.columns);
  if (!a || !b || !c || (p.batches > 1 && c->batchStride == 0))
    return std::nullopt;
  return Gemm{p.elementBytes == 8,
              static_cast<int32_t>(p.batches),
              static_cast<int32_t>(p.rows),
              static_cast<int32_t>(p.columns),
              static_cast<int32_t>(p.terms),
              *a,
              *b,
              *c,
              p.isTf32 != 0};
}

std::optional<Gemm> toGemm(const Product &product) {
  if (product.elementBytes != 4 && product.elementBytes != 8)
    return std::nullopt;
  for (int64_t size :
       {product.batches, product.rows, product.columns, product.terms}) {
    if (size < 1 || !std::in_range<int32_t>(size))
      return std::nullopt;
  }
  if (std::optional<Gemm> gemm = withColumnMajorResult(product))
    return gemm;
  // A row-major L R is a column-major R' L'.
  return withColumnMajorResult(
      {product.elementBytes, product.batches, product.columns, product.rows,
       product.terms, transpose(product.right), transpose(product.left),
       transpose(product.result), product.isTf32});
}

} // namespace ingot::rt::cuda
