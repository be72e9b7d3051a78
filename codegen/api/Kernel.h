//===- Kernel.h - A generic kernel, and its specialisations ---------------===//

#ifndef INGOT_CODEGEN_API_KERNEL_H
#define INGOT_CODEGEN_API_KERNEL_H

#include "codegen/Compilation.h"
#include "frontend/Signature.h"

#include <shared_mutex>

namespace ingot::codegen {

/// The one path from arguments to running code. Its methods are thread-safe,
/// and throw. What it is constructed from must outlive it.
class Kernel {
public:
  Kernel(Session &session, ingot_device *device,
         const frontend::ast::Module &program,
         const frontend::ast::Function &definition);
  /// A kernel that is already IR, and so has one signature.
  Kernel(Session &session, ingot_device *device, mlir::func::FuncOp stored);
  ~Kernel();

  const std::string &getName() const { return name; }
  llvm::ArrayRef<ingot_parameter> getParameters() const { return parameters; }

  std::unique_ptr<Kernel> declare(llvm::StringRef declaration) const;
  void call(llvm::ArrayRef<ingot_argument> arguments, void *stream);
  std::string emit(llvm::StringRef stage, const char *target,
                   llvm::ArrayRef<ingot_argument> arguments);
  std::string explain(bool asJson, const char *target,
                      llvm::ArrayRef<ingot_argument> arguments);

private:
  /// One value for each parameter, INGOT_VALUE_NONE where there is no argument.
  using Values = llvm::SmallVector<ingot_value, 16>;
  struct Specialization;

  size_t findParameter(llvm::StringRef parameter) const;
  Values match(llvm::ArrayRef<ingot_argument> arguments) const;
  void checkKind(const ingot_parameter &parameter,
                 const ingot_value &value) const;
  void requireArguments(const Values &values) const;
  void requireTypes(const Values &values) const;
  /// The session's mutex must be held.
  std::unique_ptr<Specialization> specialize(const Values &values,
                                             Target target) const;
  Specialization &getLoaded(const Values &values);
  Target chooseTarget(const char *target) const;
  /// Runs `step`, adding the source line to an error that has a place.
  void quotingErrors(llvm::function_ref<void()> step) const;

  Session &session;
  ingot_device *device;
  const frontend::ast::Module *program = nullptr;
  const frontend::ast::Function *definition = nullptr;
  mlir::func::FuncOp stored;

  std::string name;
  std::vector<ingot_parameter> parameters;
  /// What `declare` has added, for each parameter.
  std::vector<std::optional<frontend::ast::TypeName>> declared;

  std::shared_mutex cacheMutex;
  llvm::StringMap<std::unique_ptr<Specialization>> cache;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_KERNEL_H
