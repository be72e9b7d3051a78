//===- ResidentKernel.h - What a device has of a kernel -------------------===//

#ifndef INGOT_RUNTIME_RESIDENTKERNEL_H
#define INGOT_RUNTIME_RESIDENTKERNEL_H

#include "runtime/Device.h"

#include <mutex>

namespace ingot::rt {

/// Gives the device a kernel's functions and fault messages, each when it is
/// first needed. Thread-safe, and only the first time takes a lock.
class ResidentKernel {
public:
  ResidentKernel(Device &device, CompiledKernel compiled)
      : device(device), kernel(std::move(compiled)),
        entries(kernel.deviceFunctionCount) {}

  Device &getDevice() const { return *device; }
  const CompiledKernel &getKernel() const { return kernel; }

  /// Null until it is loaded.
  LoadedFunction *findFunction(int32_t index) const {
    return entries[index].isLoaded ? entries[index].function.get() : nullptr;
  }
  /// Other cores load `later` meanwhile. Their failures are not reported.
  LoadedFunction &load(int32_t index, std::span<const int32_t> later);

  void introduce(std::span<const FaultMessage> messages);

private:
  struct Entry {
    std::atomic<bool> isLoaded = false;
    std::unique_ptr<LoadedFunction> function;
  };

  Ref<Device> device;
  CompiledKernel kernel;
  std::vector<Entry> entries;
  std::mutex mutex;
  std::atomic<bool> hasIntroduced = false;
  std::atomic<const FaultMessage *> introduced = nullptr;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_RESIDENTKERNEL_H
