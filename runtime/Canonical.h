//===- Canonical.h - Checking a sparse array's indices --------------------===//

#ifndef INGOT_RUNTIME_CANONICAL_H
#define INGOT_RUNTIME_CANONICAL_H

#include "runtime/Device.h"

namespace ingot::rt {

/// Throws INGOT_ERROR_DATA, with the position of the first fault, unless the
/// indices are in range, sorted and unique. Kernels rely on that to stay in
/// bounds and to write without atomics. The indices are in host memory.
void checkCanonical(Device &device, const ingot_layout &sparse);

} // namespace ingot::rt

#endif // INGOT_RUNTIME_CANONICAL_H
