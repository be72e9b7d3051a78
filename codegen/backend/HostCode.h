//===- HostCode.h - Code that runs in this process ------------------------===//

#ifndef INGOT_CODEGEN_BACKEND_HOSTCODE_H
#define INGOT_CODEGEN_BACKEND_HOSTCODE_H

#include "codegen/backend/LLVMModule.h"

#include <mutex>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace ingot::codegen {

enum class HostRole : uint8_t {
  /// A kernel's host function. It runs for nanoseconds, so it is compiled fast.
  Launcher,
  /// A variant for `cpu`.
  Compute,
  /// A variant for `sim`, whose every access is checked.
  Simulated
};

/// Equal on two machines only if code for one is right for the other.
const std::string &describeProcessor();

/// For this machine's processor.
LLVMModule translateForHost(mlir::ModuleOp lowered, HostRole role);
void optimizeForHost(LLVMModule &module, HostRole role);

/// A module for any x86-64 processor.
LLVMModule makePortableModule(mlir::ModuleOp empty);

/// Holds machine code, linked with the runtime and the C library.
class HostJit {
public:
  HostJit();
  ~HostJit();

  /// Links an object file, and returns the address of its function `name`.
  void *load(llvm::StringRef object, llvm::StringRef name);

private:
  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::mutex mutex;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_BACKEND_HOSTCODE_H
