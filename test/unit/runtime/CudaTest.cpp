//===- CudaTest.cpp - Streams, graphs and contexts ------------------------===//

#include "test/unit/runtime/CudaFixture.h"

#include <thread>

namespace ingot::test {
namespace {

TEST_F(CudaTest, LeavesTheCallersContextAsItWas) {
  std::jthread([&] {
    rt::Executable scale(device().get(), makeScale(device()));
    Array y;
    call(scale, device().upload(ramp(3)), 2, y);
    EXPECT_EQ(y.to_vector<float>(), ramp(3, 2));
    void *current = this;
    callDriver("cuCtxGetCurrent", &current);
    EXPECT_EQ(current, nullptr);
  }).join();
}

TEST_F(CudaTest, RefusesAnUnknownSettingForGraphs) {
  EXPECT_FAILS(openWithSetting("cuda", "INGOT_CUDA_GRAPHS", "off"), USAGE,
               "INGOT_CUDA_GRAPHS must be 0 or 1, not 'off'");
}

TEST_F(CudaTest, RefusesViewsOfTheOtherSidesMemory) {
  Floats host = ramp(3);
  rt::Executable onGpu(device().get(), makeScale(device()));
  EXPECT_FAILS(call(onGpu, view(host.data(), {3}), 2, Array()), DATA,
               "argument 'x' of 'scale': the view is of host memory, but the "
               "kernel runs on cuda:0");

  Device cpu("cpu");
  Array x = device().upload(host);
  rt::Executable onCpu(cpu.get(), makeScale(cpu));
  EXPECT_FAILS(call(onCpu, view(getData(x), {3}), 2, Array()), DATA,
               "the view is of memory on cuda:0, but the kernel runs on cpu");
  EXPECT_FAILS(cpu.upload(std::span(getData(x), 3)), DATA,
               "already in GPU memory");
}

TEST_F(CudaTest, ArraysOutliveWorkOnTheCallersStream) {
  constexpr size_t Size = 1 << 24;
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  std::optional<Array> x = device().upload(Floats(Size, 1));
  Array y;
  for (int repeat = 0; repeat < 50; ++repeat)
    twice.call(makeValues(*x, repeat, y), stream);
  callDriver("cuStreamDestroy_v2", std::exchange(stream, nullptr));

  // The pool would hand the memory of x straight to this array.
  x.reset();
  Array other = device().upload(Floats(Size, -1));
  EXPECT_TRUE(y.to_vector<float>() == Floats(Size, 49 * 49));
}

TEST_F(CudaTest, DownloadWaitsForTheCallersStream) {
  constexpr size_t Size = 1 << 24;
  rt::Executable scale(device().get(), makeScale(device()));
  Array x = device().upload(Floats(Size, 1)), y;
  for (int repeat = 0; repeat < 200; ++repeat)
    scale.call(makeValues(x, repeat, y), stream);
  EXPECT_TRUE(y.to_vector<float>() == Floats(Size, 199));
}

TEST_F(CudaTest, WarmCallCanBeCaptured) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  Array x = device().upload(ramp(1000));
  auto enqueue = [&] { twice.call(makeValues(x, 2, x), stream); };
  enqueue();
  uint64_t allocations = device().counter(INGOT_COUNTER_ALLOCATIONS);
  captureAndRunTwice(enqueue);
  EXPECT_EQ(device().counter(INGOT_COUNTER_ALLOCATIONS), allocations);
  EXPECT_EQ(x.to_vector<float>(), ramp(1000, 4 * 4 * 4));
}

TEST_F(CudaTest, CallWarmedOnAnotherStreamCanBeCaptured) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  Array x = device().upload(ramp(1000));
  call(twice, x, 2, x);
  device().wait();
  captureAndRunTwice([&] { twice.call(makeValues(x, 2, x), stream); });
  EXPECT_EQ(x.to_vector<float>(), ramp(1000, 4 * 4 * 4));
}

TEST_F(CudaTest, WorkspaceOfFinishedStreamsIsFreed) {
  rt::Executable twice(device().get(), makeScaleTwice(device()));
  Array x = device().upload(ramp(1 << 20));
  // Room for the workspace of far fewer streams than there will be.
  constexpr uint64_t MostBytes = uint64_t{40} * sizeof(float) << 20;
  // Made together, since a handle that the driver gave out again would count as
  // a stream that is still in use.
  std::array<void *, 100> streams = {};
  for (void *&each : streams)
    callDriver("cuStreamCreate", &each, 0U);
  for (void *each : streams) {
    twice.call(makeValues(x, -1, x), each);
    callDriver("cuStreamSynchronize", each);
    callDriver("cuStreamDestroy_v2", each);
    ASSERT_LT(ingot_device_counter(device().get(), INGOT_COUNTER_BYTES_IN_USE),
              MostBytes);
  }
  EXPECT_EQ(x.to_vector<float>(), ramp(1 << 20));
}

TEST_F(CudaTest, OptsInToLargeSharedMemory) {
  // Passes 7 through the last word of 64 KiB.
  rt::DeviceCode code = {"probe", R"(
.version 6.3
.target sm_75
.address_size 64
.extern .shared .align 16 .b8 memory[];
.visible .entry probe(.param .u64 x, .param .u64 y) {
  .reg .u32 %value;
  .reg .u64 %y;
  st.volatile.shared.u32 [memory+65532], 7;
  ld.volatile.shared.u32 %value, [memory+65532];
  ld.param.u64 %y, [y];
  st.u32 [%y], %value;
  ret;
})",
                         nullptr, 65536};
  rt::Executable launch(device().get(), makeLauncher(code));
  Array y = device().upload(Ints{0});
  call(launch, device().upload(Ints()), y, 1, 1);
  EXPECT_THAT(y.to_vector<int32_t>(), ElementsAre(7));
}

TEST_F(CudaTest, SaysWhyCodeDoesNotLoad) {
  auto load = [&](const std::string &version, const std::string &body) {
    std::string ptx =
        ".version " + version +
        "\n.target sm_75\n.address_size 64\n.visible .entry probe() {" + body +
        "}";
    rt::Executable launch(device().get(), makeLauncher({"probe", ptx}));
    call(launch, device().upload(Ints()), device().upload(Ints()), 1, 1);
  };
  EXPECT_FAILS(load("6.3", "mov.u32 %undeclared, 1;"), DEVICE, "%undeclared");
  EXPECT_FAILS(load("99.0", "ret;"), DEVICE, "is too old for its PTX");
}

TEST_F(CudaTest, RecoversFromRunningOutOfMemory) {
  if (!std::getenv("INGOT_TEST_WHOLE_GPU"))
    GTEST_SKIP() << "for a moment this takes all memory from other programs; "
                    "set INGOT_TEST_WHOLE_GPU to run it";
  size_t free = 0, total = 0;
  callDriver("cuMemGetInfo_v2", &free, &total);
  EXPECT_FAILS(device().allocate<uint8_t>({total - (1 << 20)}), OUT_OF_MEMORY,
               " free of ");
  EXPECT_EQ(device().upload(ramp(3)).to_vector<float>(), ramp(3));
}

} // namespace
} // namespace ingot::test
