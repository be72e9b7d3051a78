//===- Forecast.cpp - The launches that a call has yet to make ------------===//

#include "runtime/Forecast.h"

#include "runtime/DryCall.h"
#include "runtime/cpu/ThreadPool.h"

#include <chrono>
#include <cstring>

namespace ingot::rt {
namespace {

class Rehearsal final : public DryCall {
public:
  Rehearsal(const CompiledKernel &kernel,
            std::span<const ingot_value> arguments, const Device &device,
            std::span<const uint64_t> reads)
      : DryCall(kernel, arguments), device(device), reads(reads) {}

  std::vector<int32_t> run() {
    // The real call will come to any error in its own time.
    ignoreFailure([&] { runHostFunction(); });
    return std::move(launched);
  }

private:
  void enqueue(int32_t index, int64_t gridSize, int64_t blockSize,
               std::span<const uint64_t> words) override {
    countLaunch();
    launched.push_back(index);
  }

  void enqueueProduct(const Product &product, void *scratch) override {
    countLaunch();
  }

  void read(void *host, const void *source, int64_t bytes) override {
    // A read of nothing only waits for faults.
    if (bytes == 0)
      return countLaunch();
    if (reads.empty())
      throw CutShort();
    std::memcpy(host, reads.data(), bytes);
    reads = reads.subspan(1);
  }

  bool isForGpu() const override {
    return device.getKind() == DeviceKind::Cuda;
  }
  bool hasFastTf32() const override { return device.hasFastTf32(); }
  int64_t getSpareBytes() const override { return device.getSpareBytes(); }

  /// A loop on the host may never end.
  void countLaunch() {
    constexpr int MostLaunches = 4096;
    if (++launchCount == MostLaunches)
      throw CutShort();
  }

  const Device &device;
  std::span<const uint64_t> reads;
  std::vector<int32_t> launched;
  int launchCount = 0;
};

} // namespace

void Forecast::noteRead(const void *value, int64_t bytes) {
  if (std::cmp_greater(bytes, sizeof(uint64_t)))
    readCount = MostReads;
  if (readCount < MostReads)
    std::memcpy(&reads[readCount++], value, bytes);
}

std::vector<int32_t>
Forecast::listFunctions(const CompiledKernel &kernel,
                        std::span<const ingot_value> arguments,
                        const Device &device) {
  if (readCount == MostReads || countUsableCores() == 1)
    return {};
  auto start = std::chrono::steady_clock::now();
  std::vector<int32_t> launched =
      Rehearsal(kernel, arguments, device, std::span(reads).first(readCount))
          .run();
  // Host code with a long loop of its own is not worth running yet again.
  if (std::chrono::steady_clock::now() - start > std::chrono::milliseconds(100))
    readCount = MostReads;
  return launched;
}

} // namespace ingot::rt
