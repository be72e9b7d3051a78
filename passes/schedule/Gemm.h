//===- Gemm.h - The product of matrices that are in memory ----------------===//

#ifndef INGOT_PASSES_SCHEDULE_GEMM_H
#define INGOT_PASSES_SCHEDULE_GEMM_H

#include "passes/schedule/Variants.h"

namespace ingot {

/// Batches of a matrix, in a flat buffer.
struct Matrix {
  Val getAddress(Val batch, Val row, Val column) const {
    return batch * batchStride + row * rowStride + column * columnStride +
           start;
  }

  Val buffer, start;
  Val batchStride, rowStride, columnStride;
};

/// `result = left @ right`. No size is 0.
struct Gemm {
  /// Emits a call to the device's library if that takes the product, and
  /// otherwise a launch.
  Variant::Steps emit(Emitter &e, Machine machine,
                      const llvm::Twine &symbol) const;

  /// Emits whether the library takes it.
  Val emitIsTaken(Emitter &e) const;

  Val batches, rows, columns, terms;
  Matrix left, right, result;
  /// As in `rt::Product`. It needs `emitIsTaken` to hold.
  bool isTf32 = false;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_GEMM_H
