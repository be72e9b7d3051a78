//===- Stopwatch.h - Time added up over several stretches -----------------===//

#ifndef INGOT_TOOLS_INGOT_STOPWATCH_H
#define INGOT_TOOLS_INGOT_STOPWATCH_H

#include <chrono>

namespace ingot::driver {

class Stopwatch {
public:
  /// Returns `work()`, and adds the time that it took.
  decltype(auto) time(const auto &work) {
    struct Lap {
      ~Lap() { total += Clock::now() - start; }
      Clock::duration &total;
      Clock::time_point start = Clock::now();
    } lap{total};
    return work();
  }

  std::chrono::nanoseconds getTotal() const { return total; }

private:
  using Clock = std::chrono::steady_clock;
  Clock::duration total{};
};

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_STOPWATCH_H
