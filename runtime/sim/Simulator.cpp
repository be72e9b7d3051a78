//===- Simulator.cpp - Running a GPU launch on the host -------------------===//
//
// Blocks run one at a time. Within a block, a thread chosen at random from
// those that can run goes on until it ends, or reaches a barrier or a shuffle.
// So one warp can get far ahead of another, as it can on a GPU, and a missing
// barrier shows as a wrong result. If no thread can run while some are waiting,
// they wait for threads that will never come, which is a fault.
//
// Exceptions cannot unwind through generated code, so a thread that has to stop
// early leaves it by `longjmp`. No frame that this skips has a destructor.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Simulator.h"

#include "runtime/HostDevice.h"
#include "runtime/Message.h"
#include "runtime/sim/FiberStack.h"
#include "runtime/sim/MemoryMap.h"
#include "runtime/sim/Poison.h"

#include <boost/context/fiber.hpp>

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <functional>
#include <numeric>
#include <random>

namespace ingot::rt {
namespace {

using Fiber = boost::context::fiber;

enum class Waiting : uint8_t { No, AtBarrier, AtShuffle };

struct Thread {
  bool waitsWith(const Thread &peer) const {
    return waiting == peer.waiting && group.data() == peer.group.data() &&
           group.size() == peer.group.size();
  }

  ThreadState state;
  Waiting waiting = Waiting::No;
  std::jmp_buf exit;
  /// The thread while it is suspended, and the scheduler while it runs.
  Fiber other;

  /// Those that it waits for, itself included.
  std::span<Thread> group;
  /// What it brought to the shuffle that it waits at, and what it takes away.
  ShuffleMode mode;
  int32_t operand;
  uint32_t sent;
  uint32_t received;
};

class Simulator {
public:
  Simulator(const DeviceCode &code, const Launch &launch, uint64_t seed);
  ~Simulator();

  void run();

  // Called by the running thread.
  void access(const Access &access) {
    if (!memory.allows(access)) [[unlikely]]
      fault([&] { return memory.explain(access); });
  }
  void barrier();
  /// Lanes of `mask` that are past the end of the block take no part.
  uint32_t shuffle(uint32_t mask, uint32_t value, int32_t operand,
                   ShuffleMode mode);

private:
  void startFibers();
  void runBlock(int64_t block);
  void runThread(Thread &thread);
  void resume(Thread &thread);
  void checkNoneIsWaiting();

  void arrive(Waiting where, std::span<Thread> group);
  void wake(std::span<Thread> group);
  void suspend();
  void exchange(std::span<Thread> lanes);
  std::span<Thread> getWarp(const Thread &thread);

  template <typename Describe> [[noreturn]] void fault(Describe describe);
  [[noreturn]] void abandonThread();
  [[noreturn]] void report(const Thread &thread, const std::string &what);

  const DeviceCode &code;
  const Launch &launch;
  std::mt19937_64 random;
  std::vector<SharedWord> shared;
  MemoryMap memory;

  std::vector<Thread> threads;
  std::vector<Thread *> runnable;
  Thread *running = nullptr;
  size_t atBarrier = 0;

