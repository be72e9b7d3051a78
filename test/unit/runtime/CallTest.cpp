//===- CallTest.cpp - Calls on every device -------------------------------===//

#include "test/unit/runtime/Harness.h"

#include <atomic>
#include <thread>

namespace ingot::test {
namespace {

class CallTest : public OnEachDevice {};
INSTANTIATE_ON_EACH_DEVICE(CallTest);

TEST_P(CallTest, FillsAnEmptyHandle) {
  rt::Executable scale(device().get(), makeScale(device()));
  for (size_t size : {0, 1, 63, 64, 65, 100000}) {
    Array y;
    call(scale, device().upload(ramp(size)), 0.5, y);
    EXPECT_EQ(y.to_vector<float>(), ramp(size, 0.5));
  }
  // The empty grid is not a launch.
  EXPECT_EQ(device().counter(INGOT_COUNTER_LAUNCHES), 5U);
}

TEST_P(CallTest, WritesThroughAStridedView) {
  rt::Executable scale(device().get(), makeScale(device()));
  Array base = device().upload(Floats(5, -1));
  call(scale, device().upload(ramp(3)), 2, view(getData(base) + 4, {3}, {-2}));
  EXPECT_THAT(base.to_vector<float>(), ElementsAre(4, -1, 2, -1, 0));
}

TEST_P(CallTest, RefusesAnOutputOfTheWrongShape) {
  rt::Executable scale(device().get(), makeScale(device()));
  Array x = device().upload(ramp(3)), y = device().upload(ramp(4));
  EXPECT_FAILS(
      call(scale, x, 2, y), DATA,
      "argument 'y' of 'scale' has shape [4], but the result has shape [3]");
}

TEST_P(CallTest, RefusesAnArrayOfAnotherDevice) {
  rt::Executable scale(device().get(), makeScale(device()));
  Device other(GetParam() == "cpu" ? "sim" : "cpu");
  EXPECT_FAILS(call(scale, other.upload(ramp(3)), 2, Array()), DATA,
               "argument 'x' of 'scale': the array is on " + other.name() +
                   ", but the kernel runs on " + device().name());
}

TEST_P(CallTest, SharesArraysBetweenOpeningsOfOneDevice) {
  rt::Executable scale(device().get(), makeScale(device()));
  Device again(GetParam());
  Array y = again.allocate<float>({3});
  call(scale, again.upload(ramp(3)), 2, y);
  EXPECT_EQ(y.to_vector<float>(), ramp(3, 2));
}

TEST_P(CallTest, ChecksASparseViewAtFirstUse) {
  rt::Executable scale(device().get(), makeScaleValues(device()));
  Array indices = device().upload(Ints{0, 2, 1, 0});
  Array values = device().upload(Floats{3, 4}), y;
  auto *index = static_cast<int32_t *>(indices.layout().data);
  EXPECT_FAILS(
      call(scale, view_csr({1, 3}, 2, index, index + 2, getData(values)), 2, y),
      DATA,
      "argument 'x' of 'scale': sparse entry 1, at row 0 and column 0, is out "
      "of order");
  call(scale, view_csr({1, 3}, 2, index, index, getData(values)), 2, y);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(6, 8));
}

TEST_P(CallTest, WarmCallAllocatesNothing) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  Array x = device().upload(Floats(1000, 1));
  // In place, so that it needs a snapshot as well as workspace.
  call(twice, x, 2, x);
  uint64_t allocations = device().counter(INGOT_COUNTER_ALLOCATIONS);
  int64_t heapAllocations = countHeapAllocations();
  call(twice, x, 2, x);
  if (GetParam() != "sim") {
    EXPECT_EQ(countHeapAllocations(), heapAllocations);
  }
  EXPECT_EQ(device().counter(INGOT_COUNTER_ALLOCATIONS), allocations);
  EXPECT_EQ(x.to_vector<float>(), Floats(1000, 16));
}

