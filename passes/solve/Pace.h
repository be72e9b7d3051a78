//===- Pace.h - Where each step ends --------------------------------------===//

#ifndef INGOT_PASSES_SOLVE_PACE_H
#define INGOT_PASSES_SOLVE_PACE_H

#include "passes/solve/Step.h"

namespace ingot::ode {

/// How far a trajectory has got. All of these are locals.
struct Position {
  /// Of the clock's type.
  Val time;
  States states, slope;
  /// An `i32`.
  Val steps;
};

/// What a run of steps must look out for.
struct Watch {
  /// A time that it must stay short of, or null.
  Val until;
  /// What `isAlarmed` remembers from one step to the next. It is a local.
  Vals &memory;
  /// Whether the step needs more than to be taken. Empty if none can.
  std::function<Val(const Step &, Vals &memory)> isAlarmed;
};

/// Chooses steps, fixed or adaptive, from a position to a *target*, on which
/// the last of them lands exactly.
class Pace {
public:
  /// If `hasStops`, some targets lie before `t1`, and the model may jump there.
  static std::unique_ptr<Pace> create(Locals &locals, const Model &model,
                                      SolveOp op, Position &now, bool hasStops);
  virtual ~Pace() = default;

  /// Fixed steps keep time in `f64`, so that it does not drift.
  static mlir::Type getClockType(SolveOp op);

  /// Heads for the first target. Adds its own locals.
  virtual void start(Val first) = 0;
  /// Heads for `next`, now that `fraction` of `span` has been used.
  virtual void restart(Val next, const Span &span, Val fraction) = 0;
  Val getTarget() const { return target; }
  /// Whether the next step is large enough to move time on.
  virtual Val canStep() const = 0;

  /// May move the position on by some uneventful steps, in a lean loop. It
  /// leaves at least one to take.
  virtual void cruise(Watch &watch) {}

  struct Attempt {
    std::unique_ptr<Step> step;
    Val isAccepted;
    /// Whether it failed for good, as a value is not finite.
    Val isFatal;
  };
  /// Emits and counts a step, but leaves the rest of the position as it is.
  virtual Attempt attempt() = 0;

protected:
  Pace(Locals &locals, const Model &model, SolveOp op, Position &now,
       bool hasStops)
      : locals(locals), e(locals.getEmitter()), model(model), op(op), now(now),
        hasStops(hasStops) {}

  /// The time of a first stage, clear of any jump at `time`.
  Val getFirstTime(Val time, Val size) const;
  /// The span of a step of `size` from the position.
  Span makeSpan(Val end, Val size, Val isLanding) const;

  Locals &locals;
  Emitter &e;
  const Model &model;
  SolveOp op;
  Position &now;
  bool hasStops;
  Val target;
};

/// A time of type `real` just beyond `time`, in the direction of `sign`.
Val nudge(Val time, mlir::Type real, Val sign);

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_PACE_H
