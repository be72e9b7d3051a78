//===- ProgressMeter.h - Wording how far a call has come ------------------===//

#ifndef INGOT_TOOLS_INGOT_PROGRESSMETER_H
#define INGOT_TOOLS_INGOT_PROGRESSMETER_H

#include "ingot/ingot.h"

#include <string>

namespace ingot::driver {

/// A line of at most `width` characters. `secondsLeft` is 0 if it is unknown.
std::string drawBar(double fraction, double seconds, double secondsLeft,
                    size_t width);

/// Words the status line from a series of tallies. How many ensembles a call
/// will solve is unknown, so the bar is that of the latest.
class ProgressMeter {
public:
  /// `start` is the tally as the call begins.
  explicit ProgressMeter(const ingot_tally &start)
      : start(start), workBegun(start.work_begun) {}

  /// A line of at most `width` characters, `seconds` into the call.
  std::string describe(const ingot_tally &now, double seconds, size_t width);

private:
  ingot_tally start;
  /// The latest ensemble's work is that between these two.
  uint64_t workBefore = 0;
  uint64_t workBegun;
  /// When that ensemble was first seen, and the work that was done by then.
  double firstSeen = 0;
  uint64_t doneWhenFirstSeen = 0;
};

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_PROGRESSMETER_H
