//===- StoredModule.cpp - Reading what --emit ir wrote --------------------===//

#include "codegen/api/StoredModule.h"

#include "codegen/api/TextLimits.h"
#include "codegen/api/UpstreamModule.h"
#include "dialects/array/ArrayOps.h"
#include "dialects/host/HostOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace ingot;

static LogicalResult checkVersion(ModuleOp module) {
  auto version = module->getAttrOfType<IntegerAttr>(
      host::HostDialect::VersionAttrHelper::getNameStr());
  if (!version)
    return emitError(
        module.getLoc(),
        "this module has kernels but no 'host.version'; of Ingot's "
        "stages, only what '--emit ir' writes can be compiled");
  if (version.getValue() != host::FormatVersion)
    return emitError(module.getLoc())
           << "this module has format version "
           << version.getValue().getLimitedValue()
           << ", and this release reads version " << host::FormatVersion;
  return success();
}

static bool mayBeStored(Operation *op) {
  static constexpr StringLiteral Dialects[] = {"arith", "array", "math", "ode"};
  // Allocations get as far as the gate, which explains what is wrong with them.
  return isa<func::ReturnOp, host::RequireOp, memref::AllocOp, memref::LoadOp,
             memref::StoreOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
             scf::WhileOp, scf::YieldOp, tensor::CastOp, tensor::DimOp,
             tensor::ExtractOp>(op) ||
         llvm::is_contained(Dialects, op->getName().getDialectNamespace());
}

static LogicalResult checkKernel(Operation &op) {
  auto kernel = dyn_cast<func::FuncOp>(op);
  if (!kernel || !host::isKernel(kernel) || kernel.getName().empty())
    return op.emitOpError(
        "is not a kernel, which is a named 'func.func' with 'host.parameters'");
  if (kernel.getNumArguments() + kernel.getNumResults() <
      host::getParameters(kernel).size())
    return op.emitOpError("does not take and return its parameters");
  WalkResult result = kernel.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *inner) -> WalkResult {
        if (!mayBeStored(inner))
          return inner->emitOpError("is not supported here");
        return success();
      });
  return failure(result.wasInterrupted());
}

OwningOpRef<ModuleOp>
codegen::readStoredModule(MLIRContext *context,
                          const frontend::Source &source) {
  if (failed(checkTextLimits(context, source)))
    return nullptr;
  // So that an op or an encoding of an unknown dialect is refused by name.
  context->allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(source.getText(), context, source.getName());
  if (module && isUpstreamModule(*module))
    return failed(importUpstreamModule(*module)) ? nullptr : std::move(module);
  if (!module || failed(checkVersion(*module)))
    return nullptr;
  for (Operation &op : *module->getBody())
    if (failed(checkKernel(op)))
      return nullptr;
  return module;
}

void codegen::adoptIndexTypes(func::FuncOp kernel, ArrayRef<Type> arguments) {
  SmallVector<host::ParameterAttr> parameters = host::getParameters(kernel);
  unsigned next = 0;
  for (auto [parameter, given] : llvm::zip_equal(parameters, arguments)) {
    if (parameter.getAccess() == host::Access::Out)
      continue;
    BlockArgument input = kernel.getArgument(next++);
    array::StoredAttr own = array::getStorage(input.getType());
    array::StoredAttr wanted = given ? array::getStorage(given) : nullptr;
    if (!own || !wanted || own.getFormat() != wanted.getFormat() ||
        llvm::any_of(
            input.getUsers(),
            llvm::IsaPred<array::UnpackOp, array::RefillOp, func::ReturnOp>))
      continue;
    input.setType(
        cast<RankedTensorType>(input.getType()).cloneWithEncoding(wanted));
    parameter =
        host::ParameterAttr::get(kernel.getContext(), parameter.getAccess(),
                                 parameter.getName(), input.getType(), {});
  }
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(),
                                   kernel.getResultTypes()));
  host::setParameters(kernel, parameters);
}
