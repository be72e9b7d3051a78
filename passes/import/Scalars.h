//===- Scalars.h - Upstream's arithmetic, made safe to run ----------------===//
//
// Where upstream leaves a result undefined, these give some number instead. A
// trap would end the process, and poison could pass the check of an index.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_IMPORT_SCALARS_H
#define INGOT_PASSES_IMPORT_SCALARS_H

#include "dialects/support/Emitter.h"

namespace ingot::upstream {

/// Whether `op` is an `arith` or `math` op that `emitArithmetic` takes.
bool isArithmetic(mlir::Operation *op);

/// What `op` computes of one element of each operand.
Vals emitArithmetic(Emitter &e, mlir::Operation *op,
                    llvm::ArrayRef<Val> operands);

Val emitAffine(Emitter &e, mlir::AffineExpr expr, llvm::ArrayRef<Val> dims,
               llvm::ArrayRef<Val> symbols = {});

} // namespace ingot::upstream

#endif // INGOT_PASSES_IMPORT_SCALARS_H
