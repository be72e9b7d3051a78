//===- Links.h - Updates that need no analysis ----------------------------===//
//
// One-shot bufferization compares each read with each write of a set of
// aliases, for each op that joins the set. That is cubic in a run of
// assignments to parts of one array.
//
// A *link* is an update of what an earlier map of the block wrote, which
// nothing reads afterwards. Whatever conflicts with it conflicts with that
// earlier write too, so it can always be in place.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_MEMORY_LINKS_H
#define INGOT_PASSES_MEMORY_LINKS_H

#include "dialects/fuse/FuseOps.h"

namespace ingot {

/// If `root` has enough links to slow the analysis down, marks each as only
/// reading its operand, and has that operand stand for its result. From then on
/// until bufferization, no op may move.
void markLinks(mlir::Operation *root);
bool isLink(mlir::OpOperand &operand);
void unmarkLinks(mlir::Operation *root);

} // namespace ingot

#endif // INGOT_PASSES_MEMORY_LINKS_H
