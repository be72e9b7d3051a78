//===- Compilation.h - One specialised kernel on its way to a target ------===//

#ifndef INGOT_CODEGEN_COMPILATION_H
#define INGOT_CODEGEN_COMPILATION_H

#include "codegen/Code.h"
#include "codegen/Pipeline.h"
#include "codegen/Session.h"
#include "dialects/host/HostOps.h"

#include "llvm/ADT/FunctionExtras.h"

namespace ingot::codegen {

class HostJit;
class LLVMModule;

/// The session's mutex must be held to call any method. Methods throw.
class Compilation {
public:
  /// `module` holds one kernel. It is at `stage`, or with a `gpu.module` at
  /// `Stage::Gpu`.
  Compilation(Session &session, mlir::OwningOpRef<mlir::ModuleOp> module,
              Target target, Stage stage = Stage::Ir);
  ~Compilation();

  llvm::StringRef getName() const { return name; }
  Target getTarget() const { return target; }
  llvm::ArrayRef<host::ParameterAttr> getParameters() const {
    return parameters;
  }

  /// The module at `stage`, which must not be an earlier one than before.
  mlir::ModuleOp advanceTo(Stage stage);

  /// The kernel at a stage that `--emit` names, with every variant.
  std::string emit(llvm::StringRef stage);

  std::vector<CompiledParameter> getCompiledParameters() const;
  KernelCode compileKernel();
  /// `index` is as the launcher counts. The result, called once, does the rest
  /// of the work, and needs no mutex.
  llvm::unique_function<VariantCode()> startVariant(int32_t index);
  /// The image is optimised bitcode, for a dispatcher.
  VariantCode compileToBitcode(int32_t index);
  /// Likewise the launcher, for an object file.
  KernelCode compileKernelToBitcode();

  /// The host function alone, which is enough to plan a call. It must not
  /// outlive this object.
  rt::CompiledKernel load();

private:
  llvm::ArrayRef<mlir::gpu::GPUModuleOp> getVariants();
  LLVMModule translateVariants(llvm::ArrayRef<mlir::gpu::GPUModuleOp> chosen);
  LLVMModule buildVariants(llvm::ArrayRef<mlir::gpu::GPUModuleOp> chosen);
  LLVMModule buildLauncher();
  KernelCode describeKernel(std::string code);
  VariantCode describeVariant(mlir::gpu::GPUModuleOp variant,
                              std::string image) const;
  void verifyStep(mlir::Operation *op);
  void runPasses(mlir::PassManager &passes, mlir::Operation *root);

  Session &session;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The host's part, which leaves `module` when it is first built.
  mlir::OwningOpRef<mlir::ModuleOp> launcher;
  llvm::SmallVector<mlir::gpu::GPUModuleOp> variants;
  Target target;
  Stage reached;
  std::string name;
  llvm::SmallVector<host::ParameterAttr> parameters;
  std::unique_ptr<HostJit> jit;
};

/// The kernel without `getDeviceCode`. It must not outlive `jit`.
rt::CompiledKernel loadLauncher(const KernelCode &code, HostJit &jit);
/// `jit` is null for a GPU, whose driver loads the code.
rt::DeviceCode loadVariant(VariantCode code, HostJit *jit);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_COMPILATION_H
