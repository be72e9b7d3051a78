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

  void *allocateWorkspace(int64_t bytes) override {
    plan.workspaceBytes = bytes;
    return getPlaceholderAddress();
  }

  void enqueue(int32_t index, int64_t gridSize, int64_t blockSize,
               std::span<const uint64_t> words) override {
    plan.launches.push_back({index, gridSize, blockSize});
  }

  CallPlan plan;
};

} // namespace

CallPlan planCall(const CompiledKernel &kernel,
                  std::span<const ingot_value> arguments) {
  return PlannedCall(kernel, arguments).run();
}

} // namespace ingot::rt
