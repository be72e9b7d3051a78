//===- CheckImportable.cpp - What the input may hold ----------------------===//

#include "passes/import/Importer.h"

#include "passes/import/Scalars.h"
#include "passes/import/SparseTensors.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::upstream;

/// A constant is compiled into code, which grows with it.
constexpr int64_t MostListedElements = 4096;
/// These bound the stack and the time that inlining takes.
constexpr size_t DeepestCall = 100;
constexpr int64_t MostOps = 1000000;

namespace {
class Checker {
public:
  explicit Checker(SymbolTable &symbols) : symbols(symbols) {}

  LogicalResult checkKernel(func::FuncOp kernel);

private:
  LogicalResult checkRegion(Region &region);
  LogicalResult checkOp(Operation *op);
  LogicalResult checkCall(func::CallOp call);

  SymbolTable &symbols;
  SmallVector<func::FuncOp> callers;
  /// The op that computes one element with the code that is being checked.
  Operation *elementOwner = nullptr;
  int64_t opCount = 0;
};
} // namespace

/// Why values cannot have `type`, or nothing if they can.
static StringRef findObjection(Type type) {
  if (isa<UnrankedTensorType>(type))
    return "a tensor needs a rank";
  if (isa<BaseMemRefType>(type))
    return "use tensors, not memrefs";
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    if (tensor.getEncoding() && !findStorage(tensor))
      return "the only encodings are those of CSR, CSC and COO matrices, in "
             "order";
    type = tensor.getElementType();
  }
  bool isKnown =
      type.isSignlessInteger()
          ? llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                               type.getIntOrFloatBitWidth())
          : type.isIndex() || isHalf(type) || type.isF32() || type.isF64();
  return isKnown ? ""
                 : "the scalar types are i1, i8, i16, i32, i64, index, f16, "
                   "bf16, f32 and f64";
}

static LogicalResult checkTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (StringRef objection = findObjection(type); !objection.empty())
      return op->emitOpError("cannot be compiled with the type ")
             << type << ": " << objection;
  return success();
}

static bool isKnown(Operation *op) {
  return isArithmetic(op) ||
         isa<affine::AffineApplyOp, affine::AffineMaxOp, affine::AffineMinOp,
             arith::ConstantOp, cf::AssertOp, func::CallOp, func::ReturnOp,
             linalg::IndexOp, linalg::LinalgOp, linalg::YieldOp,
             scf::ConditionOp, scf::ForOp, scf::IfOp, scf::WhileOp,
             scf::YieldOp, tensor::BitcastOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ConcatOp, tensor::DimOp,
             tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractOp,
             tensor::ExtractSliceOp, tensor::FromElementsOp, tensor::GenerateOp,
             tensor::InsertOp, tensor::InsertSliceOp, tensor::PadOp,
             tensor::RankOp, tensor::ReshapeOp, tensor::SplatOp,
             tensor::YieldOp>(op);
}

static LogicalResult checkConstant(arith::ConstantOp constant) {
  if (isa<IntegerAttr, FloatAttr>(constant.getValue()))
    return success();
  DenseElementsAttr elements = getElements(constant.getValue());
  if (!elements)
    return constant.emitOpError("must be dense, with its elements in the file");
  if (!elements.isSplat() && elements.size() > MostListedElements)
    return constant.emitOpError("has ")
           << elements.size() << " elements, and at most " << MostListedElements
           << " can be compiled in; pass it as an argument";
  return success();
}

LogicalResult Checker::checkCall(func::CallOp call) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  if (callee.isExternal())
    return call.emitOpError("calls '")
           << callee.getName() << "', which has no body";
  if (llvm::is_contained(callers, callee))
    return call.emitOpError("calls '")
           << callee.getName() << "' recursively, so it cannot be inlined";
  if (callers.size() == DeepestCall)
    return call.emitOpError("is more than ") << DeepestCall << " calls deep";
  callers.push_back(callee);
  LogicalResult result = checkRegion(callee.getBody());
  callers.pop_back();
  return result;
}

LogicalResult Checker::checkOp(Operation *op) {
  if (hasSparseTensors(op) ? !mayHaveSparseTensors(op) : !isKnown(op))
    return op->emitOpError(isKnown(op) ? "cannot take or give a sparse tensor"
                                       : "is not supported");
  if (++opCount > MostOps)
    return callers.front().emitOpError("has more than ")
           << MostOps << " ops once its calls are inlined";
  if (failed(checkTypes(op, op->getResultTypes())))
    return failure();
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return checkConstant(constant);
  if (elementOwner &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return op->emitOpError("cannot make a tensor in the body of '")
           << elementOwner->getName() << "'";
  if (auto call = dyn_cast<func::CallOp>(op))
    return checkCall(call);

  llvm::SaveAndRestore saved(elementOwner);
  if (isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op))
    elementOwner = op;
  return success(llvm::all_of(op->getRegions(), [&](Region &region) {
    return region.empty() || succeeded(checkRegion(region));
  }));
}

LogicalResult Checker::checkRegion(Region &region) {
  Operation *owner = region.getParentOp();
  if (!region.hasOneBlock())
    return owner->emitOpError("has several blocks; use 'scf' for control flow");
  if (failed(checkTypes(owner, region.getArgumentTypes())))
    return failure();
  return success(llvm::all_of(
      region.front(), [&](Operation &op) { return succeeded(checkOp(&op)); }));
}

LogicalResult Checker::checkKernel(func::FuncOp kernel) {
  if (kernel.getName().empty())
    return kernel.emitOpError("needs a name");
  for (TypeRange types : {kernel.getArgumentTypes(), kernel.getResultTypes()}) {
    if (failed(checkTypes(kernel, types)))
      return failure();
    for (Type type : types) {
      auto tensor = dyn_cast<TensorType>(type);
      if (getElementTypeOrSelf(type).isInteger(16) ||
          (tensor && tensor.getRank() > array::MaxRank))
        return kernel.emitOpError("cannot take or return ")
               << type << ": an array has at most " << array::MaxRank
               << " axes, and no i16 elements";
    }
  }
  callers.push_back(kernel);
  return checkRegion(kernel.getBody());
}

LogicalResult upstream::checkImportable(ModuleOp module, SymbolTable &symbols) {
  bool isImportable = true;
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function)
      return op.emitOpError(
          "is not supported beside the functions of a module");
    if (function.isPublic())
      isImportable &= succeeded(Checker(symbols).checkKernel(function));
  }
  return success(isImportable);
}
