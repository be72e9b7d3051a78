//===- DeviceTest.cpp - Opening devices, and their memory -----------------===//

#include "test/unit/runtime/Harness.h"

#include "runtime/DeviceInfo.h"

namespace ingot::test {
namespace {

TEST(OpenTest, RefusesUnknownNames) {
  for (const char *name :
       {"", "gpu", "CPU", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999"})
    EXPECT_FAILS(Device{name}, USAGE,
                 "unknown device '" + std::string(name) + "'");
}

TEST(OpenTest, MissingGpuIsAnErrorAndNotAFallback) {
  EXPECT_FAILS(Device("cuda:4096"), DEVICE, "cannot open cuda:4096: ");
}

TEST(OpenTest, AutoPrefersTheGpu) {
  bool hasGpu = rt::findComputeCapability() >= 75;
  EXPECT_EQ(Device("auto").name(), hasGpu ? "cuda:0" : "cpu");
}

class MemoryTest : public OnEachDevice {
protected:
  uint64_t getBytesInUse() {
    return device().counter(INGOT_COUNTER_BYTES_IN_USE);
  }
};
INSTANTIATE_ON_EACH_DEVICE(MemoryTest);

TEST_P(MemoryTest, CountsBytesUntilTheLastHandleIsReleased) {
  std::optional<Array> first = device().allocate<double>({100});
  std::optional<Array> second = first;
  first.reset();
  EXPECT_EQ(getBytesInUse(), 800U);
  second.reset();
  EXPECT_EQ(getBytesInUse(), 0U);
  EXPECT_EQ(device().counter(INGOT_COUNTER_ALLOCATIONS), 1U);
}

TEST_P(MemoryTest, EnforcesTheLimit) {
  device().set_memory_limit(4096);
  Array held = device().allocate<uint8_t>({3584});
  EXPECT_FAILS(device().allocate<uint8_t>({1536}), OUT_OF_MEMORY,
               "asked for 1.5 KiB, with 512 bytes free under the memory limit "
               "of 4.0 KiB");
  Array rest = device().allocate<uint8_t>({512});
  EXPECT_EQ(getBytesInUse(), 4096U);
}

TEST_P(MemoryTest, SurvivesAnImpossibleRequest) {
  EXPECT_FAILS(device().allocate<uint8_t>({int64_t{1} << 57}), OUT_OF_MEMORY,
               "asked for 128.0 PiB, with ");
  EXPECT_EQ(getBytesInUse(), 0U);
  EXPECT_EQ(device().upload(ramp(3)).to_vector<float>(), ramp(3));
}

TEST_P(MemoryTest, GivesUpIdleWorkspaceBeforeFailing) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  Array x = device().upload(ramp(100));
  call(twice, x, 2, Array());
  EXPECT_EQ(getBytesInUse(), 800U);
  device().set_memory_limit(1000);
  Array large = device().allocate<uint8_t>({600});
  EXPECT_EQ(getBytesInUse(), 1000U);
}

TEST_P(MemoryTest, FailedCallLeavesItsOutputEmpty) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  Array x = device().upload(ramp(100)), y;
  device().set_memory_limit(799);
  EXPECT_FAILS(call(twice, x, 2, y), OUT_OF_MEMORY,
               "argument 'y' of 'scale': out of memory");
  device().set_memory_limit(1199);
  EXPECT_FAILS(call(twice, x, 2, y), OUT_OF_MEMORY,
               "workspace of 'scale': out of memory");
  EXPECT_FALSE(y.has_storage());
  EXPECT_EQ(getBytesInUse(), 400U);

  device().set_memory_limit(1200);
  call(twice, x, 2, y);
  EXPECT_EQ(y.to_vector<float>(), ramp(100, 4));
}

} // namespace
} // namespace ingot::test
