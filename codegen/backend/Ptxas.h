//===- Ptxas.h - NVIDIA's assembler, where it is installed ----------------===//

#ifndef INGOT_CODEGEN_BACKEND_PTXAS_H
#define INGOT_CODEGEN_BACKEND_PTXAS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <string>

namespace ingot::codegen {

struct Assembly {
  struct Usage {
    int64_t registers = 0;
    int64_t stackBytes = 0;
    int64_t spilledBytes = 0;
  };

  std::string cubin;
  /// By kernel name.
  llvm::StringMap<Usage> usage;
};

/// Runs `ptxas`, from PATH or a CUDA Toolkit. Fails if it is missing, too old
/// or refuses the PTX.
llvm::Expected<Assembly> assemble(llvm::StringRef ptx,
                                  llvm::StringRef architecture);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_BACKEND_PTXAS_H
