//===- Machines.cpp - Target machines, kept between compilations ----------===//

#include "codegen/backend/Machines.h"

#include "llvm/ADT/StringMap.h"

#include <mutex>

using namespace llvm;
using namespace ingot;

namespace {
struct Pool {
  std::mutex mutex;
  StringMap<SmallVector<std::unique_ptr<TargetMachine>>> idle;
};
} // namespace

codegen::BorrowedMachine
codegen::borrowMachine(StringRef kind,
                       function_ref<std::unique_ptr<TargetMachine>()> make) {
  static Pool pool;
  std::unique_lock lock(pool.mutex);
  auto &idle = pool.idle[kind];
  std::unique_ptr<TargetMachine> machine =
      idle.empty() ? nullptr : idle.pop_back_val();
  lock.unlock();
  if (!machine)
    machine = make();
  return {machine.release(), [&idle](TargetMachine *returned) {
            std::scoped_lock returning(pool.mutex);
            idle.emplace_back(returned);
          }};
}
