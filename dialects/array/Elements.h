//===- Elements.h - Small arrays as lists of scalars ----------------------===//

#ifndef INGOT_DIALECTS_ARRAY_ELEMENTS_H
#define INGOT_DIALECTS_ARRAY_ELEMENTS_H

#include "dialects/support/Emitter.h"

namespace ingot::array {

/// The one of `elements` at `position`, where the first is at `first`.
Val pick(llvm::ArrayRef<Val> elements, Val position, int64_t first = 0);

/// The row-major position of `index` in an array of `sizes`.
Val linearize(Emitter &e, llvm::ArrayRef<Val> index, llvm::ArrayRef<Val> sizes);

/// Its inverse, in the type of `position`. No size may be 0.
Vals delinearize(Val position, llvm::ArrayRef<Val> sizes);

/// An array of `sizes` whose elements, in row-major order, are `elements`. It
/// takes no memory if fusion can inline its reads.
Val joinElements(llvm::ArrayRef<Val> elements, llvm::ArrayRef<int64_t> sizes);

/// Each index of an array of `sizes`, in row-major order.
llvm::SmallVector<Vals> listIndices(Emitter &e, llvm::ArrayRef<int64_t> sizes);

/// The inverse of `joinElements`.
Vals splitElements(Val array, llvm::ArrayRef<int64_t> sizes);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_ELEMENTS_H
