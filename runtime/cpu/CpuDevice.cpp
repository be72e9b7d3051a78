//===- CpuDevice.cpp - The cpu device -------------------------------------===//

#include "runtime/cpu/CpuDevice.h"

#include "runtime/HostDevice.h"
#include "runtime/Message.h"
#include "runtime/cpu/ThreadPool.h"

#include <chrono>
#include <fstream>

namespace ingot::rt {
namespace {

class CpuFunction final : public LoadedFunction {
public:
  CpuFunction(DeviceCode code, ThreadPool &pool)
      : code(std::move(code)), pool(pool) {}

  void launch(const Launch &launch) override;

private:
  DeviceCode code;
  ThreadPool &pool;
  /// Whether the last launch was too short to be worth waking other threads.
  std::atomic<bool> wasBrief = false;
};

class CpuDevice final : public HostDevice {
public:
  CpuDevice(int cores, std::string description)
      : HostDevice(DeviceKind::Cpu, "cpu", std::move(description)),
        pool(cores) {}

  std::unique_ptr<LoadedFunction> load(const DeviceCode &code) override {
    if (!code.function)
      fail(INGOT_ERROR_INTERNAL, "'", code.name, "' has no code for cpu");
    return std::make_unique<CpuFunction>(code, pool);
  }

  void runOnHost(int64_t count,
                 const std::function<void(int64_t)> &task) override {
    pool.parallelFor(0, count, [&](int64_t begin, int64_t end, int) {
      for (; begin < end; ++begin)
        task(begin);
    });
  }

private:
  ThreadPool pool;
};

} // namespace

void CpuFunction::launch(const Launch &launch) {
  if (launch.blockSize != 1)
    fail(INGOT_ERROR_INTERNAL, "cannot launch '", code.name, "' with ",
         launch.blockSize, " threads in a block; cpu has one");

  int64_t blocks =
      code.isElastic ? std::min<int64_t>(launch.gridSize, pool.getThreadCount())
                     : launch.gridSize;
  size_t sharedWords = SharedWord::countFor(code.sharedBytes);
  // Clearing it would cost a small launch more than its work.
  std::unique_ptr<SharedWord[]> shared;
  if (sharedWords > 0)
    shared = std::make_unique_for_overwrite<SharedWord[]>(
        sharedWords * pool.getThreadCount());
  auto runBlocks = [&](int64_t begin, int64_t end, int worker) {
    ThreadState state = {0, begin, 1, blocks,
                         shared.get() + worker * sharedWords};
    for (; state.block < end; ++state.block)
      code.function(launch.words.data(), &state);
  };
  if (blocks == 1) {
    runBlocks(0, 1, 0);
    return;
  }

  // A block may be a few elements or a long solve, so only the clock can tell
  // whether a grid is small. One that was small last time starts on this
  // thread, in doubling chunks, and moves to the pool if it proves not to be.
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds Brief(50);
  Clock::time_point deadline = Clock::now() + Brief;
  int64_t done = 0;
  if (wasBrief) {
    do {
      int64_t end = done + std::min(done + 1, blocks - done);
      runBlocks(std::exchange(done, end), end, 0);
    } while (done < blocks && Clock::now() < deadline);
  }
  pool.parallelFor(done, blocks, std::ref(runBlocks));
  wasBrief = Clock::now() < deadline;
}

static std::string getProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return "the host's processor";
}

Ref<Device> openCpuDevice() {
  static const std::string processor = getProcessorName();
  int cores = countUsableCores();
  return Ref<CpuDevice>::make(
      cores,
      concat(processor, ", ", cores, cores == 1 ? " thread" : " threads"));
}

} // namespace ingot::rt
