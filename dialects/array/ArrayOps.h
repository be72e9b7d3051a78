//===- ArrayOps.h - Whole-array operations, dense and sparse --------------===//

#ifndef INGOT_DIALECTS_ARRAY_ARRAYOPS_H
#define INGOT_DIALECTS_ARRAY_ARRAYOPS_H

#include "dialects/support/Emitter.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/array/ArrayEnums.h.inc"
#include "dialects/array/ArrayOpsDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/array/ArrayOpsAttrs.h.inc"

namespace ingot::array {

inline constexpr unsigned MaxRank = 8;

/// How one axis of a tensor is indexed from a window on it: at `offset + step *
/// i[axis]`, for the window's index `i`.
struct WindowAxis {
  static constexpr int64_t Fixed = -1;

  /// An axis of the window, or `Fixed`.
  int64_t axis;
  mlir::OpFoldResult offset;
  mlir::OpFoldResult step;
};

/// One entry for each axis of the tensor.
using Window = llvm::SmallVector<WindowAxis>;

/// The tensor's index for the window's `index`.
Vals mapIndex(Emitter &e, const Window &window, llvm::ArrayRef<Val> index);

/// Static where a size is constant.
mlir::RankedTensorType getTensorType(llvm::ArrayRef<mlir::OpFoldResult> sizes,
                                     mlir::Type element,
                                     mlir::Attribute encoding = {});

bool isSparse(mlir::Type type);
/// Null unless `type` is a sparse matrix in memory.
StoredAttr getStorage(mlir::Type type);
/// Whether two tensor types have the same shape and encoding.
bool differOnlyInElements(mlir::Type a, mlir::Type b);
/// Checks that all results of `op` are `#array.sparse`, or else all dense.
mlir::LogicalResult verifyEncoding(mlir::Operation *op, bool sparse);

inline bool findsPosition(Reduction kind) {
  return kind == Reduction::Argmin || kind == Reduction::Argmax;
}

/// Whether every device has an atomic instruction for `merge`, if it needs one.
bool canMerge(Merge merge, mlir::Type element);

/// Emits an `array.generate` of the elements that `body` computes.
Vals generate(Emitter &e, mlir::ValueRange sizes,
              llvm::function_ref<Vals(llvm::ArrayRef<Val> index)> body);

} // namespace ingot::array

#define GET_OP_CLASSES
#include "dialects/array/ArrayOps.h.inc"

#endif // INGOT_DIALECTS_ARRAY_ARRAYOPS_H
