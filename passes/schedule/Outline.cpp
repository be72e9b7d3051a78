//===- Outline.cpp - Making a device function, and its launch -------------===//

#include "passes/schedule/Outline.h"

#include "passes/support/Cleanup.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot;

/// Has the first thread that fails a check record it, as `host.faults` says.
static void lowerChecks(gpu::GPUFuncOp function, Emitter &host) {
  Value record;
  DenseMap<std::pair<Location, StringAttr>, Value> messages;
  function.walk([&](fuse::CheckOp check) {
    if (!record)
      record = host::FaultsOp::create(
          host, MemRefType::get({ShapedType::kDynamic}, host.getI64Type()));
    Value &message = messages[{check.getLoc(), check.getMessageAttr()}];
    if (!message)
      message = host::MessageOp::create(host, check.getLoc(), host.getI64Type(),
                                        check.getMessageAttr());
    Emitter e(check.getLoc(), check);
    e.ifThen(!e(check.getCondition()), [&] {
      Val earlier = e.make<memref::AtomicRMWOp>(
          arith::AtomicRMWKind::addi, e.integer(e.getI64Type(), 1), record,
          ValueRange(e.index(0).get()));
      e.ifThen(equal(earlier, 0), [&] {
        int64_t word = 1;
        memref::StoreOp::create(e, message, record, e.index(word++).get());
        for (Value value : check.getValues())
          memref::StoreOp::create(e, value, record, e.index(word++).get());
      });
    });
    check.erase();
  });
}

/// Moves arithmetic on host values alone to the host, which does it only once.
/// An op shares the parameter of an equal one that came before it in its own
/// block or an outer one. Sharing more would keep more in registers.
static void hoistToHost(gpu::GPUFuncOp function, OpBuilder &host) {
  Region &region = function.getBody();
  // Each op and the block that it left, by its constant or an operand.
  DenseMap<const void *, SmallVector<std::pair<Operation *, Block *>, 2>>
      hoisted;
  auto findFirstLike = [&](Operation *op) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    auto &candidates =
        hoisted[constant ? constant.getValue().getAsOpaquePointer()
                         : op->getOperand(0).getAsOpaquePointer()];
    for (auto [other, block] : candidates)
      if (block->findAncestorOpInBlock(*op) &&
          (constant || OperationEquivalence::isEquivalentTo(
                           op, other, OperationEquivalence::IgnoreLocations)))
        return other;
    candidates.emplace_back(op, op->getBlock());
    return op;
  };
  region.walk([&](Operation *op) {
    bool isScalarArithmetic =
        isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
        !isa<VectorType>(op->getResult(0).getType());
    if (!isScalarArithmetic ||
        llvm::any_of(op->getOperands(),
                     [&](Value operand) {
                       return region.isAncestor(operand.getParentRegion());
                     }) ||
        !isPure(op))
      return;
    if (Operation *first = findFirstLike(op); first != op) {
      op->replaceAllUsesWith(first);
      op->erase();
    } else {
      op->moveBefore(host.getInsertionBlock(), host.getInsertionPoint());
    }
  });
}

/// Turns the host values that `function` uses into its parameters, or copies
/// them in if they are constants. Returns the arguments to launch it with.
static SmallVector<Value> closeOver(gpu::GPUFuncOp function) {
  Region &region = function.getBody();
  // A value may have uses in thousands of other functions.
  llvm::MapVector<Value, SmallVector<OpOperand *>> captured;
  region.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (!region.isAncestor(use.get().getParentRegion()))
        captured[use.get()].push_back(&use);
  });
  auto builder = OpBuilder::atBlockBegin(&region.front());
  SmallVector<Value> arguments;
  for (auto &[value, uses] : captured) {
    Value inside;
    if (matchPattern(value, m_Constant())) {
      inside = builder.clone(*value.getDefiningOp())->getResult(0);
    } else {
      inside = region.addArgument(value.getType(), value.getLoc());
      arguments.push_back(value);
    }
    for (OpOperand *use : uses)
      use->set(inside);
  }
  function.setFunctionType(
      builder.getFunctionType(region.getArgumentTypes(), {}));
  return arguments;
}

/// The runtime and bufferization keep what is written apart from all else,
/// which lets the back end reorder accesses and read through the non-coherent
/// cache.
static void markBuffers(gpu::GPUFuncOp function) {
  auto unit = UnitAttr::get(function.getContext());
  for (BlockArgument buffer : function.getArguments())
    if (isa<MemRefType>(buffer.getType()))
      function.setArgAttr(buffer.getArgNumber(),
                          LLVM::LLVMDialect::getNoAliasAttrName(), unit);
}

static void declareShared(gpu::GPUFuncOp function) {
  function.walk([&](memref::AllocaOp placeholder) {
    if (!gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(placeholder.getType()))
      return;
    placeholder.replaceAllUsesWith(function.addWorkgroupAttribution(
        placeholder.getType(), placeholder.getLoc()));
    function.setWorkgroupAttributionAttr(
        function.getNumWorkgroupAttributions() - 1,
        StringAttr::get(function.getContext(),
                        LLVM::LLVMDialect::getAlignAttrName()),
        Builder(function).getI64IntegerAttr(GpuVectorBytes));
    placeholder.erase();
  });
}

gpu::GPUModuleOp ingot::emitLaunch(Emitter &e, StringRef name, Val gridSize,
                                   int32_t blockSize,
                                   function_ref<void()> body) {
  auto top = e.getBlock()->getParentOp()->getParentOfType<ModuleOp>();
  top->setAttr(gpu::GPUDialect::getContainerModuleAttrName(), e.getUnitAttr());
  gpu::GPUModuleOp module;
  gpu::GPUFuncOp function;
  {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToEnd(top.getBody());
    module = gpu::GPUModuleOp::create(e, name);
    e.setInsertionPointToStart(module.getBody());
    function = gpu::GPUFuncOp::create(e, name, e.getFunctionType({}, {}));
    function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                      e.getUnitAttr());
    function.setKnownBlockSize(ArrayRef<int32_t>{blockSize, 1, 1});
    e.setInsertionPointToStart(&function.getBody().front());
    body();
    gpu::ReturnOp::create(e);
  }
  lowerChecks(function, e);
  // Merging equal ops can wait until the variant is launched, if it ever is.
  foldOps(function);
  eraseDeadOps(function);
  hoistToHost(function, e);
  SmallVector<Value> arguments = closeOver(function);
  markBuffers(function);
  declareShared(function);

  Value one = e.index(1);
  gpu::LaunchFuncOp::create(e, function, gpu::KernelDim3{gridSize, one, one},
                            gpu::KernelDim3{e.index(blockSize), one, one},
                            /*dynamicSharedMemorySize=*/Value(), arguments);
  return module;
}
