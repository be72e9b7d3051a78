//===- Panels.h - A kernel that gives some rows of its product ------------===//

#ifndef INGOT_PASSES_BATCH_PANELS_H
#define INGOT_PASSES_BATCH_PANELS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Whether all that `kernel` writes is one new sparse matrix, which is made of
/// a product's entries one by one. The other two need that, and array ops.
bool hasPanels(mlir::func::FuncOp kernel);

/// Has it give the number of entries in each row instead, as `i64`s.
void countPanelRows(mlir::func::FuncOp kernel);
/// Gives it two last parameters, the first row and the one past the last. Its
/// result is then CSR, and all other rows are empty.
void restrictToPanel(mlir::func::FuncOp kernel);

} // namespace ingot

#endif // INGOT_PASSES_BATCH_PANELS_H
