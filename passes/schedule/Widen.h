//===- Widen.h - Running scalar code in the lanes of a vector -------------===//

#ifndef INGOT_PASSES_SCHEDULE_WIDEN_H
#define INGOT_PASSES_SCHEDULE_WIDEN_H

#include "dialects/support/Emitter.h"

namespace ingot {

struct WidenOptions {
  unsigned lanes;
  /// The lanes that run, of which there is at least one. Null means all.
  Val mask;
  /// For a load or store whose lanes touch adjacent elements, the first's
  /// index. Otherwise null.
  llvm::function_ref<Val(mlir::Operation *)> getAdjacentStart;
  /// Whether such accesses are aligned to their whole size.
  bool isAligned;
};

/// Whether `body` has only elementwise ops, accesses to flat buffers, `scf.if`
/// and `scf.while`.
bool canWiden(mlir::Block &body);

/// Emits `body` once for all lanes. Each of `arguments` is a vector, or a
/// scalar that the lanes share; what depends on shared values alone stays
/// scalar. Both sides of a branch run under masks, and a loop runs until its
/// last lane is done.
void widen(Emitter &e, mlir::Block &body, llvm::ArrayRef<Val> arguments,
           const WidenOptions &options);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_WIDEN_H
