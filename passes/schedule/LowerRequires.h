//===- LowerRequires.h - Giving up a point at a failed check --------------===//

#ifndef INGOT_PASSES_SCHEDULE_LOWERREQUIRES_H
#define INGOT_PASSES_SCHEDULE_LOWERREQUIRES_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {

/// Has each `host.require` in `block` record its fault, and skip the rest of
/// the block. Returns whether all passed.
mlir::Value guardBlock(mlir::Block &block);

/// Emits a wait on the host, which raises any fault and so ends the call.
void waitForFaults(Emitter &e);

mlir::scf::WhileOp convertToWhile(mlir::scf::ForOp loop);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_LOWERREQUIRES_H
