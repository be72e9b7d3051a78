//===- ToLLVM.h - What host and device lowering share ---------------------===//

#ifndef INGOT_CODEGEN_LOWER_TOLLVM_H
#define INGOT_CODEGEN_LOWER_TOLLVM_H

#include "dialects/support/Emitter.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace ingot {

/// Turns structured control flow into branches.
mlir::LogicalResult lowerControlFlow(mlir::Operation *function);

/// Converts `function`, which is replaced, and the upstream ops in it.
mlir::LogicalResult lowerToLLVM(mlir::Operation *function,
                                mlir::LLVMTypeConverter &converter,
                                bool isForGpu);

/// Calls the external function `name`, declaring it beside the caller if need
/// be. A null `result` means that it returns nothing.
Val emitCall(Emitter &e, llvm::StringRef name, mlir::Type result,
             mlir::ValueRange arguments);

/// Loads a value of `type` from `offset` bytes after `pointer`.
Val loadField(Emitter &e, mlir::Value pointer, size_t offset, mlir::Type type);

/// A memref whose element 0 is at `pointer`. Sizes and strides are integers of
/// the index width, and are left undefined if they are not given.
mlir::Value makeMemRef(Emitter &e, const mlir::LLVMTypeConverter &converter,
                       mlir::MemRefType type, mlir::Value pointer,
                       llvm::ArrayRef<Val> sizes = {},
                       llvm::ArrayRef<Val> strides = {});

} // namespace ingot

#endif // INGOT_CODEGEN_LOWER_TOLLVM_H
