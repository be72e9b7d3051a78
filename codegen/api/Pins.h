//===- Pins.h - The sizes that a kernel is specialised on -----------------===//
//
// Sizes are otherwise run-time values. But how a trajectory is best run, and
// which of its arrays can be in registers, depends on how large it is.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_CODEGEN_API_PINS_H
#define INGOT_CODEGEN_API_PINS_H

#include "ingot/ingot.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot::codegen {

struct Pin {
  llvm::StringRef parameter;
  /// Empty for a scalar.
  std::optional<int64_t> axis;
  /// Empty until it is read from an argument, or if that has none to pin.
  std::optional<int64_t> value;
};
using Pins = llvm::SmallVector<Pin, 2>;

/// The sizes and integers among the arguments of `kernel` that decide the sizes
/// of the arrays in its models. Each has its parameter's default, if any.
Pins findPins(mlir::func::FuncOp kernel);

void readPin(Pin &pin, const ingot_value &argument);

/// Makes the values of `pins` constants in `kernel`.
void applyPins(mlir::func::FuncOp kernel, llvm::ArrayRef<Pin> pins);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_PINS_H
