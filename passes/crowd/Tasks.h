//===- Tasks.h - The work that a crowd shares -----------------------------===//

#ifndef INGOT_PASSES_CROWD_TASKS_H
#define INGOT_PASSES_CROWD_TASKS_H

#include "passes/crowd/Crowds.h"

namespace ingot::crowd {

/// The most points of a task that a thread takes without a loop.
inline constexpr int64_t MostUnrolledPoints = 16;

/// An inner map, or a reduction that stands in the scalar code. Unless it goes
/// by rows, the point that is *p*th in row-major order goes to the same thread
/// in every task.
class Task {
public:
  static std::optional<Task> match(mlir::Operation *op);
  /// The one that `op` is in. It is empty for the scalar code of `root`.
  static std::optional<Task> find(mlir::Operation *op, fuse::MapOp root);

  mlir::Operation *getOp() const { return op; }
  mlir::Block &getBody() const { return op->getRegion(0).front(); }
  mlir::ValueRange getExtents() const;
  mlir::ValueRange getPoint() const {
    return getBody().getArguments().take_front(getExtents().size());
  }
  /// Whether it is a map with reductions, each of whose rows goes to a warp.
  bool goesByRows() const;
  /// How many threads it could keep busy, if that is known.
  std::optional<int64_t> getWidth() const;
  Val emitWidth(Emitter &e) const;
  /// Whether each point touches just its own element of a buffer that has the
  /// task's shape.
  bool owns(const Access &access) const;

private:
  explicit Task(mlir::Operation *op) : op(op) {}

  /// What is dealt out, and to how many threads each of those goes.
  std::pair<llvm::SmallVector<mlir::Value>, int64_t> getShape() const;

  mlir::Operation *op;
};

/// Turns the inner maps of `root` into tasks and scalar code, and returns the
/// tasks. The IR is not valid until all are replaced.
llvm::SmallVector<Task> formTasks(fuse::MapOp root);

/// The product of `sizes`, if they are constants.
std::optional<int64_t>
multiplyConstants(llvm::ArrayRef<mlir::OpFoldResult> sizes);

} // namespace ingot::crowd

#endif // INGOT_PASSES_CROWD_TASKS_H