  std::exception_ptr failure;
  bool isStopping = false;
};

thread_local Simulator *current = nullptr;

} // namespace

Simulator::Simulator(const DeviceCode &code, const Launch &launch,
                     uint64_t seed)
    : code(code), launch(launch), random(seed),
      shared(SharedWord::countFor(code.sharedBytes)),
      threads(launch.blockSize) {
  // Each access scans them in order.
  memory.add(
      {ByteRange::of(shared.data(), code.sharedBytes), true, "shared memory"});
  for (const Region &region : launch.regions)
    memory.add(region);
  // Threads add to this, and must not throw.
  runnable.reserve(threads.size());
  for (int64_t index = 0; index < launch.blockSize; ++index)
    threads[index].state = {index, 0, launch.blockSize, launch.gridSize,
                            shared.data()};
  current = this;
}

Simulator::~Simulator() {
  // Destroying a suspended fiber would unwind its stack, so run each to its
  // end.
  isStopping = true;
  for (Thread &thread : threads) {
    if (thread.other)
      resume(thread);
  }
  current = nullptr;
}

/// A fiber plays the same thread of every block, so its stack is made once.
void Simulator::startFibers() {
  for (Thread &thread : threads) {
    thread.other = Fiber(std::allocator_arg,
                         FiberStack{static_cast<size_t>(thread.state.thread)},
                         [this, &thread](Fiber &&scheduler) {
                           thread.other = std::move(scheduler);
                           while (!isStopping) {
                             runThread(thread);
                             if (!isStopping)
                               thread.other = std::move(thread.other).resume();
                           }
                           return std::move(thread.other);
                         });
  }
}

void Simulator::run() {
  if (code.synchronizes)
    startFibers();

  // Stepping by a number coprime to the grid's size visits every block once,
  // with no table of what may be 2^31 blocks.
  auto count = static_cast<uint64_t>(launch.gridSize);
  uint64_t block = random() % count;
  uint64_t step = random() % count;
  while (std::gcd(step, count) != 1)
    ++step;
  for (uint64_t i = 0; i < count; ++i, block = (block + step) % count)
    runBlock(static_cast<int64_t>(block));
}

void Simulator::runBlock(int64_t block) {
  poison(shared.data(), code.sharedBytes);
  for (Thread &thread : threads) {
    thread.state.block = block;
    runnable.push_back(&thread);
  }
  while (!runnable.empty()) {
    std::swap(runnable[random() % runnable.size()], runnable.back());
    Thread &thread = *runnable.back();
    runnable.pop_back();
    if (code.synchronizes)
      resume(thread);
    else
      runThread(thread);
    if (failure)
      std::rethrow_exception(failure);
  }
  checkNoneIsWaiting();
}

void Simulator::runThread(Thread &thread) {
  running = &thread;
  if (setjmp(thread.exit) == 0)
    code.function(launch.words.data(), &thread.state);
}

void Simulator::abandonThread() { std::longjmp(running->exit, 1); }

void Simulator::resume(Thread &thread) {
  running = &thread;
  thread.other = std::move(thread.other).resume();
}

void Simulator::suspend() {
  Thread &thread = *running;
  thread.other = std::move(thread.other).resume();
  if (isStopping)
    abandonThread();
}

void Simulator::report(const Thread &thread, const std::string &what) {
  fail(INGOT_ERROR_DEVICE, "fault on sim in '", code.name, "', block ",
       thread.state.block, ", thread ", thread.state.thread, ": ", what);
}

template <typename Describe> void Simulator::fault(Describe describe) {
  try {
    report(*running, describe());
  } catch (...) {
    failure = std::current_exception();
  }
  abandonThread();
}

void Simulator::checkNoneIsWaiting() {
  // A stalled shuffle comes first, since it may be what a barrier waits for.
  for (Waiting where : {Waiting::AtShuffle, Waiting::AtBarrier}) {
    auto waiter = std::ranges::find(threads, where, &Thread::waiting);
    if (waiter == threads.end())
      continue;
    bool isShuffle = where == Waiting::AtShuffle;
    auto absent = std::ranges::find_if_not(
        waiter->group, std::bind_front(&Thread::waitsWith, waiter));
    report(*waiter,
           concat("waits at a ", isShuffle ? "shuffle" : "barrier",
                  " that thread ", absent->state.thread, " never reaches"));
  }
}

void Simulator::arrive(Waiting where, std::span<Thread> group) {
  if (!code.synchronizes)
    fault([] {
      return "a barrier or shuffle in a function not marked as synchronizing";
    });
  running->waiting = where;
  running->group = group;
}

void Simulator::wake(std::span<Thread> group) {
  for (Thread &thread : group) {
    thread.waiting = Waiting::No;
    runnable.push_back(&thread);
  }
}

void Simulator::barrier() {
  arrive(Waiting::AtBarrier, threads);
  if (++atBarrier == threads.size()) {
    atBarrier = 0;
    wake(threads);
  }
  suspend();
}

std::span<Thread> Simulator::getWarp(const Thread &thread) {
  int64_t first = thread.state.thread / WarpSize * WarpSize;
  return std::span(threads).subspan(
      first, std::min<int64_t>(WarpSize, launch.blockSize - first));
}

static int32_t getSourceLane(int32_t lane, int32_t operand, ShuffleMode mode) {
  // PTX reads only the operand's low five bits.
  operand &= WarpSize - 1;
  switch (mode) {
  case ShuffleMode::Index:
    return operand;
  case ShuffleMode::Up:
    return lane >= operand ? lane - operand : lane;
  case ShuffleMode::Down:
    return lane + operand < WarpSize ? lane + operand : lane;
  case ShuffleMode::Xor:
    return lane ^ operand;
  case ShuffleMode::Ballot:
    break;
  }
  return lane;
}

void Simulator::exchange(std::span<Thread> lanes) {
  auto first = static_cast<int32_t>(lanes.front().state.thread % WarpSize);
  uint32_t votes = 0;
  for (size_t voter = 0; voter < lanes.size(); ++voter)
    votes |= (lanes[voter].sent & 1) << (first + voter);
  int32_t lane = first;
  for (Thread &thread : lanes) {
    if (thread.mode != running->mode)
      fault([&] {
        return concat("shuffles in a different mode from thread ",
                      thread.state.thread);
      });
    // A GPU leaves undefined the value of a lane that takes no part.
    size_t source = getSourceLane(lane++, thread.operand, thread.mode) - first;
    thread.received = source < lanes.size() ? lanes[source].sent : PoisonWord;
    if (thread.mode == ShuffleMode::Ballot)
      thread.received = votes;
  }
}

uint32_t Simulator::shuffle(uint32_t mask, uint32_t value, int32_t operand,
                            ShuffleMode mode) {
  Thread &thread = *running;
  std::span<Thread> warp = getWarp(thread);
  size_t first = std::countr_zero(mask), count = std::popcount(mask);
  if ((mask >> thread.state.thread % WarpSize & 1) == 0 ||
      first + count != size_t{WarpSize} - std::countl_zero(mask))
    fault([] { return "waits for lanes that are not a run around its own"; });
  arrive(Waiting::AtShuffle,
         warp.subspan(first, std::min(count, warp.size() - first)));
  thread.mode = mode;
  thread.operand = operand;
  thread.sent = value;

  if (std::ranges::all_of(thread.group,
                          std::bind_front(&Thread::waitsWith, &thread))) {
    exchange(thread.group);
    wake(thread.group);
  }
  suspend();
  return thread.received;
}

void simulate(const DeviceCode &code, const Launch &launch, uint64_t seed) {
  // A GPU may give such a function any number of blocks.
  std::mt19937_64 random(seed);
  Launch fitted = launch;
  if (code.isElastic)
    fitted.gridSize =
        std::uniform_int_distribution<int64_t>(1, launch.gridSize)(random);
  // One block is resident at a time.
  if (code.isCooperative)
    fitted.gridSize = 1;
  Simulator(code, fitted, seed).run();
}

void ingotSimAccess(const void *address, int64_t bytes, int64_t alignment,
                    bool isWrite) {
  current->access(
      {reinterpret_cast<uintptr_t>(address), bytes, alignment, isWrite});
}

void ingotSimBarrier() { current->barrier(); }

uint32_t ingotSimShuffleAmong(uint32_t mask, uint32_t value, int32_t operand,
                              ShuffleMode mode) {
  return current->shuffle(mask, value, operand, mode);
}

uint32_t ingotSimShuffle(uint32_t value, int32_t operand, ShuffleMode mode) {
  return current->shuffle(UINT32_MAX, value, operand, mode);
}

} // namespace ingot::rt
