//===- TypeMapping.h - Between the C API's types and MLIR's ---------------===//

#ifndef INGOT_CODEGEN_API_TYPEMAPPING_H
#define INGOT_CODEGEN_API_TYPEMAPPING_H

#include "dialects/array/ArrayOps.h"
#include "dialects/host/HostOps.h"
#include "frontend/Signature.h"
#include "runtime/Executable.h"

namespace ingot::codegen {

ingot_dtype toDtype(mlir::Type element);
ingot_format toFormat(std::optional<array::Format> format);
ingot_access toAccess(host::Access access);
rt::Parameter toRuntime(host::ParameterAttr parameter);
/// The parameter's default, or INGOT_VALUE_NONE.
ingot_value getDefault(host::ParameterAttr parameter);

/// What a kernel is specialised on when `value` is its argument.
frontend::ArgumentType getArgumentType(mlir::MLIRContext *context,
                                       const ingot_value &value);

/// Appends bytes that are equal for two values exactly if their argument types
/// are. It is for warm calls, and so uses neither a context nor the heap.
void appendArgumentKey(llvm::SmallVectorImpl<char> &key,
                       const ingot_value &value);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_TYPEMAPPING_H
