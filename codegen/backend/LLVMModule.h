//===- LLVMModule.h - LLVM IR, and what both back ends do with it ---------===//

#ifndef INGOT_CODEGEN_BACKEND_LLVMMODULE_H
#define INGOT_CODEGEN_BACKEND_LLVMMODULE_H

#include "codegen/backend/Machines.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace ingot::codegen {

/// A module with the context that owns it and the machine that it is for.
class LLVMModule {
public:
  /// Translates `lowered`, which holds only LLVM and NVVM ops.
  LLVMModule(mlir::ModuleOp lowered, BorrowedMachine machine);

  llvm::Module &get() { return *module; }
  llvm::CodeGenOptLevel getOptLevel() const { return machine->getOptLevel(); }

  /// `pipeline` is in the syntax of `opt -passes`.
  void optimize(llvm::StringRef pipeline);
  std::string print() const;
  std::string writeBitcode() const;
  /// Runs the back end.
  std::string emit(llvm::CodeGenFileType type);

private:
  BorrowedMachine machine;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
};

/// Registers the X86 and NVPTX back ends, once.
void initializeLLVM();

/// Has LLVM throw where it would end the process.
void makeFatalErrorsThrow();

/// Throws a failure inside LLVM as a bug in Ingot.
void check(llvm::Error error);
template <typename T> T check(llvm::Expected<T> value) {
  check(value.takeError());
  return std::forward<T>(*value);
}

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_BACKEND_LLVMMODULE_H
