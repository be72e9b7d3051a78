//===- Fusion.h - The steps of --ingot-fuse -------------------------------===//

#ifndef INGOT_PASSES_FUSION_FUSION_H
#define INGOT_PASSES_FUSION_FUSION_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// Replaces reads of each cheap intermediate in `block` with its computation.
void inlineProducers(mlir::Block &block);

/// Merges the maps of `block` that share a space, where that is legal.
void mergeMaps(mlir::Block &block);

/// Stores the right side of each partial assignment that reads its own array.
void stageUpdates(mlir::Block &block);

/// Whether any `fuse.reduce_line` or `fuse.multiply_row` of either map would
/// keep its schedule in a map that did the work of both.
bool canShareLines(fuse::MapOp a, fuse::MapOp b);

} // namespace ingot

#endif // INGOT_PASSES_FUSION_FUSION_H
