//===- Compilation.h - One specialised kernel on its way to a target ------===//

#ifndef INGOT_CODEGEN_COMPILATION_H
#define INGOT_CODEGEN_COMPILATION_H

#include "codegen/Pipeline.h"
#include "dialects/host/HostOps.h"
#include "frontend/Source.h"
#include "runtime/Executable.h"

#include <mutex>

namespace ingot::codegen {

class HostJit;
class LLVMModule;

/// What the kernels of one program share.
struct Session {
  Session(std::string fileName, llvm::StringRef text);

  /// Runs `step`, and if it fails throws its diagnostics as an error of `kind`.
  void run(ingot_error_kind kind,
           llvm::function_ref<mlir::LogicalResult()> step);

  frontend::Source source;
  /// Whether the source is MLIR, which unlike the front end's output may be
  /// something that the passes refuse.
  bool isMlir;
  /// Guards the context and all IR in it.
  std::mutex mutex;
  mlir::MLIRContext context;
};

/// The session's mutex must be held to call any method. Methods throw.
class Compilation {
public:
  /// `module` is at `Stage::Ir`, and holds one kernel.
  Compilation(Session &session, mlir::OwningOpRef<mlir::ModuleOp> module,
              Target target);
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

  /// Compiles the host function. The result compiles each variant on demand,
  /// taking the mutex itself, and must not outlive this object.
  rt::CompiledKernel load();

private:
  llvm::SmallVector<mlir::gpu::GPUModuleOp> getVariants();
  LLVMModule buildVariants(llvm::ArrayRef<mlir::gpu::GPUModuleOp> variants);
  LLVMModule buildLauncher();
  rt::DeviceCode loadVariant(mlir::gpu::GPUModuleOp variant);
  void runPasses(mlir::PassManager &passes, mlir::Operation *root);

  Session &session;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Target target;
  Stage reached = Stage::Ir;
  std::string name;
  llvm::SmallVector<host::ParameterAttr> parameters;
  std::unique_ptr<HostJit> jit;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_COMPILATION_H
