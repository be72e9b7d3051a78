//===- Model.h - The regions of a solve, as functions ---------------------===//

#ifndef INGOT_PASSES_SOLVE_MODEL_H
#define INGOT_PASSES_SOLVE_MODEL_H

#include "dialects/ode/OdeOps.h"
#include "passes/solve/States.h"
#include "passes/support/Locals.h"

namespace ingot::ode {

/// Each call emits a copy of a region, for the parameters' current values.
///
/// A small array state is one state for each element here, so that the method
/// is scalar code, which stays in registers and runs in the lanes of a vector.
class Model {
public:
  /// Arrays are taken apart while they have at most `mostSplit` elements in
  /// all.
  Model(Locals &locals, SolveOp op, int64_t mostSplit);

  Emitter &getEmitter() const { return e; }
  mlir::Type getReal() const { return real; }
  Method getMethod() const { return SolveOp(op).getMethod(); }
  const States &getStart() const { return start; }
  bool isScalar() const;
  /// A scalar has none.
  llvm::ArrayRef<Val> getSizes(size_t state) const { return sizes[state]; }
  /// How many numbers the states are.
  Val getCount() const;
  bool isAlgebraic(size_t state) const { return algebraic[state]; }
  bool hasAlgebraic() const { return algebraic.any(); }
  bool hasNoise() const { return !noisyBody.empty(); }

  /// Stores the arrays, so that no reader computes them again.
  States keep(const States &states) const;
  /// `element` in the shape of a state.
  Val fill(size_t state, Val element) const;

  /// An algebraic state has what must be zero instead. Noise counts as zero.
  States getSlope(Val time, const States &states) const;
  /// With the noise of step `number`, whose size is `h`.
  States getNoisySlope(Val time, const States &states, Val number, Val h) const;
  /// How the slope changes in each of `directions`, which list a rate for the
  /// time and then for each state. In both, null is zero.
  llvm::SmallVector<States>
  differentiate(Val time, const States &states,
                llvm::ArrayRef<Vals> directions) const;
  States differentiateByTime(Val time, const States &states) const;
  /// Whether that has been reported to be impossible.
  bool hasFailed() const { return isBroken; }

  Vals evaluate(mlir::Region &region, Val time, const States &states,
                llvm::ArrayRef<Val> extra = {}) const;
  /// Changes `states` and the parameters. Returns whether to stop.
  Val handle(mlir::Region &handler, Val time, States &states,
             llvm::ArrayRef<Val> extra);

  /// The states and parameters as the op lists them.
  Vals assemble(llvm::ArrayRef<Val> states) const;

private:
  States takeApart(llvm::ArrayRef<Val> whole) const;
  void separateNoise();

  /// A state of the op's that has a derivative.
  struct Whole {
    /// It knows each size that is a constant.
    mlir::Type type;
    bool isSplit;
  };

  Emitter &e;
  SolveOp op;
  mlir::Type real;
  llvm::SmallVector<Whole> wholes;
  llvm::SmallVector<Vals> sizes;
  llvm::BitVector algebraic;
  States start;
  Vals parameters;
  /// Empty, or a body that also takes a step's number and the noise's scale.
  mutable mlir::Region noisyBody;
  mutable bool isBroken = false;
};

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_MODEL_H
