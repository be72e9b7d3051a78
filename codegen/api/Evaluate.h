//===- Evaluate.h - The value of a lone expression ------------------------===//

#ifndef INGOT_CODEGEN_API_EVALUATE_H
#define INGOT_CODEGEN_API_EVALUATE_H

#include "ingot/ingot.h"

#include <string>

namespace ingot::codegen {

/// The caller owns the result, and passes it to `releaseValue`. Throws.
ingot_value evaluate(const std::string &expression, const std::string &label,
                     ingot_device *device);
void releaseValue(ingot_value &value);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_EVALUATE_H
