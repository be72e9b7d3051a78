//===- ProgressMeter.cpp - Wording how far a call has come ----------------===//

#include "tools/ingot/ProgressMeter.h"

#include "tools/io/Error.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ingot::driver {

/// "0:07" or "1:02:03".
static std::string formatTime(double seconds) {
  auto whole = static_cast<int64_t>(std::min(seconds, 1e9));
  auto twoDigits = [](int64_t n) { return io::concat(":", n / 10, n % 10); };
  if (whole < 3600)
    return io::concat(whole / 60, twoDigits(whole % 60));
  return io::concat(whole / 3600, twoDigits(whole / 60 % 60),
                    twoDigits(whole % 60));
}

std::string drawBar(double fraction, double seconds, double secondsLeft,
                    size_t width) {
  std::string text = io::concat(static_cast<int>(100 * fraction), "%, ",
                                formatTime(seconds), " elapsed");
  if (secondsLeft > 0)
    text += ", about " + formatTime(std::ceil(secondsLeft)) + " left";

  // The bar's length does not follow the text's, so that it stays still.
  constexpr size_t RoomForText = 45, Shortest = 10, Longest = 30;
  if (width >= RoomForText + Shortest) {
    size_t length = std::min(width - RoomForText, Longest);
    std::string bar(static_cast<size_t>(fraction * length), '#');
    bar.resize(length, '.');
    text = "[" + bar + "] " + text;
  }
  return text.substr(0, width);
}

/// Counts that are read while kernels run need not be in order.
static double subtract(uint64_t a, uint64_t b) {
  return a > b ? static_cast<double>(a - b) : 0;
}

std::string ProgressMeter::describe(const ingot_tally &now, double seconds,
                                    size_t width) {
  if (now.work_begun != workBegun) {
    workBefore = std::exchange(workBegun, now.work_begun);
    firstSeen = seconds;
    doneWhenFirstSeen = now.work_done;
  }
  std::string elapsed = formatTime(seconds) + " elapsed";
  if (workBegun == start.work_begun)
    return ("running, " + elapsed).substr(0, width);
  // A loop of short ensembles would make a bar that only flickers.
  constexpr double SecondsToSettle = 0.5;
  double watched = seconds - firstSeen;
  if (watched < SecondsToSettle)
    return io::concat("running, ", elapsed, ", ",
                      now.trajectories - start.trajectories, " trajectories")
        .substr(0, width);

  double left = subtract(workBegun, now.work_done);
  double fraction = std::max(1 - left / subtract(workBegun, workBefore), 0.0);
  double done = subtract(now.work_done, doneWhenFirstSeen);
  return drawBar(fraction, seconds, done > 0 ? watched * left / done : 0,
                 width);
}

} // namespace ingot::driver
