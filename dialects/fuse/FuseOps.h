//===- FuseOps.h - The unit of fusion -------------------------------------===//

#ifndef INGOT_DIALECTS_FUSE_FUSEOPS_H
#define INGOT_DIALECTS_FUSE_FUSEOPS_H

#include "dialects/array/ArrayOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SmallBitVector.h"

#include "dialects/fuse/FuseEnums.h.inc"
#include "dialects/fuse/FuseOpsDialect.h.inc"

#define GET_OP_CLASSES
#include "dialects/fuse/FuseOps.h.inc"

namespace ingot::fuse {

/// Emits a `fuse.map` whose body is `body`, which returns what it yields.
MapOp emitMap(Emitter &e, mlir::ValueRange extents, mlir::ValueRange outs,
              mlir::ValueRange updates,
              llvm::function_ref<Vals(llvm::ArrayRef<Val> point)> body);

/// A `tensor.empty` of `type`, to be an out of a map over `sizes`.
mlir::Value emitEmpty(Emitter &e, mlir::ValueRange sizes, mlir::Type type);

/// Emits a `fuse.reduce`.
Vals emitReduce(
    Emitter &e, mlir::ValueRange extents, llvm::ArrayRef<Val> identities,
    llvm::function_ref<Vals(llvm::ArrayRef<Val> index)> terms,
    llvm::function_ref<Vals(llvm::ArrayRef<Val>, llvm::ArrayRef<Val>)> combine);

/// Gives `region` a block of `arguments`, which yields what `body` returns.
void fillRegion(Emitter &e, mlir::Region &region, mlir::TypeRange arguments,
                llvm::function_ref<Vals(llvm::ArrayRef<Val>)> body);

/// Checks what the block of `region` takes and yields.
mlir::LogicalResult verifyRegion(mlir::Region &region, llvm::StringRef name,
                                 mlir::TypeRange arguments,
                                 mlir::TypeRange result);

/// The first position of a line.
using Offsets = llvm::function_ref<Val(Val line)>;

/// Emits a `fuse.locate`.
Val emitLocate(Emitter &e, Val position, Val count, Offsets offsets);

/// Emits a `fuse.reduce_line`.
Val emitReduceLine(Emitter &e, Val line, Val total, Offsets offsets,
                   Val identity, llvm::function_ref<Val(Val position)> term,
                   llvm::function_ref<Val(Val, Val)> combine);

inline constexpr size_t MostCheckValues = 6;

// For the sorting ops.
inline constexpr int DigitBits = 8;
inline constexpr int DigitCount = 1 << DigitBits;
inline constexpr int TileLength = 4096;
inline Val getDigit(Val key, Val shift, Val mask) {
  return (key >> shift.to(key.getType())).to(mask.getType()) & mask;
}

/// The `run` of the `fuse.store` that a `memref.store` came from.
inline constexpr llvm::StringLiteral RunAttr = "ingot.run";

/// On an `scf.while` whose length differs much between points: how many passes
/// the finished threads of a warp may sit out, in all, before they get new
/// points.
inline constexpr llvm::StringLiteral RefillAttr = "ingot.refill";

/// On an `scf.for` from 0 by 1, in a map with a crowd. It stands for a map, in
/// which a `fuse.store` could not reach the outer one's updates, and becomes
/// one after bufferization.
inline constexpr llvm::StringLiteral ParallelAttr = "ingot.parallel";

/// On a reduction: it may be out by 1e-5 of the size of its terms. On a map in
/// lockstep: so may those in its `while` loops.
inline constexpr llvm::StringLiteral TolerantAttr = "ingot.tolerant";

/// On the host's load of an `i32` that only says whether a loop or a branch has
/// any work. The device may make that choice itself.
inline constexpr llvm::StringLiteral FlagAttr = "ingot.flag";

/// On a kernel: for `ingot explain`, the rewrites that avoided a product.
inline constexpr llvm::StringLiteral RewritesAttr = "ingot.rewrites";

/// On a kernel: for `ingot explain`, what runs each solve, and why.
inline constexpr llvm::StringLiteral SchedulesAttr = "ingot.schedules";

/// On a kernel that computes the indices of sparse matrices. Its maps read at
/// those with no check.
inline constexpr llvm::StringLiteral TrustsIndicesAttr = "ingot.trusts_indices";

/// Adds `line` to the list of strings that `name` is on the kernel around `op`.
void noteForExplain(mlir::Operation *op, llvm::StringRef name,
                    const llvm::Twine &line);

/// Which of its map's updates `op` writes, if any.
std::optional<unsigned> getWrittenUpdate(mlir::Operation *op);

/// Adds to `values` all that they depend on in the body of `map`, through
/// operands and what regions capture.
void addDependencies(MapOp map, llvm::SetVector<mlir::Value> &values);

} // namespace ingot::fuse

#endif // INGOT_DIALECTS_FUSE_FUSEOPS_H
