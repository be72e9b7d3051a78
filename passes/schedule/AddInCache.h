//===- AddInCache.h - Additions that need no round trip to memory ---------===//

#ifndef INGOT_PASSES_SCHEDULE_ADDINCACHE_H
#define INGOT_PASSES_SCHEDULE_ADDINCACHE_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// Turns each `u[i] = u[i] + term` of a bufferized map into an atomic addition,
/// though no other point touches that element: the thread then waits for no
/// read.
void addInCache(fuse::MapOp map);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_ADDINCACHE_H
