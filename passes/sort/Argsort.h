//===- Argsort.h - Sorting along an axis ----------------------------------===//

#ifndef INGOT_PASSES_SORT_ARGSORT_H
#define INGOT_PASSES_SORT_ARGSORT_H

#include "dialects/array/ArrayOps.h"

namespace ingot {

/// What the maps of its radix sort are about.
inline constexpr llvm::StringLiteral AboutSorting =
    "the elements of an array, to sort them";

/// Replaces `op` with maps and other array ops.
void expandArgsort(array::ArgsortOp op, bool isForCpu);

} // namespace ingot

#endif // INGOT_PASSES_SORT_ARGSORT_H
