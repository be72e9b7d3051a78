//===- HostOps.h - The host side of a kernel ------------------------------===//

#ifndef INGOT_DIALECTS_HOST_HOSTOPS_H
#define INGOT_DIALECTS_HOST_HOSTOPS_H

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

#include "dialects/host/HostEnums.h.inc"
#include "dialects/host/HostOpsDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/host/HostOpsAttrs.h.inc"
#define GET_OP_CLASSES
#include "dialects/host/HostOps.h.inc"

namespace ingot::host {

/// The `host.version` of the modules that this release writes. Raise it when an
/// op that `--emit ir` can write changes, and migrate older modules on reading.
inline constexpr int64_t FormatVersion = 1;

/// The words of `host.tally`, as `ingot_tally` defines them.
enum class Tally : uint8_t {
  WorkDone,
  WorkBegun,
  Trajectories,
  OutOfSteps,
  StepTooSmall,
  NotFinite,
  Inconsistent
};

bool isKernel(mlir::func::FuncOp function);
/// The function of a module that has just one.
inline mlir::func::FuncOp getKernel(mlir::ModuleOp module) {
  return *module.getOps<mlir::func::FuncOp>().begin();
}
/// Whether a kernel takes and returns nothing, as once its arguments are bound.
bool isBound(mlir::func::FuncOp kernel);
llvm::SmallVector<ParameterAttr> getParameters(mlir::func::FuncOp kernel);
void setParameters(mlir::func::FuncOp kernel,
                   llvm::ArrayRef<ParameterAttr> parameters);

/// For each of an unbound kernel's results, the argument that holds the
/// parameter's first value, or null if the parameter is `out`.
llvm::SmallVector<mlir::Value> getInitialValues(mlir::func::FuncOp kernel);

} // namespace ingot::host

#endif // INGOT_DIALECTS_HOST_HOSTOPS_H
