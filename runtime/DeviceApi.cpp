//===- DeviceApi.cpp - Opening devices, and their C API -------------------===//

#include "runtime/Device.h"
#include "runtime/Message.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/Gpus.h"
#include "runtime/sim/SimDevice.h"

#include <charconv>

namespace ingot::rt {

/// The N of "cuda:N".
static std::optional<int> parseGpuOrdinal(std::string_view name) {
  constexpr std::string_view Prefix = "cuda:";
  if (!name.starts_with(Prefix))
    return std::nullopt;
  name.remove_prefix(Prefix.size());
  int ordinal = 0;
  const char *begin = name.data();
  const char *end = begin + name.size();
  auto [stop, error] = std::from_chars(begin, end, ordinal);
  if (error != std::errc() || stop != end || name.starts_with('-'))
    return std::nullopt;
  return ordinal;
}

Ref<Device> Device::open(std::string_view name) {
  if (name == "auto") {
    bool hasGpu = findComputeCapability() >= cuda::MinComputeCapability;
    name = hasGpu ? "cuda" : "cpu";
  }
  if (name == "cpu")
    return openCpuDevice();
  if (name == "sim")
    return openSimDevice();
  if (name == "cuda")
    return cuda::openDevice(0);
  if (name == "cuda:current")
    return cuda::openCurrentContext();
  if (std::optional<int> ordinal = parseGpuOrdinal(name))
    return cuda::openDevice(*ordinal);
  fail(INGOT_ERROR_USAGE, "unknown device '", name,
       "'; expected auto, cuda, cuda:N, cuda:current, cpu or sim");
}

DeviceKind getKind(const ingot_device *device) {
  return Device::from(device).getKind();
}

int getComputeCapability(const ingot_device *device) {
  return cuda::getGpu(Device::from(device)).computeCapability;
}

std::optional<int> findComputeCapability() {
  try {
    return cuda::findGpu(0).computeCapability;
  } catch (const Error &) {
    return std::nullopt;
  }
}

void addCompileTime(ingot_device *device, std::chrono::nanoseconds time) {
  Device::from(device).count(INGOT_COUNTER_COMPILE_NANOSECONDS, time.count());
}

} // namespace ingot::rt

using namespace ingot::rt;

ingot_error *ingot_device_open(const char *name, ingot_device **device) {
  return guard([&] {
    requireNonNull(name, "name");
    requireNonNull(device, "device");
    *device = Device::open(name).take();
  });
}

void ingot_device_retain(ingot_device *device) {
  if (device)
    Device::from(device).retain();
}

void ingot_device_release(ingot_device *device) {
  if (device)
    Device::from(device).release();
}

const char *ingot_device_name(const ingot_device *device) {
  return device ? Device::from(device).getName().c_str() : "";
}

const char *ingot_device_description(const ingot_device *device) {
  return device ? Device::from(device).getDescription().c_str() : "";
}

ingot_error *ingot_gpu_count(int *count) {
  return guard([&] {
    requireNonNull(count, "count");
    *count = cuda::countGpus();
  });
}

ingot_error *ingot_device_wait(ingot_device *device) {
  return ingot_device_wait_for(device, OwnStream);
}

ingot_error *ingot_device_wait_for(ingot_device *device, void *stream) {
  return guard([&] {
    requireNonNull(device, "device");
    Device::from(device).waitFor(stream);
    Device::from(device).getFaults().raise(stream);
  });
}

void ingot_device_set_memory_limit(ingot_device *device, uint64_t bytes) {
  if (device)
    Device::from(device).setMemoryLimit(bytes);
}

uint64_t ingot_device_counter(const ingot_device *device,
                              ingot_counter counter) {
  return device ? Device::from(device).getCounter(counter) : 0;
}

ingot_error *ingot_device_tally(ingot_device *device, ingot_tally *tally) {
  return guard([&] {
    requireNonNull(device, "device");
    requireNonNull(tally, "tally");
    *tally = Device::from(device).getTally().read();
  });
}
