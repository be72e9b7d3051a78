//===- Device.cpp - What cuda, cpu and sim have in common -----------------===//

#include "runtime/Device.h"

#include "runtime/Message.h"

#include <algorithm>

namespace ingot::rt {

void checkGpuLimits(std::string_view name, const Launch &launch) {
  constexpr int64_t MaxGridSize = std::numeric_limits<int32_t>::max();
  constexpr int64_t MaxBlockSize = 1024;
  if (launch.gridSize > MaxGridSize)
    fail(INGOT_ERROR_DEVICE, "cannot launch '", name, "' with ",
         launch.gridSize, " blocks; a GPU allows ", MaxGridSize);
  if (launch.blockSize > MaxBlockSize)
    fail(INGOT_ERROR_DEVICE, "cannot launch '", name, "' with ",
         launch.blockSize, " threads in a block; a GPU allows ", MaxBlockSize);
  if (launch.words.size() > MaxGpuWords)
    fail(INGOT_ERROR_DEVICE, "cannot launch '", name, "' with ",
         launch.words.size(), " parameters; a GPU allows ", MaxGpuWords);
}

uint64_t Device::getCounter(ingot_counter counter) const {
  auto index = static_cast<size_t>(counter);
  return index < counters.size() ? counters[index].load() : 0;
}

void Device::multiply(const Product &product, void *workspace, Stream stream) {
  fail(INGOT_ERROR_INTERNAL, "cuBLAS does not run on ", name);
}

int64_t Device::estimateFreeBytes() {
  scratch.trim();
  uint64_t limit = memoryLimit;
  uint64_t inUse = std::min(getCounter(INGOT_COUNTER_BYTES_IN_USE), limit);
  uint64_t free = measureFreeBytes();
  capacity = free + inUse;
  return static_cast<int64_t>(std::min(limit - inUse, free));
}

bool Device::isLikelyToFit(int64_t bytes) const {
  return getCounter(INGOT_COUNTER_BYTES_IN_USE) + bytes <=
         std::min<uint64_t>(capacity, memoryLimit);
}

void *Device::acquireRecord() {
  void *memory = acquireMemory(AllocationAlignment, OwnStream);
  try {
    std::array<char, AllocationAlignment> zeros = {};
    copyFromHost(memory, zeros.data(), AllocationAlignment);
  } catch (...) {
    releaseMemory(memory, OwnStream);
    throw;
  }
  return memory;
}

void *Device::allocateWithinLimit(int64_t bytes, Stream stream) {
  // Count the bytes first, so that two threads cannot both take the last ones.
  std::atomic<uint64_t> &inUse = counters[INGOT_COUNTER_BYTES_IN_USE];
  uint64_t limit = memoryLimit;
  uint64_t before = inUse;
  do {
    if (before + bytes > limit)
      fail(INGOT_ERROR_OUT_OF_MEMORY, "out of memory on ", name, ": asked for ",
           formatBytes(bytes), ", with ",
           formatBytes(limit - std::min(before, limit)),
           " free under the memory limit of ", formatBytes(limit));
  } while (!inUse.compare_exchange_weak(before, before + bytes));

  try {
    void *data = acquireMemory(
        alignUp(std::max<int64_t>(bytes, 1), AllocationAlignment), stream);
    count(INGOT_COUNTER_ALLOCATIONS);
    discardContents(data, bytes);
    return data;
  } catch (...) {
    inUse -= bytes;
    throw;
  }
}

void *Device::allocate(int64_t bytes, Stream stream) {
  try {
    return allocateWithinLimit(bytes, stream);
  } catch (const Error &error) {
    if (error.getKind() != INGOT_ERROR_OUT_OF_MEMORY || !scratch.trim())
      throw;
  }
  return allocateWithinLimit(bytes, stream);
}

void Device::deallocate(void *data, int64_t bytes, Stream stream) noexcept {
  releaseMemory(data, stream);
  counters[INGOT_COUNTER_BYTES_IN_USE] -= bytes;
}

void Device::deallocateWhenIdle(void *data, int64_t bytes) noexcept {
  ignoreFailure([&] { waitForAllStreams(); });
  deallocate(data, bytes, OwnStream);
}

} // namespace ingot::rt
