//===- Object.h - Kernels that are compiled ahead of time -----------------===//

#ifndef INGOT_CODEGEN_OBJECT_OBJECT_H
#define INGOT_CODEGEN_OBJECT_OBJECT_H

#include "codegen/Compilation.h"

namespace ingot::codegen {

/// Throws unless C can have names that start with `symbol`.
void checkSymbol(llvm::StringRef symbol);

/// It defines `<symbol>_object`, an `ingot_object` with the code of each of
/// `compilations`, which are of one kernel. The session's mutex must be held.
std::string
writeObjectFile(Session &session, llvm::StringRef symbol,
                llvm::ArrayRef<std::unique_ptr<Compilation>> compilations);

std::string writeHeader(llvm::StringRef symbol, const Compilation &compilation);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_OBJECT_OBJECT_H
