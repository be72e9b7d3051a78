//===- Imports.h - Reading the files and libraries that a source names ----===//

#ifndef INGOT_FRONTEND_IMPORTS_H
#define INGOT_FRONTEND_IMPORTS_H

#include "frontend/Source.h"
#include "frontend/syntax/Ast.h"

namespace ingot::frontend {

using ModuleCheck =
    llvm::function_ref<mlir::LogicalResult(const ast::Module &)>;

/// Parses `source` and all that it imports, which it then holds. Runs `check`
/// on each file once its own imports are loaded.
mlir::FailureOr<ast::Module> loadModule(mlir::MLIRContext *context,
                                        Source &source, ModuleCheck check);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_IMPORTS_H
