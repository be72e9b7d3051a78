//===- Lifetimes.h - When each buffer is in use ---------------------------===//

#ifndef INGOT_PASSES_ANALYSIS_LIFETIMES_H
#define INGOT_PASSES_ANALYSIS_LIFETIMES_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {

/// The steps from `first` to `last`, both included. None if `first` is greater.
struct StepRange {
  size_t first = SIZE_MAX;
  size_t last = 0;
};

/// Numbers the ops in `root` in the order of the text. One for which
/// `isOneStep` holds does all that is in it at once.
class Lifetimes {
public:
  Lifetimes(mlir::Operation *root, bool (*isOneStep)(mlir::Operation *));

  /// False of an op inside a step.
  bool isNumbered(mlir::Operation *op) const { return steps.contains(op); }
  size_t getStep(mlir::Operation *op) const { return steps.at(op).first; }
  /// When the buffer, or a view of it, holds anything.
  StepRange find(mlir::memref::AllocOp alloc) const;

private:
  void number(mlir::Operation *op, bool entersRegions);
  void extend(StepRange &life, mlir::Operation *alloc,
              mlir::Value buffer) const;

  bool (*isOneStep)(mlir::Operation *);
  llvm::DenseMap<mlir::Operation *, StepRange> steps;
};

} // namespace ingot

#endif // INGOT_PASSES_ANALYSIS_LIFETIMES_H
