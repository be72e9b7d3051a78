//===- StoredModule.h - Reading what --emit ir wrote ----------------------===//

#ifndef INGOT_CODEGEN_API_STOREDMODULE_H
#define INGOT_CODEGEN_API_STOREDMODULE_H

#include "frontend/Source.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot::codegen {

/// A verified module that holds only kernels at `Stage::Ir`, or null after an
/// error has been reported.
mlir::OwningOpRef<mlir::ModuleOp>
readStoredModule(mlir::MLIRContext *context, const frontend::Source &source);

/// Gives the sparse inputs of a stored kernel the index types of `arguments`,
/// which has a type or null for each parameter, where nothing depends on those.
void adoptIndexTypes(mlir::func::FuncOp kernel,
                     llvm::ArrayRef<mlir::Type> arguments);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_STOREDMODULE_H
