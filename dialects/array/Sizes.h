//===- Sizes.h - The shapes of arrays that have no storage yet --*- C++ -*-===//

#ifndef INGOT_DIALECTS_ARRAY_SIZES_H
#define INGOT_DIALECTS_ARRAY_SIZES_H

#include "dialects/array/ArrayOps.h"

namespace ingot::array {

/// The sizes of an array, or none for a scalar. Where the ops that compute it
/// state them, those values serve, so that asking keeps none of the ops alive.
llvm::SmallVector<mlir::Value> getSizes(Val value);

/// A scalar or an array like `model`, all of whose elements are `element`.
Val fillLike(Val model, Val element);
inline Val zerosLike(Val model) {
  return fillLike(model, model.getEmitter().real(model.getElementType(), 0));
}

/// `value`, whose type may know more or less of its shape, as a `type`.
Val castTo(Val value, mlir::Type type);

/// The window that takes `rank` axes as they are.
Window getWholeWindow(Emitter &e, int64_t rank);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_SIZES_H
