//===- LoadedKernel.cpp - A specialisation's code, cached or compiled -----===//

#include "codegen/api/LoadedKernel.h"

#include "codegen/backend/HostCode.h"
#include "runtime/DeviceInfo.h"
#include "runtime/Message.h"

using namespace ingot;
using namespace ingot::codegen;

LoadedKernel::LoadedKernel(Session &session, ingot_device *device,
                           const Digest &key, Start start)
    : session(session), isForGpu(rt::getKind(device) == rt::DeviceKind::Cuda),
      key(key), start(std::move(start)), code(findOrCompileKernel()),
      jit(std::make_unique<HostJit>()) {
  rt::CompiledKernel kernel = loadLauncher(code, *jit);
  kernel.getDeviceCode = [this](int32_t index) { return loadVariant(index); };
  kernel.quote = [&session](llvm::StringRef message) {
    return session.quote(message);
  };
  executable.emplace(device, std::move(kernel));
}

LoadedKernel::~LoadedKernel() = default;

KernelCode LoadedKernel::findOrCompileKernel() {
  if (std::optional<std::string> entry = session.cache.find(key))
    if (std::optional<KernelCode> cached = decodeKernel(*entry))
      return std::move(*cached);
  compilation = start();
  KernelCode fresh = compilation->compileKernel();
  session.cache.store(key, encode(fresh));
  return fresh;
}

void LoadedKernel::resumeCompilation() {
  std::unique_ptr<Compilation> resumed = start();
  // The compiler is meant to be deterministic. Were it not, the new variant
  // might take other arguments than the old launcher passes.
  std::string entry = encode(resumed->compileKernel());
  if (entry != encode(code)) {
    session.cache.store(key, std::move(entry));
    rt::fail(INGOT_ERROR_INTERNAL, "compiling '", code.name,
             "' again gave other code than the cache held.\nThis is a bug in "
             "Ingot. Setting INGOT_CACHE_DIR to nothing avoids it.");
  }
  compilation = std::move(resumed);
}

Compilation &LoadedKernel::getCompilation() {
  if (!compilation)
    resumeCompilation();
  return *compilation;
}

Digest LoadedKernel::getVariantKey(int32_t index) const {
  // Names the launcher too, so that it meets only variants that were made for
  // it.
  return Record().add(key, code.launcher, index).hash();
}

VariantCode LoadedKernel::findOrCompileVariant(int32_t index) {
  Digest variantKey = getVariantKey(index);
  if (std::optional<std::string> entry = session.cache.find(variantKey))
    if (std::optional<VariantCode> cached = decodeVariant(*entry))
      return std::move(*cached);
  std::unique_lock lock(session.mutex);
  llvm::unique_function<VariantCode()> finish =
      getCompilation().startVariant(index);
  lock.unlock();
  VariantCode fresh = finish();
  session.cache.store(variantKey, encode(fresh));
  return fresh;
}

rt::DeviceCode LoadedKernel::loadVariant(int32_t index) {
  return codegen::loadVariant(findOrCompileVariant(index),
                              isForGpu ? nullptr : jit.get());
}
