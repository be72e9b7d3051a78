//===- Outputs.h - The results of an ensemble's map -----------------------===//

#ifndef INGOT_PASSES_SOLVE_OUTPUTS_H
#define INGOT_PASSES_SOLVE_OUTPUTS_H

#include "dialects/fuse/FuseOps.h"

namespace ingot::ode {

/// Results are declared first, and written as the map's body is emitted. One
/// with a scalar for each trajectory is an out, and any other an update.
class Outputs {
public:
  Outputs(Emitter &e, mlir::ValueRange sizes, std::optional<fuse::Crowd> crowd)
      : e(e), sizes(sizes), crowd(crowd) {}

  /// A result's place in the order of `declare`.
  using Handle = size_t;
  Handle declare(mlir::Type element, mlir::ValueRange partSizes);

  fuse::MapOp emitMap(llvm::function_ref<void()> body);
  llvm::ArrayRef<Val> getPoint() const { return point; }

  /// Sets this trajectory's part of a result.
  void write(Handle handle, Val part);
  /// Sets `slot` along the part's first axis. `isOrdered` tells whether the
  /// slots are written first to last.
  void write(Handle handle, Val slot, Val isOrdered, Val piece);

  /// After `emitMap`.
  mlir::Value getResult(Handle handle);

private:
  struct Output {
    mlir::Type element;
    llvm::SmallVector<mlir::Value> partSizes;
    /// Its place among the outs, or among the updates.
    unsigned number;
  };

  void store(const Output &output, Vals index, Val piece, bool isRun);

  Emitter &e;
  llvm::SmallVector<mlir::Value> sizes;
  std::optional<fuse::Crowd> crowd;
  llvm::SmallVector<Output> outputs;
  unsigned updateCount = 0;
  Vals point, yielded;
  fuse::MapOp map;
};

} // namespace ingot::ode

#endif // INGOT_PASSES_SOLVE_OUTPUTS_H
