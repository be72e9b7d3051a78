//===- Dispatch.h - Many recorded launches as one -------------------------===//

#ifndef INGOT_RUNTIME_DISPATCH_H
#define INGOT_RUNTIME_DISPATCH_H

#include "runtime/Batch.h"
#include "runtime/RecordedCall.h"

#include <list>

namespace ingot::rt {

struct Dispatcher {
  DispatcherRequest request;
  std::unique_ptr<LoadedFunction> function;
};

/// The dispatchers of one kernel, compiled on demand. Thread-safe.
class DispatcherCache {
public:
  DispatcherCache(Device &device, Batcher::Compile compile)
      : device(device), compile(std::move(compile)) {}

  /// One that has at least the members and the words that are asked for.
  const Dispatcher &get(const DispatcherRequest &request);

private:
  const Dispatcher *find(const DispatcherRequest &request);

  Device &device;
  Batcher::Compile compile;
  /// Held while compiling, which must not hold up warm calls.
  std::mutex compileMutex;
  std::mutex listMutex;
  std::list<Dispatcher> dispatchers;
};

/// Collects steps that may run in any order, and enqueues them in few launches.
class StepMerger {
public:
  StepMerger(Device &device, DispatcherCache &dispatchers)
      : device(device), dispatchers(dispatchers) {}

  void add(const Executable &executable, RecordedCall &call,
           const Recording::Step &step) {
    pending.push_back({{&executable, step.function, step.count}, &call, &step});
  }
  void flush(Stream stream);
  /// Forgets what a failure left behind.
  void clear() { pending.clear(); }

private:
  struct Item {
    DispatcherRequest::Member member;
    RecordedCall *call;
    const Recording::Step *step;
  };

  size_t getLargestTable() const;
  bool goesAlone(const Item &item) const;
  void takeGroup();
  void launchGroup(Stream stream);

  Device &device;
  DispatcherCache &dispatchers;
  std::vector<Item> pending;
  /// The items that one dispatcher serves, and what they need of it.
  std::vector<Item> group;
  DispatcherRequest request;
  TableWriter table;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_DISPATCH_H
