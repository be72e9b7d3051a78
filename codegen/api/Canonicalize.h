//===- Canonicalize.h - Sorting the entries of a caller's matrix ----------===//

#ifndef INGOT_CODEGEN_API_CANONICALIZE_H
#define INGOT_CODEGEN_API_CANONICALIZE_H

#include "ingot/ingot.h"

namespace ingot::codegen {

/// See `ingot_array_canonicalize`.
ingot_array *canonicalize(ingot_device *device, const ingot_layout &sparse);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_CANONICALIZE_H
