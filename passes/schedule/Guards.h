//===- Guards.h - Skipping the code after a failed check ------------------===//

#ifndef INGOT_PASSES_SCHEDULE_GUARDS_H
#define INGOT_PASSES_SCHEDULE_GUARDS_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {

/// Has each `host.require` in `block` record its fault, and skip the rest of
/// the block. Returns whether all passed.
mlir::Value guardBlock(mlir::Block &block);

/// Likewise from `first` on, and skips all of that unless `isWell`.
mlir::Value guardRest(mlir::Block &block, mlir::Block::iterator first,
                      mlir::Value isWell);

/// Emits a wait on the host, which raises any fault and so ends the call.
void waitForFaults(Emitter &e);

mlir::scf::WhileOp convertToWhile(mlir::scf::ForOp loop);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_GUARDS_H
