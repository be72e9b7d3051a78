//===- ForecastTest.cpp - What a first call compiles ahead ----------------===//

#include "test/unit/runtime/Harness.h"

#include "runtime/cpu/ThreadPool.h"

#include <mutex>

namespace ingot::test {
namespace {

using testing::UnorderedElementsAre;

bool launch(rt::Call *call, int32_t index) {
  return rt::ingotRtLaunch(call, index, 1, 1, nullptr, 0);
}

/// Launches 0 and 1, then reads x[0], and launches 2 and the one that it names.
bool branch(rt::Call *call, rt::Slot *slots) {
  int32_t next = 0;
  return launch(call, 0) && launch(call, 1) &&
         rt::ingotRtRead(call, &next, slots[0].array.data, sizeof(next)) &&
         launch(call, 2) && launch(call, next);
}

class ForecastTest : public DeviceFixture {
protected:
  void SetUp() override { open("cpu"); }

  rt::Executable make(rt::HostFunction host) {
    rt::CompiledKernel kernel =
        makeHostOnly({dense("x", INGOT_IN, 1, INGOT_I32)}, host);
    kernel.deviceFunctionCount = 5;
    kernel.getDeviceCode = [this](int32_t index) -> rt::DeviceCode {
      std::scoped_lock lock(mutex);
      compiled.push_back(index);
      launchesBefore.push_back(device().counter(INGOT_COUNTER_LAUNCHES));
      if (index == broken)
        throw rt::Error(INGOT_ERROR_PROGRAM, "it does not compile");
      return {"nothing", "", [](const uint64_t *, const rt::ThreadState *) {}};
    };
    return {device().get(), kernel};
  }

  std::mutex mutex;
  Ints compiled;
  std::vector<uint64_t> launchesBefore;
  int32_t broken = -1;
};

TEST_F(ForecastTest, CompilesTogetherWhatRunsBetweenReads) {
  if (rt::countUsableCores() == 1)
    GTEST_SKIP() << "it takes two cores";
  rt::Executable kernel = make(branch);
  call(kernel, device().upload(Ints{4}));
  EXPECT_THAT(compiled, UnorderedElementsAre(0, 1, 2, 4));
  EXPECT_THAT(launchesBefore, ElementsAre(0, 0, 2, 2));
}

TEST_F(ForecastTest, ReportsAFailureAtItsOwnLaunch) {
  broken = 4;
  rt::Executable kernel = make(branch);
  EXPECT_FAILS(call(kernel, device().upload(Ints{4})), PROGRAM,
               "it does not compile");
  EXPECT_EQ(device().counter(INGOT_COUNTER_LAUNCHES), 3U);
}

TEST_F(ForecastTest, LeavesALoopThatOnlyAFailureEnds) {
  broken = 1;
  rt::Executable kernel = make([](rt::Call *call, rt::Slot *) {
    while (launch(call, 0) && launch(call, 1)) {
    }
    return false;
  });
  EXPECT_FAILS(call(kernel, device().upload(Ints{0})), PROGRAM,
               "it does not compile");
}

} // namespace
} // namespace ingot::test
