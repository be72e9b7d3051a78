//===- Warnings.cpp - Telling of trajectories that failed -----------------===//

#include "tools/ingot/Warnings.h"

#include <array>

namespace ingot::driver {
namespace {

struct Cause {
  uint64_t ingot_tally::*count;
  const char *advice;
};

constexpr std::array<Cause, 4> Causes = {{
    {&ingot_tally::out_of_steps,
     "ran out of steps (status 2): raise max_steps, or loosen rtol and atol; "
     "if the model is stiff, use method = \"rodas5p\"; its events may also "
     "chatter"},
    {&ingot_tally::step_too_small,
     "needed too small a step (status 3): look for a singularity or for events "
     "that pile up, loosen rtol and atol, or solve in f64"},
    {&ingot_tally::not_finite,
     "became NaN or infinite (status 4): check the inputs and the model's "
     "domain, or lower dt"},
    {&ingot_tally::inconsistent,
     "could not meet the algebraic equations (status 5): start nearer a "
     "solution, and check that they determine the states with no derivative"},
}};

} // namespace

void warnOfFailures(std::ostream &stream, const ingot_tally &before,
                    const ingot_tally &after) {
  uint64_t failed = 0;
  for (const Cause &cause : Causes)
    failed += after.*cause.count - before.*cause.count;
  if (failed == 0)
    return;
  uint64_t total = after.trajectories - before.trajectories;
  stream << "ingot: warning: " << failed << " of " << total
         << (total == 1 ? " trajectory" : " trajectories")
         << " failed; the solution's `status` says which\n";
  for (const Cause &cause : Causes)
    if (uint64_t count = after.*cause.count - before.*cause.count)
      stream << "  " << count << ' ' << cause.advice << '\n';
}

} // namespace ingot::driver
