//===- Mixing.h - Derivatives that would be sums of several ---------------===//

#ifndef INGOT_DIALECTS_TANGENT_MIXING_H
#define INGOT_DIALECTS_TANGENT_MIXING_H

#include "dialects/array/ArrayOps.h"

namespace ingot::tangent {

/// One of `ops` that combines what several elements of `variable` give, or if
/// `isByRows` several of its rows. It follows plain indices alone, so it may
/// miss some, and return null. Each op comes after those that it uses.
mlir::Operation *findMixing(llvm::ArrayRef<mlir::Operation *> ops,
                            array::VariableOp variable, bool isByRows);

} // namespace ingot::tangent

#endif // INGOT_DIALECTS_TANGENT_MIXING_H
