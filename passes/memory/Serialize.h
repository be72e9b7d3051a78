//===- Serialize.h - Loops for the maps in a thread's code ----------------===//

#ifndef INGOT_PASSES_MEMORY_SERIALIZE_H
#define INGOT_PASSES_MEMORY_SERIALIZE_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// Replaces a bufferized map with loops. A buffer that `isPrivate` is out of
/// the reach of other threads, so it needs no atomics.
void serialize(fuse::MapOp map,
               llvm::function_ref<bool(mlir::Value)> isPrivate);

} // namespace ingot

#endif // INGOT_PASSES_MEMORY_SERIALIZE_H
