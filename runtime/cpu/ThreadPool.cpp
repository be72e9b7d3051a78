//===- ThreadPool.cpp - Running a loop on every core ----------------------===//
//
// The caller works on its own loop, and waits only for workers that joined it.
// So a loop is never held up by a worker that is slow to wake or busy
// elsewhere.
//
//===----------------------------------------------------------------------===//

#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include <sched.h>
#include <unistd.h>

namespace ingot::rt {

int countUsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
    return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

struct ThreadPool::Loop {
  const Body &body;
  std::atomic<int64_t> next;
  int64_t end;
  int threadCount;
  /// Guarded by the pool's mutex.
  int activeWorkers = 0;

  /// Takes chunks until none is left. Each is a small share of what remains:
  /// long at first, to keep the counter quiet, and short at the end, so that
  /// uneven iterations still finish together.
  void drain(int worker) {
    constexpr int64_t ChunksPerThread = 8;
    int64_t begin = next;
    while (begin < end) {
      int64_t size =
          std::max<int64_t>(1, (end - begin) / (ChunksPerThread * threadCount));
      if (next.compare_exchange_weak(begin, begin + size)) {
        body(begin, begin + size, worker);
        begin = next;
      }
    }
  }
};

class ThreadPool::Workers {
public:
  ~Workers();

  /// Those of a parent process can be neither used nor destroyed.
  bool areInherited() const { return process != getpid(); }
  void run(Loop &loop);

private:
  void start(int threadCount);
  void serve(int worker);

  pid_t process = getpid();
  std::mutex mutex;
  std::condition_variable loopAdded;
  std::condition_variable workerLeft;
  std::vector<std::thread> workers;
  /// The loops that may have iterations left to take.
  std::vector<Loop *> loops;
  bool isStopping = false;
};

ThreadPool::Workers::~Workers() {
  {
    std::scoped_lock lock(mutex);
    isStopping = true;
  }
  loopAdded.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

void ThreadPool::Workers::start(int threadCount) {
  for (auto worker = static_cast<int>(workers.size()) + 1; worker < threadCount;
       ++worker) {
    try {
      workers.emplace_back([this, worker] { serve(worker); });
    } catch (const std::system_error &) {
      // The process is at its thread limit. Loops still finish with fewer.
      return;
    }
  }
}

void ThreadPool::Workers::serve(int worker) {
  std::unique_lock lock(mutex);
  while (true) {
    loopAdded.wait(lock, [&] { return isStopping || !loops.empty(); });
    if (isStopping)
      return;
    Loop *loop = loops[worker % loops.size()];
    ++loop->activeWorkers;
    lock.unlock();
    loop->drain(worker);
    lock.lock();
    std::erase(loops, loop);
    if (--loop->activeWorkers == 0)
      workerLeft.notify_all();
  }
}

void ThreadPool::Workers::run(Loop &loop) {
  std::unique_lock lock(mutex);
  start(loop.threadCount);
  loops.push_back(&loop);
  lock.unlock();
  loopAdded.notify_all();

  loop.drain(0);
  lock.lock();
  std::erase(loops, &loop);
  workerLeft.wait(lock, [&] { return loop.activeWorkers == 0; });
}

ThreadPool::~ThreadPool() {
  if (Workers *own = workers; own && !own->areInherited())
    delete own;
}

ThreadPool::Workers &ThreadPool::getWorkers() {
  Workers *found = workers;
  if (found && !found->areInherited())
    return *found;
  auto fresh = std::make_unique<Workers>();
  return workers.compare_exchange_strong(found, fresh.get()) ? *fresh.release()
                                                             : *found;
}

void ThreadPool::parallelFor(int64_t begin, int64_t end, const Body &body) {
  if (end - begin <= 1 || threadCount == 1) {
    body(begin, end, 0);
    return;
  }
  Loop loop = {body, begin, end, threadCount};
  getWorkers().run(loop);
}

} // namespace ingot::rt