TEST_P(CallTest, WorkspaceGrows) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  for (size_t size : {0, 10, 5000, 20}) {
    Array y;
    call(twice, device().upload(ramp(size)), 3, y);
    EXPECT_EQ(y.to_vector<float>(), ramp(size, 9));
  }
  EXPECT_EQ(device().counter(INGOT_COUNTER_BYTES_IN_USE), 4 * 5000U);
}

TEST_P(CallTest, ThreadsShareCodeButNotWorkspace) {
  rt::CompiledKernel kernel = makeScaleTwice(device());
  std::atomic<int> compilations = 0;
  kernel.getDeviceCode = [&, compile = kernel.getDeviceCode](int32_t index) {
    ++compilations;
    return compile(index);
  };
  rt::Executable twice(device().get(), kernel);
  Array x = device().upload(ramp(3000));

  std::vector<std::jthread> threads;
  for (int a = 1; a <= 4; ++a) {
    threads.emplace_back([&, a] {
      for (int repeat = 0; repeat < 50; ++repeat) {
        Array y;
        call(twice, x, a, y);
        ASSERT_EQ(y.to_vector<float>(), ramp(3000, a * a));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(compilations, 1);
  EXPECT_EQ(device().counter(INGOT_COUNTER_LAUNCHES), 4 * 50 * 2U);
}

TEST_P(CallTest, RetriesCodeThatFailedToCompile) {
  rt::CompiledKernel kernel = makeScale(device());
  bool isFirst = true;
  kernel.getDeviceCode = [&, compile = kernel.getDeviceCode](int32_t index) {
    if (std::exchange(isFirst, false))
      throw rt::Error(INGOT_ERROR_PROGRAM, "not this time");
    return compile(index);
  };
  rt::Executable scale(device().get(), kernel);
  Array x = device().upload(ramp(3)), y;
  EXPECT_FAILS(call(scale, x, 2, y), PROGRAM, "not this time");
  call(scale, x, 2, y);
  EXPECT_EQ(y.to_vector<float>(), ramp(3, 2));
  EXPECT_GT(device().counter(INGOT_COUNTER_COMPILE_NANOSECONDS), 0U);
}

TEST_P(CallTest, ReadsAnInputWholeBeforeOverwritingIt) {
  rt::Executable scale(device().get(), makeScale(device()));
  constexpr size_t Size = 200000;
  Array base = device().upload(ramp(Size));
  call(scale, view(getData(base) + Size - 1, {Size}, {-1}), 1, base);
  Floats expected = ramp(Size);
  std::ranges::reverse(expected);
  EXPECT_EQ(base.to_vector<float>(), expected);

  call(scale, view(getData(base) + 1, {Size - 2}), 1,
       view(getData(base) + 2, {Size - 2}));
  std::shift_right(expected.begin() + 1, expected.end(), 1);
  EXPECT_EQ(base.to_vector<float>(), expected);
}

TEST_P(CallTest, InterleavedViewsNeedNoSnapshot) {
  rt::Executable scale(device().get(), makeScale(device()));
  Array base = device().upload(ramp(6));
  call(scale, view(getData(base), {3}, {2}), 10,
       view(getData(base) + 1, {3}, {2}));
  EXPECT_THAT(base.to_vector<float>(), ElementsAre(0, 0, 2, 20, 4, 40));
  EXPECT_EQ(device().counter(INGOT_COUNTER_ALLOCATIONS), 1U);
}

TEST_P(CallTest, PlansWithoutRunning) {
  Array x = device().upload(ramp(128));
  auto values = makeValues(x, 2, 0);
  values[2] = {INGOT_VALUE_NONE};
  rt::CallPlan plan = rt::planCall(makeScaleTwice(Device("sim")), values);
  EXPECT_EQ(plan.workspaceBytes, 512);
  EXPECT_THAT(plan.launches, ElementsAre(testing::FieldsAre(0, 2, 64),
                                         testing::FieldsAre(0, 2, 64)));
  EXPECT_EQ(device().counter(INGOT_COUNTER_ALLOCATIONS), 1U);
}

} // namespace
} // namespace ingot::test
