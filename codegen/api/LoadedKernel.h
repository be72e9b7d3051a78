//===- LoadedKernel.h - A specialisation's code, cached or compiled -------===//

#ifndef INGOT_CODEGEN_API_LOADEDKERNEL_H
#define INGOT_CODEGEN_API_LOADEDKERNEL_H

#include "codegen/Compilation.h"

namespace ingot::codegen {

/// Takes the launcher, and each variant when it is first launched, from the
/// session's cache, and compiles only what that lacks. Methods throw.
class LoadedKernel {
public:
  /// Runs the front end. The session's mutex is held when it is called.
  using Start = std::function<std::unique_ptr<Compilation>()>;

  /// `key` stands for all that `start`'s result depends on. The session's mutex
  /// must be held.
  LoadedKernel(Session &session, ingot_device *device, const Digest &key,
               Start start);
  ~LoadedKernel();

  llvm::ArrayRef<CompiledParameter> getParameters() const {
    return code.parameters;
  }

  rt::Executable &getExecutable() { return *executable; }
  /// Stands for all that the code of variant `index` depends on.
  Digest getVariantKey(int32_t index) const;
  /// The session's mutex must be held.
  Compilation &getCompilation();

private:
  KernelCode findOrCompileKernel();
  VariantCode findOrCompileVariant(int32_t index);
  /// Redoes the compilation that `code` came from, perhaps in another process.
  void resumeCompilation();
  rt::DeviceCode loadVariant(int32_t index);

  Session &session;
  bool isForGpu;
  Digest key;
  Start start;
  /// Null for as long as the cache has had everything.
  std::unique_ptr<Compilation> compilation;
  KernelCode code;
  std::unique_ptr<HostJit> jit;
  std::optional<rt::Executable> executable;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_LOADEDKERNEL_H
