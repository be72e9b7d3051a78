//===- SimDevice.cpp - The sim device -------------------------------------===//

#include "runtime/sim/SimDevice.h"

#include "runtime/HostDevice.h"
#include "runtime/Message.h"
#include "runtime/sim/Poison.h"
#include "runtime/sim/Simulator.h"

#include <charconv>
#include <cstdlib>

namespace ingot::rt {
namespace {

/// What sm_75 allows a block, which is the least of any supported GPU.
constexpr int64_t MaxSharedBytes = int64_t{64} << 10;

class SimFunction final : public LoadedFunction {
public:
  SimFunction(DeviceCode code, uint64_t seed)
      : code(std::move(code)), seed(seed) {}

  void launch(const Launch &launch) override {
    checkGpuLimits(code.name, launch);
    simulate(code, launch, seed);
  }

private:
  DeviceCode code;
  uint64_t seed;
};

class SimDevice final : public HostDevice {
public:
  explicit SimDevice(uint64_t seed)
      : HostDevice(DeviceKind::Sim, "sim",
                   concat("a GPU simulated on the host, seed ", seed)),
        seed(seed) {}

  void discardContents(void *data, int64_t bytes) override {
    poison(data, bytes);
  }

  std::unique_ptr<LoadedFunction> load(const DeviceCode &code) override {
    if (!code.function)
      fail(INGOT_ERROR_INTERNAL, "'", code.name, "' has no code for sim");
    if (code.sharedBytes > MaxSharedBytes)
      fail(INGOT_ERROR_DEVICE, "'", code.name, "' needs ", code.sharedBytes,
           " bytes of shared memory; sim allows ", MaxSharedBytes);
    return std::make_unique<SimFunction>(code, seed);
  }

private:
  uint64_t seed;
};

} // namespace

static uint64_t readSeed() {
  const char *setting = std::getenv("INGOT_SIM_SEED");
  if (!setting || !*setting)
    return 0;
  const char *end = setting + std::string_view(setting).size();
  uint64_t seed = 0;
  auto [stop, error] = std::from_chars(setting, end, seed);
  if (error != std::errc() || stop != end)
    fail(INGOT_ERROR_USAGE,
         "INGOT_SIM_SEED must be an integer from 0 to 2^64 - 1, not '", setting,
         "'");
  return seed;
}

Ref<Device> openSimDevice() { return Ref<SimDevice>::make(readSeed()); }

} // namespace ingot::rt
