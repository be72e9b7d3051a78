//===- Compilation.h - One specialised kernel on its way to a target ------===//

#ifndef INGOT_CODEGEN_COMPILATION_H
#define INGOT_CODEGEN_COMPILATION_H

#include "codegen/Code.h"
#include "codegen/Pipeline.h"
#include "codegen/cache/Cache.h"
#include "dialects/host/HostOps.h"
#include "frontend/Source.h"

#include <mutex>

namespace ingot::codegen {

class HostJit;
class LLVMModule;

/// What the kernels of one program share.
struct Session {
  Session(std::string fileName, llvm::StringRef text, Options options = {});

  /// Runs `step`, and if it fails throws its diagnostics as an error of `kind`.
  void run(ingot_error_kind kind,
           llvm::function_ref<mlir::LogicalResult()> step);

  /// The source line and caret for a message that starts with its place, as
  /// those of compiled code do. Otherwise empty. Needs no mutex.
  std::string quote(llvm::StringRef message) const;

  frontend::Source source;
  /// Whether the source is MLIR, which unlike the front end's output may be
  /// something that the passes refuse.
  bool isMlir;
  Options options;
  Cache cache;
  /// Guards the context and all IR in it.
  std::mutex mutex;
  mlir::MLIRContext context;
};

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
  /// `index` is as the launcher counts.
  VariantCode compileVariant(int32_t index);
  /// The same, but the image is optimised bitcode, for a dispatcher.
  VariantCode compileToBitcode(int32_t index);
  /// Likewise the launcher, for an object file.
  KernelCode compileKernelToBitcode();

  /// The host function alone, which is enough to plan a call. It must not
  /// outlive this object.
  rt::CompiledKernel load();

private:
  llvm::SmallVector<mlir::gpu::GPUModuleOp> getVariants();
  LLVMModule buildVariants(llvm::ArrayRef<mlir::gpu::GPUModuleOp> variants);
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
  Target target;
  Stage reached;
  std::string name;
  llvm::SmallVector<host::ParameterAttr> parameters;
  std::unique_ptr<HostJit> jit;
};

/// The kernel without `getDeviceCode`. It must not outlive `jit`.
rt::CompiledKernel loadLauncher(const KernelCode &code, HostJit &jit);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_COMPILATION_H
