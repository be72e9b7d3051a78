//===- Crossing.h - Finding the times of an `ode.when` --------------------===//
//
// Each step is *screened*: the level is sampled on a cheap cubic, and the step
// is left alone unless the sign changes or the level bends by enough to reach
// zero. Otherwise the same test, on the method's interpolant, cuts the step
// into parts until each is nearly straight. So a pair of roots is found even if
// it falls between the samples. The first part with a root is narrowed by the
// Illinois method.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SOLVE_CROSSING_H
#define INGOT_PASSES_SOLVE_CROSSING_H

#include "passes/solve/Pace.h"

#include <limits>

namespace ingot::ode {

class Crossing {
public:
  /// `level` is a local of the caller's, for the level at the position.
  Crossing(Locals &locals, const Model &model, WhenOp op, Val &level,
           const Position &now);

  Val evaluate(Val time, const States &states) const;

  /// Whether the level may meet zero in `step`, at whose ends it is `start` and
  /// `end`. It is tested at three points between, or if `isHasty` at one.
  Val screen(const Step &step, Val start, Val end, bool isHasty) const;

  /// Looks for the first root in the step. `end` is the level at its end, and
  /// becomes what the next step is to start from if there is none.
  void search(const Interpolant &path, Val &end);
  /// Undoes `search`, for the next step.
  void forgetRoot();

  /// Where in the step the root is, or more than 1.
  Val getFraction() const { return root.fraction; }
  /// Whether it is too close to the one before to be told from it.
  Val pilesUp() const { return root.pilesUp; }

  /// Takes up the watch again after handlers have run at `fraction` of `span`.
  /// The level was `before` ahead of them.
  void resume(const Span &span, Val fraction, Val hasFired, Val before);

  /// For the caller to add, around each step, after `forgetRoot`.
  struct Root {
    Val fraction, pilesUp;
    /// The level just before it, and by how much that changes across it.
    Val side, quantum;
  } root;

private:
  /// By how many times its noise a level must move to rule out rounding.
  static constexpr int NoiseMargin = 16;
  static constexpr double NaN = std::numeric_limits<double>::quiet_NaN();

  /// A part of the step, as fractions of it, and the levels at its ends.
  struct Bracket {
    Val low, high, atLow, atHigh;
  };

  /// The level, unless it is held or at rest.
  Val settle(Val value, Val isHeld) const;
  Val sample(const Interpolant &path, Val fraction) const;
  Val fires(const Bracket &bracket) const;
  /// Whether the level runs against its chord at the end that is nearer zero.
  /// That shows a corner, as of a distance, which little else of it may.
  Val turnsBack(const Interpolant &path, const Bracket &bracket) const;
  /// Moves `bracket` to the first part of the step that holds a root, if any.
  Val isolate(const Interpolant &path, Bracket &bracket);
  void narrow(const Interpolant &path, Bracket &bracket);

  // These, and `resume`, are in Departure.cpp.
  /// Whether the handler changes nothing that steers the trajectory or the
  /// level, as when it only counts. Such events cannot pile up.
  bool isPassive();
  /// How much the rounding of its inputs moves the level, which is `value`.
  Val measureNoise(Val value) const;
  struct Heading {
    /// Whether the trajectory goes on through the root.
    Val passes;
    Val isStill;
    /// In how many steps the level leaves its noise.
    Val reach;
  };
  Heading findHeading(const Span &span, Val onRoot, Val noise, Val margin);

  Locals &locals;
  Emitter &e;
  const Model &model;
  WhenOp op;
  Val &level;
  const Position &now;
  /// Until this time a level that is smaller counts as unchanged. NaN if there
  /// is none.
  Val holdEnd;
  /// In `search`: that as a fraction of the step, and the least that counts.
  Val heldFraction, resolution;
};

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_CROSSING_H
