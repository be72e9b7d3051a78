//===- SimTest.cpp - What sim runs, and what it catches -------------------===//

#include "test/unit/runtime/Harness.h"

#include <cmath>
#include <numeric>

namespace ingot::test {
namespace {

using rt::ingotSimAccess;
using rt::ingotSimBarrier;
using rt::ingotSimShuffle;
using rt::ingotSimShuffleAmong;
using rt::ShuffleMode;
using Words = const uint64_t *;
using State = const rt::ThreadState *;

int32_t *getX(Words words) { return reinterpret_cast<int32_t *>(words[0]); }
int32_t *getY(Words words) { return reinterpret_cast<int32_t *>(words[1]); }
int32_t *getShared(State state) {
  return static_cast<int32_t *>(state->shared);
}
int32_t getIndex(State state) {
  return state->block * state->blockSize + state->thread;
}

int32_t load(const int32_t *address) {
  ingotSimAccess(address, 4, 4, false);
  return *address;
}

void store(int32_t *address, int32_t value) {
  ingotSimAccess(address, 4, 4, true);
  *address = value;
}

Ints countTo(int size) {
  Ints values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

rt::DeviceCode plain(rt::DeviceFunction function) {
  return {"probe", "", function};
}
rt::DeviceCode cooperative(rt::DeviceFunction function,
                           int64_t sharedBytes = 0) {
  return {"probe", "", function, sharedBytes, true};
}

/// Launches `code` with x = 0, 1, 2, ... and y = 0, one element of each per
/// thread, and returns y.
Ints run(const rt::DeviceCode &code, int grid, int block,
         const Device &sim = Device("sim")) {
  rt::Executable launch(sim.get(), makeLauncher(code));
  Array y = sim.upload(Ints(grid * block));
  call(launch, sim.upload(countTo(grid * block)), y, grid, block);
  return y.to_vector<int32_t>();
}

Device openWithSeed(const char *seed) {
  return openWithSetting("sim", "INGOT_SIM_SEED", seed);
}

TEST(SimTest, SeedDecidesTheOrderOfThreads) {
  // Each thread records its turn.
  static int32_t turn;
  auto getOrder = [](const char *seed) {
    turn = 0;
    return run(plain([](Words words, State state) {
                 store(getY(words) + getIndex(state), turn++);
               }),
               12, 40, openWithSeed(seed));
  };
  Ints order = getOrder("1");
  EXPECT_TRUE(std::ranges::is_permutation(order, countTo(480)));
  EXPECT_NE(order, countTo(480));
  EXPECT_EQ(order, getOrder("1"));
  EXPECT_NE(order, getOrder("2"));
  EXPECT_FAILS(openWithSeed("1x"), USAGE, "INGOT_SIM_SEED must be an integer");
}

template <bool HasBarrier> void reverseBlock(Words words, State state) {
  store(getShared(state) + state->thread, load(getX(words) + getIndex(state)));
  if (HasBarrier)
    ingotSimBarrier();
  store(getY(words) + getIndex(state),
        load(getShared(state) + state->blockSize - 1 - state->thread));
}

TEST(SimTest, BarrierOrdersSharedMemory) {
  Ints expected = countTo(3 * 1024);
  for (auto block = expected.begin(); block != expected.end(); block += 1024)
    std::reverse(block, block + 1024);
  EXPECT_EQ(run(cooperative(reverseBlock<true>, 4096), 3, 1024), expected);
  EXPECT_THAT(run(cooperative(reverseBlock<false>, 4096), 3, 1024),
              testing::Contains(0x7FFF7FFF));
}

template <ShuffleMode Mode> void shuffleBy3(Words words, State state) {
  store(getY(words) + getIndex(state),
        ingotSimShuffle(getIndex(state), 3, Mode));
}

TEST(SimTest, ShufflesAsPtxDoes) {
  Ints index = run(cooperative(shuffleBy3<ShuffleMode::Index>), 2, 64);
  Ints up = run(cooperative(shuffleBy3<ShuffleMode::Up>), 2, 64);
  Ints down = run(cooperative(shuffleBy3<ShuffleMode::Down>), 2, 64);
  Ints butterfly = run(cooperative(shuffleBy3<ShuffleMode::Xor>), 2, 64);
  for (int i = 0; i < 128; ++i) {
    EXPECT_EQ(index[i], i - i % 32 + 3);
    EXPECT_EQ(up[i], i % 32 < 3 ? i : i - 3);
    EXPECT_EQ(down[i], i % 32 > 28 ? i : i + 3);
    EXPECT_EQ(butterfly[i], i ^ 3);
  }
}

void shuffleAmong(uint32_t mask) {
  ingotSimShuffleAmong(mask, 0, 0, ShuffleMode::Xor);
}

TEST(SimTest, SomeLanesShuffleWithoutTheRest) {
  auto reverseEveryOtherEight = [](Words words, State state) {
    int64_t first = state->thread & 24;
    if (first % 16 != 0)
      store(getY(words) + getIndex(state),
            ingotSimShuffleAmong(0xFFU << first, getIndex(state), 7,
                                 ShuffleMode::Xor));
  };
  Ints found = run(cooperative(reverseEveryOtherEight), 1, 64);
  for (int i = 0; i < 64; ++i)
    EXPECT_EQ(found[i], i % 16 < 8 ? 0 : i ^ 7);

  auto disagree = [](Words, State state) {
    shuffleAmong(state->thread < 3 ? 0xF : 0xC);
  };
  EXPECT_FAILS(run(cooperative(disagree), 1, 4), DEVICE,
               "thread 0: waits at a shuffle that thread 3 never reaches");
  EXPECT_FAILS(run(cooperative([](Words, State) { shuffleAmong(1); }), 1, 2),
               DEVICE,
               "thread 1: waits for lanes that are not a run around its own");
}

TEST(SimTest, ReducesAcrossWarps) {
  auto sumBlock = [](Words words, State state) {
    uint32_t sum = load(getX(words) + getIndex(state));
    for (int distance = 16; distance > 0; distance /= 2)
      sum += ingotSimShuffle(sum, distance, ShuffleMode::Down);
    if (state->thread % 32 == 0)
      store(getShared(state) + state->thread / 32, sum);
    ingotSimBarrier();
    store(getY(words) + getIndex(state),
          load(getShared(state)) + load(getShared(state) + 1));
  };
  Ints expected(64, 63 * 64 / 2);
  expected.resize(128, 127 * 128 / 2 - 63 * 64 / 2);
  EXPECT_EQ(run(cooperative(sumBlock, 8), 2, 64), expected);
}

TEST(SimTest, ReportsThreadsThatNeverArrive) {
  auto skipBarrier = [](Words, State state) {
    if (state->thread != 40)
      ingotSimBarrier();
  };
  EXPECT_FAILS(run(cooperative(skipBarrier), 1, 64), DEVICE,
               "fault on sim in 'probe', block 0, thread 0: waits at a barrier "
               "that thread 40 never reaches");
  auto skipShuffle = [](Words, State state) {
    if (state->thread != 40)
      ingotSimShuffle(0, 1, ShuffleMode::Xor);
    ingotSimBarrier();
  };
  EXPECT_FAILS(run(cooperative(skipShuffle), 1, 64), DEVICE,
               "thread 32: waits at a shuffle that thread 40 never reaches");
  EXPECT_FAILS(run(plain(skipBarrier), 1, 2), DEVICE,
               "not marked as synchronizing");
}

TEST(SimTest, ReportsBadAccesses) {
  auto pastEnd = [](Words words, State state) {
    load(getX(words) + getIndex(state) + 1);
  };
  EXPECT_FAILS(run(plain(pastEnd), 2, 4), DEVICE,
               "block 1, thread 3: out-of-bounds read of 4 bytes at offset 32 "
               "in the elements of 'x' (32 bytes)");
  auto beforeStart = [](Words words, State) { store(getY(words) - 1, 0); };
  EXPECT_FAILS(
      run(plain(beforeStart), 1, 1), DEVICE,
      "out-of-bounds write of 4 bytes at offset -4 in the elements of 'y'");
  auto straddle = [](Words words, State) {
    ingotSimAccess(getX(words), 16, 16, false);
  };
  EXPECT_FAILS(run(plain(straddle), 1, 3), DEVICE, "out-of-bounds read of 16");
  auto misaligned = [](Words words, State) {
    ingotSimAccess(getX(words) + 1, 16, 16, false);
  };
  EXPECT_FAILS(run(plain(misaligned), 1, 8), DEVICE,
               "is not aligned to 16 bytes");
  auto writeInput = [](Words words, State) { store(getX(words), 0); };
  EXPECT_FAILS(run(plain(writeInput), 1, 1), DEVICE,
               "in the elements of 'x', which are read-only");
}

TEST(SimTest, StaysUsableAfterAFaultAmongWaitingThreads) {
  Device sim("sim");
  EXPECT_FAILS(run(cooperative(reverseBlock<true>, 252), 1, 64, sim), DEVICE,
               "thread 63: out-of-bounds write of 4 bytes at offset 252 in "
               "shared memory");
  EXPECT_THAT(run(cooperative(reverseBlock<true>, 12), 1, 3, sim),
              ElementsAre(2, 1, 0));
}

TEST(SimTest, PoisonsArraysAndReusedWorkspace) {
  Device sim("sim");
  EXPECT_THAT(sim.allocate<double>({3}).to_vector<double>(),
              testing::Each(testing::IsNan()));
  static int cleanReads;
  cleanReads = 0;
  rt::Executable scribble(
      sim.get(), makeHostOnly({}, [](rt::Call *call, rt::Slot *) {
        auto *workspace = static_cast<float *>(rt::ingotRtWorkspace(call, 4));
        cleanReads += !std::isnan(std::exchange(*workspace, 1));
        return true;
      }));
  call(scribble);
  call(scribble);
  EXPECT_EQ(cleanReads, 0);
}

TEST(SimTest, EnforcesTheLimitsOfAGpu) {
  auto idle = [](Words, State) {};
  EXPECT_FAILS(run(plain(idle), 1, 1025), DEVICE,
               "1025 threads in a block; a GPU allows 1024");
  EXPECT_FAILS(run(cooperative(idle, 65537), 1, 1), DEVICE,
               "65537 bytes of shared memory");
  Device sim("sim");
  rt::Executable launch(sim.get(), makeLauncher(plain(idle)));
  EXPECT_FAILS(
      call(launch, sim.upload(Ints()), sim.upload(Ints()), 1U << 31, 1), DEVICE,
      "2147483648 blocks");
}

} // namespace
} // namespace ingot::test
