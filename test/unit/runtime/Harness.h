//===- Harness.h - Kernels written by hand, and checks --------------------===//

#ifndef INGOT_TEST_UNIT_RUNTIME_HARNESS_H
#define INGOT_TEST_UNIT_RUNTIME_HARNESS_H

#include "ingot/ingot.hpp"
#include "runtime/Batch.h"
#include "runtime/Error.h"
#include "runtime/Executable.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

namespace ingot::test {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;
using testing::ElementsAre;

/// Matches a function that throws either layer's error, with `text` in it.
MATCHER_P2(failsWith, kind, text, "") {
  auto matches = [&](ingot_error_kind found, std::string_view message) {
    *result_listener << "which throws kind " << found << ": " << message;
    return found == kind && message.find(text) != std::string_view::npos;
  };
  try {
    arg();
  } catch (const Error &error) {
    return matches(error.kind(), error.what());
  } catch (const rt::Error &error) {
    return matches(error.getKind(), error.what());
  }
  *result_listener << "which does not throw";
  return false;
}

#define EXPECT_FAILS(statement, kind, text)                                    \
  EXPECT_THAT([&] { statement; }, failsWith(INGOT_ERROR_##kind, text))

/// Opens a device for each test, or skips the test if it needs a missing GPU.
class DeviceFixture : public testing::Test {
protected:
  void open(const std::string &name);
  const Device &device() const { return *opened; }

private:
  std::optional<Device> opened;
};

class OnEachDevice : public DeviceFixture,
                     public testing::WithParamInterface<std::string> {
protected:
  void SetUp() override { open(GetParam()); }
};

#define INSTANTIATE_ON_EACH_DEVICE(Suite)                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "sim", "cuda"),     \
                           [](const auto &info) { return info.param; })

rt::Parameter dense(std::string name, ingot_access access, int32_t rank = 1,
                    ingot_dtype dtype = INGOT_F32);
rt::Parameter scalar(std::string name, ingot_dtype dtype);

/// kernel scale(x: f32[N], a: f32, out y) { y = a * x }
rt::CompiledKernel makeScale(const Device &device);

/// The same parameters, but y = a * a * x in two launches, through workspace.
rt::CompiledKernel makeScaleTwice(const Device &device);

/// The same parameters, but x is CSR and y is its values times a.
rt::CompiledKernel makeScaleValues(const Device &device);

/// A kernel called "check" that launches nothing.
rt::CompiledKernel makeHostOnly(
    std::vector<rt::Parameter> parameters,
    rt::HostFunction host = [](rt::Call *, rt::Slot *) { return true; });

/// kernel launch(x, inout y, grid, block): launches `code` once, with the
/// addresses of the i32 vectors x and y as its two words.
rt::CompiledKernel makeLauncher(const rt::DeviceCode &code);

template <typename... T>
std::array<ingot_value, sizeof...(T)> makeValues(const T &...arguments) {
  return {detail::to_argument(arguments).value...};
}

template <typename... T>
void call(rt::Executable &executable, const T &...arguments) {
  executable.call(makeValues(arguments...), nullptr);
}

/// For batches in which every launch should go alone.
inline rt::DeviceCode refuseDispatcher(const rt::DispatcherRequest &) {
  throw rt::Error(INGOT_ERROR_INTERNAL, "a dispatcher was asked for");
}

/// 0, 1, 2 and so on, times `factor`.
Floats ramp(size_t size, float factor = 1);

inline float *getData(const Array &array) {
  return static_cast<float *>(array.layout().data);
}

/// How often this thread has called `operator new`.
int64_t countHeapAllocations();

/// Opens a device while an environment variable has `value`.
Device openWithSetting(const char *name, const char *variable,
                       const char *value);

} // namespace ingot::test

#endif // INGOT_TEST_UNIT_RUNTIME_HARNESS_H
