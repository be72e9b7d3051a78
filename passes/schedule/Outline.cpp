//===- Outline.cpp - Making a device function, and its launch -------------===//

#include "passes/schedule/Outline.h"

#include "passes/schedule/Parameters.h"
#include "passes/support/Cleanup.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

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
  SmallVector<Value> arguments = closeOver(function, e);
  markBuffers(function);
  declareShared(function);

  Value one = e.index(1);
  gpu::LaunchFuncOp::create(e, function, gpu::KernelDim3{gridSize, one, one},
                            gpu::KernelDim3{e.index(blockSize), one, one},
                            /*dynamicSharedMemorySize=*/Value(), arguments);
  return module;
}

void ingot::requireBlocks(gpu::GPUModuleOp module, int32_t count) {
  for (auto function : module.getOps<gpu::GPUFuncOp>())
    function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      Builder(module).getI32IntegerAttr(count));
}
