//===- Gpus.h - Questions about GPUs that need no context -----------------===//

#ifndef INGOT_RUNTIME_CUDA_GPUS_H
#define INGOT_RUNTIME_CUDA_GPUS_H

#include <cstdint>
#include <optional>
#include <string>

namespace ingot::rt::cuda {

inline constexpr int MinComputeCapability = 75;

struct Gpu {
  int ordinal;
  /// The driver's CUdevice.
  int handle;
  std::string model;
  /// 90 for sm_90.
  int computeCapability;
  int multiprocessors;
  int64_t memoryBytes;
  int64_t maxSharedBytes;
  bool hasMemoryPools;
};

/// At least 1: throws the reason if there is no GPU.
int countGpus();

/// Throws the reason if there is no such GPU.
Gpu findGpu(int ordinal);

/// Whose memory an address is in.
struct Location {
  /// Absent for the host's memory, pinned or not.
  std::optional<int> gpu;
  /// Unified memory, which the host and every GPU can use.
  bool isManaged = false;

  bool isOnlyOnGpu() const { return gpu && !isManaged; }
};

/// Never starts the driver: a process that has not done so has no GPU memory.
Location locate(const void *address);

} // namespace ingot::rt::cuda

#endif // INGOT_RUNTIME_CUDA_GPUS_H
