//===- OnEachDevice.h - A fixture that runs on cpu, sim and cuda ----------===//

#ifndef INGOT_TEST_API_ONEACHDEVICE_H
#define INGOT_TEST_API_ONEACHDEVICE_H

#include <ingot/ingot.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

class OnEachDevice : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    int gpus = 0;
    ingot_error_release(ingot_gpu_count(&gpus));
    if (GetParam() == std::string("cuda") && gpus == 0)
      GTEST_SKIP() << "there is no GPU";
    device.emplace(GetParam());
  }

  /// The kernel named `k`.
  ingot::Kernel compile(std::string_view source) {
    return ingot::compile(source, *device)["k"];
  }
  uint64_t countLaunches() { return device->counter(INGOT_COUNTER_LAUNCHES); }

  std::optional<ingot::Device> device;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
#define ON_EACH_DEVICE(Suite)                                                  \
  using Suite = OnEachDevice;                                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "sim", "cuda"),     \
                           [](const auto &info) { return info.param; })

// NOLINTEND(bugprone-macro-parentheses)

/// Matches a callable that throws an error of `kind` whose message has `text`.
inline auto failsWith(ingot_error_kind kind, const std::string &text) {
  return testing::Throws<ingot::Error>(testing::AllOf(
      testing::Property(&ingot::Error::kind, kind),
      testing::Property(&ingot::Error::what, testing::HasSubstr(text))));
}

#endif // INGOT_TEST_API_ONEACHDEVICE_H
