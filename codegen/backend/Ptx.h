//===- Ptx.h - Device code for NVIDIA GPUs --------------------------------===//

#ifndef INGOT_CODEGEN_BACKEND_PTX_H
#define INGOT_CODEGEN_BACKEND_PTX_H

#include "codegen/backend/LLVMModule.h"

namespace ingot::codegen {

/// The result's assembly is PTX. `features` are the back end's, such as
/// "+ptx81".
LLVMModule translateForGpu(mlir::ModuleOp lowered, llvm::StringRef architecture,
                           llvm::StringRef features = {});
/// Links libdevice too. Throws if the result does not pass `checkFinalModule`.
void optimizeForGpu(LLVMModule &module);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_BACKEND_PTX_H
