//===- LeakTest.cpp - Long use takes no more memory -----------------------===//

#include "test/api/OnEachDevice.h"

#include <malloc.h>

namespace {

ON_EACH_DEVICE(Leaks);

constexpr const char *Source = "kernel k(x, out y) { y = x - mean(x) }";

/// By how many bytes the heap grows over `count` runs, once pools have filled.
int64_t measureGrowth(int count, const std::function<void()> &run) {
  auto measure = [] {
    struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  };
  for (int warm = 0; warm < count / 10; ++warm)
    run();
  int64_t before = measure();
  for (int done = 0; done < count; ++done)
    run();
  return measure() - before;
}

TEST_P(Leaks, CallsLeaveNothing) {
  ingot::Kernel kernel = compile("kernel k(x, out y) { y = 2 * x }");
  ingot::Array x = device->upload(std::vector<float>{1, 2});
  uint64_t held = device->counter(INGOT_COUNTER_BYTES_IN_USE);
  EXPECT_LT(measureGrowth(device->name() == "sim" ? 10'000 : 100'000,
                          [&] { kernel(x, ingot::Array()); }),
            64 << 10);
  EXPECT_EQ(device->counter(INGOT_COUNTER_BYTES_IN_USE), held);
}

TEST_P(Leaks, ProgramsLeaveNothing) {
  ingot::Array x = device->upload(std::vector<float>{1, 2});
  EXPECT_LT(measureGrowth(1000, [&] { compile(Source)(x, ingot::Array()); }),
            256 << 10);
}

// Emitting never uses the cache, so each run goes through every pass.
TEST(LeaksOfTheCompiler, PassesLeaveNothing) {
  ingot::Device device("cpu");
  auto emit = [&] {
    ingot::Kernel kernel =
        ingot::compile("kernel k(x: f32[N], out y) { y = 2 * x }", device)["k"];
    ingot_text text = {};
    ASSERT_EQ(
        ingot_kernel_emit(kernel.get(), "ptx", "sm_90", nullptr, 0, &text),
        nullptr);
    ingot_text_release(&text);
  };
  EXPECT_LT(measureGrowth(1000, emit), 256 << 10);
}

} // namespace
