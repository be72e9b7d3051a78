//===- Step.h - One step, of any method -----------------------------------===//

#ifndef INGOT_PASSES_SOLVE_STEP_H
#define INGOT_PASSES_SOLVE_STEP_H

#include "dialects/ode/Tableaus.h"
#include "passes/solve/Model.h"

namespace ingot::ode {

/// The times of a step. Its ends have the clock's type, which may be wider than
/// the states'.
struct Span {
  Val getTime(Val fraction) const;
  /// Likewise for a stage, in the states' type.
  Val getStageTime(double fraction) const;
  /// The least fraction of the step that both time and states can tell from 0.
  Val getResolution() const;

  Val start, end;
  /// Of the states' type.
  Val size;
  /// The times of the stages at the ends, which keep clear of a jump there.
  Val firstTime, lastTime;
};

/// The states within a step, in the form that `DenseOutput` describes.
class Interpolant {
public:
  /// The cubic through both ends, with their slopes.
  Interpolant(const Span &span, const States &start, const States &startSlope,
              const States &end, const States &endSlope);
  Interpolant(const Span &span, const States &start, const States &end,
              llvm::ArrayRef<States> terms);

  const Span &getSpan() const { return span; }
  States evaluate(Val fraction) const;
  /// Likewise, but with the very bits of the end at 1.
  States evaluateExactly(Val fraction) const {
    return selectStates(equal(fraction, 1), end, evaluate(fraction));
  }

private:
  Span span;
  States start, end;
  llvm::SmallVector<States> terms;
};

/// What a step starts from.
struct Outset {
  Span span;
  States states, slope;
  /// How many steps came before, as an `i32`.
  Val number;
  /// Whether most steps have this size.
  bool isFixed;
};

/// One step, whose stages have been emitted. A stage that nothing asks for is
/// dead code.
class Step {
public:
  static std::unique_ptr<Step> emit(const Model &model, const Outset &from);
  virtual ~Step() = default;

  const Span &getSpan() const { return span; }
  const States &getEnd() const { return end; }
  const States &getEndSlope() const { return endSlope; }
  /// The embedded estimate of the error in `getEnd`, if the method has one.
  virtual States getError() const { return {}; }

  /// Emits the method's own interpolant, with any stages that only it needs.
  virtual Interpolant interpolate() const = 0;
  /// The states at a fixed fraction of the step, at little cost.
  virtual States sketch(double fraction) const;

protected:
  Step(const Model &model, const Outset &from)
      : model(model), span(from.span), start(from.states) {}

  const Model &model;
  Span span;
  States start, end, endSlope;
};

// The families of methods, each of which has a file.
std::unique_ptr<Step> emitRungeKuttaStep(const Model &model,
                                         const Outset &from);
std::unique_ptr<Step> emitRosenbrockStep(const Model &model,
                                         const Outset &from);

/// The end of a fixed step of an explicit method, with as few trips through
/// memory as array states allow. It has the same bits.
States takeLeanStep(const Model &model, const Span &span, const States &start);

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_STEP_H
