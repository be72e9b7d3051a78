//===- MaskAdditions.h - Skipping the points that add nothing -------------===//

#ifndef INGOT_PASSES_SCHEDULE_MASKADDITIONS_H
#define INGOT_PASSES_SCHEDULE_MASKADDITIONS_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// If each addition of a bufferized map is `where(mask, term, 0)` for one mask,
/// moves them under an `scf.if`, with the work and the checks of indices that
/// only they need. A point that is masked out then reads next to nothing.
void maskAdditions(fuse::MapOp map);

/// Marks that `scf.if`. It only saves work: what is in it is right without it
/// too.
inline constexpr llvm::StringLiteral MaskAttr = "ingot.mask";

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_MASKADDITIONS_H
