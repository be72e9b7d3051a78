//===- Differentiator.h - Forward-mode differentiation ----------*- C++ -*-===//
//
// It copies `array`, `ode`, `scf` and scalar ops, and beside each value emits
// its *tangents*: the rates at which it changes in some directions. All
// directions share one copy, so a loop or a solve runs once for them all. A
// tangent that is zero whatever the values are is never emitted.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_TANGENT_DIFFERENTIATOR_H
#define INGOT_DIALECTS_TANGENT_DIFFERENTIATOR_H

#include "dialects/array/ArrayOps.h"

#include "mlir/IR/IRMapping.h"

namespace ingot::tangent {

/// A value, and its tangent in each direction. One that is null is known to be
/// zero; any other has the value's type.
struct Dual {
  Val getOrZeros(size_t direction) const;
  bool moves() const {
    return llvm::any_of(tangents,
                        [](Val tangent) { return !tangent.isNull(); });
  }

  Val value;
  Vals tangents;
};
using Duals = llvm::SmallVector<Dual, 0>;

/// Whether `op` is an `array.variable` for the same one as `variable`.
inline bool isSameVariable(array::VariableOp variable, mlir::Operation *op) {
  auto other = llvm::dyn_cast<array::VariableOp>(op);
  return other && other.getId() == variable.getId() &&
         other.getSource() == variable.getSource();
}

class Differentiator {
public:
  Differentiator(Emitter &e, size_t directions)
      : e(e), directions(directions) {}

  Emitter &getEmitter() const { return e; }
  size_t countDirections() const { return directions; }
  /// One that sees the same copies, none of which moves.
  Differentiator fork(size_t count) const;

  /// Has each op for the same variable as `variable` move by `rates`.
  void follow(array::VariableOp variable, const Vals &rates);

  /// What has been emitted for `old`, or else `old` itself, held still.
  Dual get(mlir::Value old) const;
  Dual holdStill(Val value) const { return {value, Vals(directions)}; }
  void set(mlir::Value old, const Dual &dual);

  /// Whether `op` is, holds or uses anything that has been followed.
  bool isAffected(mlir::Operation &op) const;
  /// Emits a copy of `op`, and the tangents of its results.
  void emit(mlir::Operation &op);
  /// Likewise for all of `block`. Returns what it yields.
  Duals call(mlir::Block &block, llvm::ArrayRef<Dual> arguments);

  /// Reports the first failure. What is emitted after it is to be thrown away.
  void fail(mlir::Location location, const llvm::Twine &message);
  bool hasFailed() const { return *isBroken; }

private:
  /// Which of a list of values has a tangent, and in which direction.
  using Slot = std::pair<size_t, size_t>;
  using Slots = llvm::SmallVector<Slot>;

  bool isFollowed(mlir::Operation *op) const;
  void emitSimple(mlir::Operation &op);
  Val emitTangent(mlir::Operation &op, llvm::ArrayRef<Dual> operands,
                  Val result, size_t direction);
  Val emitLinear(mlir::Operation &op, llvm::ArrayRef<Dual> operands,
                 size_t direction);

  // Ops with regions (Regions.cpp). Tangents go after all of the values.
  void emitWithRegions(mlir::Operation &op);
  /// For a loop or a branch. Returns the slots of the results.
  Slots emitBranches(mlir::Operation &op, mlir::OperationState &state);
  Slots emitLoop(mlir::Operation &op, mlir::OperationState &state);
  /// Adds those of `values` to `slots`. Returns whether any was new.
  bool findSlots(mlir::ValueRange values, Slots &slots) const;
  llvm::SmallVector<mlir::Value> getTangents(mlir::ValueRange values,
                                             const Slots &slots) const;
  void bind(mlir::ValueRange old, mlir::ValueRange copies, const Slots &slots);
  /// `slots` count the arguments from `first` on.
  void copyRegion(mlir::Region &from, mlir::Region &into,
                  const Slots &slots = {}, size_t first = 0);
  void yieldTangents(mlir::Region &into, mlir::ValueRange values,
                     const Slots &slots);

  Emitter &e;
  size_t directions;
  mlir::IRMapping copies;
  llvm::DenseMap<mlir::Value, Vals> tangents;
  /// Integers that hold the bits of floats that move.
  llvm::DenseSet<mlir::Value> movingBits;
  array::VariableOp followed;
  Vals followedRates;
  /// Forks share it.
  std::shared_ptr<bool> isBroken = std::make_shared<bool>(false);
};

} // namespace ingot::tangent

#endif // INGOT_DIALECTS_TANGENT_DIFFERENTIATOR_H
