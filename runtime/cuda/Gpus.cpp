//===- Gpus.cpp - Questions about GPUs that need no context ---------------===//

#include "runtime/cuda/Gpus.h"

#include "runtime/cuda/Driver.h"

#include <algorithm>
#include <cstdlib>

namespace ingot::rt::cuda {

int countGpus() {
  const Driver &driver = Driver::get();
  int count = 0;
  driver.check(driver.deviceGetCount(&count), "count the GPUs");
  return count;
}

Gpu findGpu(int ordinal) {
  if (int count = countGpus(); ordinal >= count) {
    const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
    fail(INGOT_ERROR_DEVICE,
         count == 1 ? "the only GPU is cuda:" : "the last GPU is cuda:",
         count - 1,
         visible ? concat(" (CUDA_VISIBLE_DEVICES is '", visible, "')") : "");
  }

  const Driver &driver = Driver::get();
  auto check = [&](Result result) { driver.check(result, "query the GPU"); };
  DeviceHandle handle = 0;
  check(driver.deviceGet(&handle, ordinal));
  auto get = [&](DeviceAttribute attribute) {
    int value = 0;
    check(driver.deviceGetAttribute(&value, attribute, handle));
    return value;
  };
  std::array<char, 256> model = {};
  check(driver.deviceGetName(model.data(), model.size() - 1, handle));
  size_t memoryBytes = 0;
  check(driver.deviceTotalMem(&memoryBytes, handle));

  return {
      .ordinal = ordinal,
      .handle = handle,
      .model = model.data(),
      .computeCapability = 10 * get(DeviceAttribute::ComputeCapabilityMajor) +
                           get(DeviceAttribute::ComputeCapabilityMinor),
      .multiprocessors = get(DeviceAttribute::MultiprocessorCount),
      .memoryBytes = static_cast<int64_t>(memoryBytes),
      .maxSharedBytes = get(DeviceAttribute::MaxSharedMemoryPerBlockOptin),
      .hasMemoryPools = get(DeviceAttribute::MemoryPoolsSupported) != 0,
  };
}

Location locate(const void *address) {
  const Driver *driver = Driver::getIfLoaded();
  if (!driver || !address)
    return {};

  MemoryType type = MemoryType::Unknown;
  unsigned isManaged = 0;
  int ordinal = 0;
  std::array attributes = {PointerAttribute::MemoryType,
                           PointerAttribute::IsManaged,
                           PointerAttribute::DeviceOrdinal};
  std::array<void *, 3> values = {&type, &isManaged, &ordinal};
  // This succeeds for an address that the driver does not know, and fails if
  // the driver was never initialised. Either way the memory is the host's.
  Result result = driver->pointerGetAttributes(
      attributes.size(), attributes.data(), values.data(), address);
  if (result != Result::Success || (type != MemoryType::Device && !isManaged))
    return {};
  return {std::max(ordinal, 0), isManaged != 0};
}

} // namespace ingot::rt::cuda
