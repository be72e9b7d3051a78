//===- Ptx.h - Device code for NVIDIA GPUs --------------------------------===//

#ifndef INGOT_CODEGEN_BACKEND_PTX_H
#define INGOT_CODEGEN_BACKEND_PTX_H

#include "codegen/backend/LLVMModule.h"

namespace ingot::codegen {

/// Translates lowered variants, links libdevice and optimises. Throws if the
/// result needs any symbol from elsewhere. Its assembly is PTX.
LLVMModule buildGpuModule(mlir::ModuleOp lowered, llvm::StringRef architecture);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_BACKEND_PTX_H
