//===- PlanCall.cpp - What a call would do --------------------------------===//

#include "runtime/Call.h"

namespace ingot::rt {
namespace {

class PlannedCall final : public Call {
public:
  PlannedCall(const CompiledKernel &kernel,
              std::span<const ingot_value> arguments)
      : Call(kernel, arguments) {}

  CallPlan run() {
    runHostFunction();
    return std::move(plan);
  }

private:
  void *allocateOutput(size_t index, const ingot_layout &layout) override {
    return getPlaceholderAddress();
  }

  void *allocateScratch(ScratchPool::Use use, int64_t bytes) override {
    // Each request for partial results takes the place of the one before.
    int64_t held = 0;
    if (use == ScratchPool::Use::Partials)
      held = std::exchange(partialBytes, std::max(partialBytes, bytes));
    plan.workspaceBytes += std::max(bytes - held, int64_t{0});
    return getPlaceholderAddress();
  }

  void enqueue(int32_t index, int64_t gridSize, int64_t blockSize,
               std::span<const uint64_t> words) override {
    plan.launches.push_back({index, gridSize, blockSize});
  }

  CallPlan plan;
  int64_t partialBytes = 0;
};

} // namespace

CallPlan planCall(const CompiledKernel &kernel,
                  std::span<const ingot_value> arguments) {
  return PlannedCall(kernel, arguments).run();
}

} // namespace ingot::rt
