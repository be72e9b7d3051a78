//===- Kernel.h - A generic kernel, and its specialisations ---------------===//

#ifndef INGOT_CODEGEN_API_KERNEL_H
#define INGOT_CODEGEN_API_KERNEL_H

#include "codegen/Compilation.h"
#include "frontend/Signature.h"
#include "runtime/PanelCall.h"

#include "codegen/api/Pins.h"
#include "runtime/Kernel.h"
#include <shared_mutex>

namespace ingot::codegen {

class Dispatchers;
class GpuKernel;

/// The one path from arguments to running code. Its methods are thread-safe,
/// and throw. What it is constructed from must outlive it.
class Kernel {
public:
  Kernel(Session &session, ingot_device *device,
         const frontend::ast::Module &program,
         const frontend::ast::Function &definition);
  /// A kernel that is already IR, and so has one signature.
  Kernel(Session &session, ingot_device *device, mlir::func::FuncOp stored);
  Kernel(Session &session, ingot_device *device, GpuKernel foreign);
  ~Kernel();

  const std::string &getName() const { return name; }
  llvm::ArrayRef<ingot_parameter> getParameters() const { return parameters; }

  std::unique_ptr<Kernel> declare(llvm::StringRef declaration) const;
  void apply(llvm::ArrayRef<ingot_argument> arguments,
             const ingot_kernel::Action &action);
  void call(llvm::ArrayRef<ingot_argument> arguments, void *stream) {
    apply(arguments, [&](rt::Executable &code, auto values) {
      code.call(values, stream);
    });
  }
  /// `arguments` holds `setCount` sets of one size, one after another.
  void callEach(llvm::ArrayRef<ingot_argument> arguments, size_t setCount,
                void *stream);
  void callInBatches(llvm::ArrayRef<ingot_argument> arguments);
  void callInPanels(llvm::ArrayRef<ingot_argument> arguments,
                    const rt::PanelReceiver &receive);
  std::string emit(llvm::StringRef stage, const char *target,
                   llvm::ArrayRef<ingot_argument> arguments);
  /// The object file and its header.
  std::pair<std::string, std::string>
  emitObject(const char *symbol, const char *targets,
             llvm::ArrayRef<ingot_argument> arguments);
  std::string explain(bool asJson, const char *target,
                      llvm::ArrayRef<ingot_argument> arguments);

private:
  /// One value for each parameter, INGOT_VALUE_NONE where there is no argument.
  using Values = llvm::SmallVector<ingot_value, 16>;
  class Selection;
  struct Specialization;

  size_t findParameter(llvm::StringRef parameter) const;
  Values match(llvm::ArrayRef<ingot_argument> arguments) const;

  void requireDevice() const;
  void requireArguments(const Values &values) const;
  void requireTypes(const Values &values) const;
  /// These three need the session's mutex to be held.
  frontend::Signature getSignature(const Values &values) const;
  mlir::OwningOpRef<mlir::ModuleOp>
  translate(const frontend::Signature &signature) const;
  std::unique_ptr<Compilation> specialize(const frontend::Signature &signature,
                                          const Pins &pins,
                                          Target target) const;
  /// This one needs it not to be.
  Pins getPins(const Values &values);
  llvm::SmallString<128> getArgumentKey(const Values &values,
                                        const Pins &pins) const;
  Digest getCacheKey(llvm::StringRef argumentKey, Target target) const;
  Specialization &getLoaded(const Values &values);
  Dispatchers &getDispatchers();
  Target chooseTarget(const char *target) const;
  /// Runs `step`, adding the source line to an error that has a place.
  void quotingErrors(llvm::function_ref<void()> step) const;

  Session &session;
  ingot_device *device;
  const frontend::ast::Module *program = nullptr;
  const frontend::ast::Function *definition = nullptr;
  mlir::func::FuncOp stored;
  std::unique_ptr<GpuKernel> foreign;
  bool maySolve = false;

  std::string name;
  std::vector<ingot_parameter> parameters;
  /// What `declare` has added, for each parameter.
  std::vector<std::optional<frontend::ast::TypeName>> declared;
  /// The text that it was given, for the cache's keys.
  Record declarations;

  std::shared_mutex loadedMutex;
  llvm::StringMap<std::unique_ptr<Specialization>> loaded;
  /// By the types of the arguments.
  llvm::StringMap<Pins> knownPins;
  std::once_flag dispatchersFlag;
  std::unique_ptr<Dispatchers> dispatchers;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_KERNEL_H
