//===- Events.h - Running the handlers of a solve -------------------------===//

#ifndef INGOT_PASSES_SOLVE_EVENTS_H
#define INGOT_PASSES_SOLVE_EVENTS_H

#include "passes/solve/Crossing.h"
#include "passes/solve/Recorder.h"
#include "passes/solve/Timetable.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

namespace ingot::ode {

/// Why a trajectory has ended before its time, if it has.
class Ending {
public:
  explicit Ending(Locals &locals)
      : status(
            locals.getEmitter().integer(locals.getEmitter().getI32Type(), 0)) {
    locals.add({&status});
  }

  Val isRunning() const { return equal(status, 0); }
  /// The first cause stands.
  void endIf(Val condition, Status cause) {
    status = select(condition & isRunning(),
                    int64_t{llvm::to_underlying(cause)}, status);
  }
  Val getStatus() const { return status; }

private:
  Val status;
};

/// The `when`, `after_step` and `at` clauses of a solve, and its log.
class Events {
public:
  /// `log` is null if nothing reads it.
  Events(Locals &locals, Model &model, SolveOp op, Position &now,
         Ending &ending, Val direction, Recorder *log);

  bool hasStops() const { return !timetables.empty(); }

  /// Whether anything but the time can set an event off.
  bool watchesStates() const;
  Val getCount() const { return count; }

  void fireAtStart();
  void startWatching();
  /// The next time at which a step must end, or else `end`.
  Val findTarget(Val end) const;
  /// The last time that may be meant for the same as `time`, which is that of
  /// an `at`.
  Val allowForRounding(Val time) const;
  Watch getWatch();

  /// What has been found out about an accepted step.
  struct Finding {
    /// For each crossing, its level at the end and whether to search for roots.
    Vals levels, suspicions;
    Val isSuspect;
  };
  /// Adds locals to the caller's scope.
  void screen(const Step &step, Finding &finding);
  /// The fraction of the step up to its first root, or 1.
  Val search(const Interpolant &path, Finding &finding);
  /// Fires the events that are due, now that the position is at `fraction` of
  /// `span`. Returns whether its slope is out of date.
  Val fire(const Span &span, Val fraction, Finding &finding);
  /// Takes up the watch again, once that has been put right.
  void resume(const Span &span, Val fraction, const Finding &finding);

  /// Fills the rest of the log.
  void finish();

private:
  void handle(size_t id, mlir::Region &handler, llvm::ArrayRef<Val> extra = {});
  void fireTimed(size_t id, AtOp clause);
  /// Calls `visit` with each clause and the number that it has, if an event.
  void forEachClause(llvm::function_ref<void(mlir::Operation &, size_t)> visit);

  Locals &locals;
  Emitter &e;
  Model &model;
  SolveOp op;
  Position &now;
  Ending &ending;
  Val direction;
  Recorder *log;
  llvm::MapVector<mlir::Operation *, std::unique_ptr<Timetable>> timetables;
  std::deque<Crossing> crossings;
  /// For each crossing: its level, and in a step whether it has fired.
  Vals levels, fired;
  Val count;
};

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_EVENTS_H
