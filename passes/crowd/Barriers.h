//===- Barriers.h - Where the threads of a crowd must wait for each other -===//

#ifndef INGOT_PASSES_CROWD_BARRIERS_H
#define INGOT_PASSES_CROWD_BARRIERS_H

#include "passes/crowd/Rooms.h"

namespace ingot::crowd {

/// The ops of the scalar code of `root`, and its tasks, that need a barrier
/// ahead of them. If `reductionsWait`, each reduction ends with one of its own.
llvm::SetVector<mlir::Operation *>
placeBarriers(fuse::MapOp root, const Rooms &rooms, bool reductionsWait);

} // namespace ingot::crowd

#endif // INGOT_PASSES_CROWD_BARRIERS_H
