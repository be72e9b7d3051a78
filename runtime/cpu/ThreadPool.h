//===- ThreadPool.h - Running a loop on every core ------------------------===//

#ifndef INGOT_RUNTIME_CPU_THREADPOOL_H
#define INGOT_RUNTIME_CPU_THREADPOOL_H

#include <atomic>
#include <cstdint>
#include <functional>

namespace ingot::rt {

/// The number of cores that this process may run on.
int countUsableCores();

class ThreadPool {
public:
  /// Runs iterations from `begin` up to `end`, and does not throw. `worker` is
  /// less than the thread count, and differs between the loop's threads.
  using Body = std::function<void(int64_t begin, int64_t end, int worker)>;

  /// The count includes the caller's thread. The others start with the first
  /// loop.
  explicit ThreadPool(int threadCount) : threadCount(threadCount) {}
  ~ThreadPool();

  int getThreadCount() const { return threadCount; }

  /// Returns when every iteration has run. Several threads may call it at once.
  void parallelFor(int64_t begin, int64_t end, const Body &body);

private:
  struct Loop;
  class Workers;

  Workers &getWorkers();

  int threadCount;
  /// Made by the first loop of each process, since a fork copies no threads.
  std::atomic<Workers *> workers = nullptr;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_CPU_THREADPOOL_H
