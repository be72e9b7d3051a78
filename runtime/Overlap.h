//===- Overlap.h - Whether strided arrays share memory --------------------===//
//
// Both tests are exact, except that they answer "yes" for strides so irregular
// that a bounded search cannot settle the matter. Neither allocates.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_RUNTIME_OVERLAP_H
#define INGOT_RUNTIME_OVERLAP_H

#include "ingot/ingot.h"

namespace ingot::rt {

/// Whether two dense arrays have a byte in common. `x[::2]` and `x[1::2]` do
/// not, although each lies between the other's ends.
bool mayOverlap(const ingot_layout &first, const ingot_layout &second);

/// Whether two indices of a dense array name the same element.
bool mayOverlapItself(const ingot_layout &dense);

} // namespace ingot::rt

#endif // INGOT_RUNTIME_OVERLAP_H
