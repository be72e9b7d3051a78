//===- CpuTest.cpp - The cpu device and its threads -----------------------===//

#include "test/unit/runtime/Harness.h"

#include "runtime/cpu/ThreadPool.h"

#include <atomic>
#include <latch>
#include <numeric>
#include <thread>

namespace ingot::test {
namespace {

TEST(ThreadPoolTest, RunsEachIterationOnceForEachCaller) {
  rt::ThreadPool pool(4);
  auto runLoops = [&] {
    for (int size = 0; size < 3000; size += 1 + size / 8) {
      Ints visits(size);
      pool.parallelFor(0, size, [&](int64_t begin, int64_t end, int) {
        for (int64_t i = begin; i < end; ++i)
          ++visits[i];
      });
      ASSERT_EQ(visits, Ints(size, 1));
    }
  };
  std::jthread first(runLoops), second(runLoops);
}

TEST(ThreadPoolTest, UsesEveryThreadAtOnce) {
  rt::ThreadPool pool(4);
  std::latch together(4);
  Ints workers(4);
  pool.parallelFor(0, 4, [&](int64_t begin, int64_t, int worker) {
    workers[begin] = worker;
    together.arrive_and_wait();
  });
  EXPECT_THAT(workers, testing::UnorderedElementsAre(0, 1, 2, 3));
}

TEST(CpuTest, RunsEachBlockOnceWithItsOwnSharedMemory) {
  auto addBlock = [](const uint64_t *words, const rt::ThreadState *state) {
    auto *shared = static_cast<volatile int32_t *>(state->shared);
    *shared = static_cast<int32_t>(state->block);
    reinterpret_cast<int32_t *>(words[1])[state->block] += *shared + 1;
  };
  Device cpu("cpu");
  rt::Executable launch(cpu.get(), makeLauncher({"add", "", addBlock, 4}));
  // Large grids follow small ones, so that they start inline and then spread.
  for (int size : {2, 2, 2, 500000, 500000, 3, 3, 3, 300000}) {
    Array y = cpu.upload(Ints(size, -1));
    call(launch, cpu.upload(Ints()), y, size, 1);
    Ints expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    ASSERT_EQ(y.to_vector<int32_t>(), expected);
  }
}

} // namespace
} // namespace ingot::test
