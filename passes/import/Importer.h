//===- Importer.h - Writing a function of upstream ops out as a kernel ----===//
//
// The input is only read. A region or a callee is imported wherever it is used,
// so a value of the input stands for whatever it became last.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_IMPORT_IMPORTER_H
#define INGOT_PASSES_IMPORT_IMPORTER_H

#include "passes/import/TensorBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot::upstream {

/// Reports what `Importer` cannot take in the public functions of `module`, or
/// in those that they call.
mlir::LogicalResult checkImportable(mlir::ModuleOp module,
                                    mlir::SymbolTable &symbols);

class Importer {
public:
  Importer(mlir::MLIRContext *context, mlir::SymbolTable &symbols)
      : e(mlir::UnknownLoc::get(context), context), tensors(e),
        symbols(symbols) {}

  /// Null after an error.
  mlir::OwningOpRef<mlir::func::FuncOp> importKernel(mlir::func::FuncOp input);

  void import(mlir::Operation *op);
  /// Returns the operands of the terminator.
  Items import(mlir::Block &block, llvm::ArrayRef<Item> arguments);
  Vals importScalars(mlir::Block &block, llvm::ArrayRef<Val> arguments);

  Item get(mlir::Value value) const { return items.at(value); }
  Items get(mlir::ValueRange values) const;
  /// On the host, this waits for a scalar that is on the device.
  Val getScalar(mlir::OpFoldResult value);
  Vals getScalars(llvm::ArrayRef<mlir::OpFoldResult> values);
  /// Checks the sizes that the type of `value` states.
  void bind(mlir::Value value, Item item);
  void bind(mlir::ValueRange values, llvm::ArrayRef<Item> results);
  void bind(mlir::Value value, Val scalar);
  /// Computes scalars from `operands`, on the device if any of those is there.
  Items compute(llvm::ArrayRef<Item> operands, llvm::function_ref<Vals()> body);
  /// The shape of the operands of an elementwise op.
  Vals requireSameShape(mlir::Operation *op, llvm::ArrayRef<Item> operands);
  /// Whether `op`, or any op in it or in its callees, gives a tensor.
  bool makesTensors(mlir::Operation *op) const;

  Emitter e;
  TensorBuilder tensors;
  /// The indices of the `linalg` op whose body is being imported.
  Vals loopIndices;

private:
  void importArithmetic(mlir::Operation *op);
  void importAffine(mlir::Operation *op, mlir::AffineMap map);
  void importCall(mlir::func::CallOp call);

  mlir::SymbolTable &symbols;
  llvm::DenseMap<mlir::Value, Item> items;
  mlir::LocationAttr caller;
};

Item toItem(Val scalar);
Items toItems(llvm::ArrayRef<Val> scalars);

void importConstant(Importer &importer, mlir::arith::ConstantOp op);
void importTensorOp(Importer &importer, mlir::Operation *op);
void importLinalgOp(Importer &importer, mlir::Operation *op);
void importControlFlow(Importer &importer, mlir::Operation *op);

/// Null if the attribute does not hold its elements.
mlir::DenseElementsAttr getElements(mlir::Attribute value);

} // namespace ingot::upstream

#endif // INGOT_PASSES_IMPORT_IMPORTER_H
