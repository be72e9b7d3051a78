//===- Reductions.h - What the reductions compute -------------------------===//
//
// A reduction's state is the best or the total so far, and for `argmin` and
// `argmax` also the position of that best.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_ARRAY_REDUCTIONS_H
#define INGOT_DIALECTS_ARRAY_REDUCTIONS_H

#include "dialects/array/ArrayOps.h"

namespace ingot::array {

/// The state of no elements.
Vals getIdentities(Emitter &e, Reduction kind, mlir::Type element);

/// The state of two sets of elements together, the same in either order.
Vals combine(Reduction kind, llvm::ArrayRef<Val> a, llvm::ArrayRef<Val> b);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_REDUCTIONS_H
