//===- Explain.h - What a kernel's call would do --------------------------===//

#ifndef INGOT_CODEGEN_EXPLAIN_H
#define INGOT_CODEGEN_EXPLAIN_H

#include "codegen/Compilation.h"

namespace ingot::codegen {

/// Describes a compilation that is still at `Stage::Ir`, and uses it up.
/// `arguments`, one for each of its parameters, say which variants would run.
std::string explain(Compilation &compilation, bool asJson,
                    std::optional<llvm::ArrayRef<ingot_value>> arguments);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_EXPLAIN_H
