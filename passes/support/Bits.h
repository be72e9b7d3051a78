//===- Bits.h - Counting the bits of an integer ---------------------------===//

#ifndef INGOT_PASSES_SUPPORT_BITS_H
#define INGOT_PASSES_SUPPORT_BITS_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace ingot {

inline Val countOnes(Val word) {
  return word.getEmitter().make<mlir::math::CtPopOp>(word);
}

/// The bits that the indices below `limit` need, as an `index`.
inline Val countIndexBits(Val limit) {
  Emitter &e = limit.getEmitter();
  Val highest = (maximum(limit, 1) - 1).to(e.getI64Type());
  return (64 - e.make<mlir::math::CountLeadingZerosOp>(highest))
      .to(e.getIndexType());
}

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_BITS_H
