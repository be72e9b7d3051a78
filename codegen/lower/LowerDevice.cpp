//===- LowerDevice.cpp - A variant in the LLVM dialect --------------------===//

#include "codegen/lower/Lowering.h"

#include "codegen/lower/ToLLVM.h"
#include "dialects/fuse/FuseOps.h"
#include "passes/analysis/Flow.h"
#include "passes/schedule/VariantAttrs.h"
#include "passes/support/Threads.h"
#include "runtime/Abi.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERDEVICE
#include "codegen/lower/Lowering.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Makes each buffer parameter a bare address. A flat buffer's size is never
/// asked for on the device.
static void passBuffersByAddress(gpu::GPUFuncOp function,
                                 const LLVMTypeConverter &converter) {
  Block &entry = function.getBody().front();
  auto e = Emitter(function.getLoc(), &entry, entry.begin());
  size_t count = function.getFunctionType().getNumInputs();
  for (BlockArgument parameter : entry.getArguments().take_front(count)) {
    auto type = dyn_cast<MemRefType>(parameter.getType());
    if (!type)
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(parameter.getUses()));
    parameter.setType(LLVM::LLVMPointerType::get(e.getContext()));
    Value buffer = makeMemRef(e, converter, type, parameter);
    for (OpOperand *use : uses)
      use->set(buffer);
  }
  function.setFunctionType(
      e.getFunctionType(TypeRange(entry.getArguments().take_front(count)), {}));
}

/// Where `op`'s value is in `rt::ThreadState`, if it reads a special register.
static std::optional<size_t> getStateOffset(Operation *op) {
  return TypeSwitch<Operation *, std::optional<size_t>>(op)
      .Case([](gpu::ThreadIdOp) { return offsetof(rt::ThreadState, thread); })
      .Case([](gpu::BlockIdOp) { return offsetof(rt::ThreadState, block); })
      .Case(
          [](gpu::BlockDimOp) { return offsetof(rt::ThreadState, blockSize); })
      .Case([](gpu::GridDimOp) { return offsetof(rt::ThreadState, gridSize); })
      .Default(std::nullopt);
}

SmallVector<int64_t> ingot::layOutSharedMemory(gpu::GPUFuncOp function) {
  constexpr int64_t Alignment = 16;
  SmallVector<int64_t> offsets{0};
  for (Value buffer : function.getWorkgroupAttributions()) {
    auto type = cast<MemRefType>(buffer.getType());
    int64_t bytes = type.getNumElements() * getElementBytes(type);
    offsets.push_back(offsets.back() +
                      llvm::divideCeilSigned(bytes, Alignment) * Alignment);
  }
  return offsets;
}

/// PTX can declare only so much shared memory. More must come from the launch.
static void makeSharedMemoryDynamic(gpu::GPUFuncOp kernel,
                                    const LLVMTypeConverter &converter) {
  SmallVector<int64_t> offsets = layOutSharedMemory(kernel);
  if (offsets.back() <= MostStaticSharedBytes)
    return;
  Emitter e(kernel.getLoc(), kernel);
  auto memory = LLVM::GlobalOp::create(
      e, LLVM::LLVMArrayType::get(e.getI8Type(), 0), /*isConstant=*/false,
      LLVM::Linkage::External, "ingot_shared", Attribute(), GpuVectorBytes,
      llvm::to_underlying(NVVM::NVVMMemorySpace::Shared));
  e.setInsertionPointToStart(&kernel.front());
  Value base = LLVM::AddressOfOp::create(e, memory);
  for (auto [buffer, offset] :
       llvm::zip(kernel.getWorkgroupAttributions(), offsets)) {
    Value start = LLVM::GEPOp::create(
        e, base.getType(), e.getI8Type(), base,
        ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(offset)});
    Value(buffer).replaceAllUsesWith(
        makeMemRef(e, converter, cast<MemRefType>(buffer.getType()), start));
  }
  kernel.front().eraseArguments(kernel.getFirstWorkgroupAttributionIndex(),
                                kernel.getNumWorkgroupAttributions());
  kernel->removeAttr(gpu::GPUFuncOp::getNumWorkgroupAttributionsAttrName());
  kernel.removeWorkgroupAttribAttrsAttr();
}

static Value getAddress(Emitter &e, const LLVMTypeConverter &converter,
                        Value buffer, ValueRange indices) {
  auto convert = [&](Value value) {
    return UnrealizedConversionCastOp::create(
               e, converter.convertType(value.getType()), value)
        .getResult(0);
  };
  return LLVM::getStridedElementPtr(
      e, e.getLoc(), converter, cast<MemRefType>(buffer.getType()),
      convert(buffer), llvm::map_to_vector(indices, convert));
}

/// An update that replaces one value, and leaves any other, needs no loop.
static void lowerCompareAndSwap(memref::GenericAtomicRMWOp op,
                                const LLVMTypeConverter &converter) {
  Value current = op.getCurrentValue();
  auto choice = op.getBody()
                    ->getTerminator()
                    ->getOperand(0)
                    .getDefiningOp<arith::SelectOp>();
  auto test =
      choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  auto isOutside = [&](Value value) {
    return value.getParentBlock() != op.getBody();
  };

  if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
      test.getLhs() != current || choice.getFalseValue() != current ||
      !isOutside(test.getRhs()) || !isOutside(choice.getTrueValue()))
    return;
  Emitter e(op.getLoc(), op);
  Value address = getAddress(e, converter, op.getMemref(), op.getIndices());
  Value pair = LLVM::AtomicCmpXchgOp::create(
      e, address, test.getRhs(), choice.getTrueValue(),
      LLVM::AtomicOrdering::monotonic, LLVM::AtomicOrdering::monotonic);
  op.replaceAllUsesWith(LLVM::ExtractValueOp::create(e, pair, 0).getResult());
  op.erase();
}

/// Replaces a barrier or a shuffle with a call to the simulator.
static bool simulate(Emitter &e, Operation *op) {
  if (isa<gpu::BarrierOp>(op)) {
    emitCall(e, "ingotSimBarrier", Type(), {});
    return true;
  }
  Type i32 = e.getI32Type();
  auto getMode = [&](bool isXor) -> Value {
    return e.integer(i32, llvm::to_underlying(isXor ? rt::ShuffleMode::Xor
                                                    : rt::ShuffleMode::Index));
  };
  if (auto sync = dyn_cast<NVVM::SyncWarpOp>(op)) {
    Value zero = e.integer(i32, 0);
    emitCall(e, "ingotSimShuffleAmong", i32,
             {sync.getMask(), zero, zero, getMode(true)});
    return true;
  }
  // Only a gang makes these, and so in no other form.
  if (auto among = dyn_cast<NVVM::ShflOp>(op)) {
    among.getRes().replaceAllUsesWith(
        emitCall(e, "ingotSimShuffleAmong", i32,
                 {among.getThreadMask(), among.getVal(), among.getOffset(),
                  getMode(among.getKind() == NVVM::ShflKind::bfly)}));
    return true;
  }
  auto shuffle = dyn_cast<gpu::ShuffleOp>(op);
  if (!shuffle ||
      !llvm::is_contained({gpu::ShuffleMode::XOR, gpu::ShuffleMode::IDX},
                          shuffle.getMode()) ||
      shuffle.getValue().getType() != i32 || !shuffle.getValid().use_empty())
    return false;
  Value mode = getMode(shuffle.getMode() == gpu::ShuffleMode::XOR);
  shuffle.getShuffleResult().replaceAllUsesWith(
      emitCall(e, "ingotSimShuffle", i32,
               {shuffle.getValue(), shuffle.getOffset(), mode}));
  return true;
}

static void lowerBallot(fuse::BallotOp op, bool isForGpu) {
  Emitter e(op.getLoc(), op);
  Type i32 = e.getI32Type();
  Val condition = e(op.getCondition());
  if (isForGpu) {
    op.replaceAllUsesWith(e.make<NVVM::VoteSyncOp>(i32, e.integer(i32, -1),
                                                   condition,
                                                   NVVM::VoteSyncKind::ballot)
                              .get());
  } else {
    Value mode = e.integer(i32, llvm::to_underlying(rt::ShuffleMode::Ballot));
    op.replaceAllUsesWith(
        emitCall(e, "ingotSimShuffle", i32,
                 {condition.to(i32).get(), e.integer(i32, 0).get(), mode}));
  }
  op.erase();
}

/// One thread arrives for its block. The barriers on each side extend its
/// release and its acquire to the others.
static void lowerMeeting(fuse::MeetOp op, const LLVMTypeConverter &converter,
                         bool isForGpu) {
  Emitter e(op.getLoc(), op);
  gpu::BarrierOp::create(e);
  if (isForGpu) {
    Type i32 = e.getI32Type();
    e.ifThen(equal(getThread(e), 0), [&] {
      Value address = getAddress(e, converter, op.getCounters(), op.getIndex());
      LLVM::FenceOp::create(e, LLVM::AtomicOrdering::acq_rel, "device");
      Val before = e.make<LLVM::AtomicRMWOp>(LLVM::AtomicBinOp::add, address,
                                             op.getShare(),
                                             LLVM::AtomicOrdering::monotonic);
      e.whileLoop(
          {},
          [&](ArrayRef<Val>) {
            Val now = e.make<LLVM::LoadOp>(
                i32, address, sizeof(int32_t), /*isVolatile=*/false,
                /*isNonTemporal=*/false, /*isInvariant=*/false,
                /*isInvariantGroup=*/false, LLVM::AtomicOrdering::acquire,
                "device");
            return (now ^ before) >= 0;
          },
          [](ArrayRef<Val>) { return Vals(); });
    });
    gpu::BarrierOp::create(e);
  }
  op.erase();
}

/// Replaces `kernel` with an `rt::DeviceFunction`.
static func::FuncOp convertToHostFunction(gpu::GPUFuncOp kernel,
                                          const LLVMTypeConverter &converter) {
  Emitter e(kernel.getLoc(), kernel);
  SmallVector<int64_t> sharedOffsets = layOutSharedMemory(kernel);
  size_t parameterCount = kernel.getFunctionType().getNumInputs();
  Type pointer = LLVM::LLVMPointerType::get(e.getContext());
  auto function = func::FuncOp::create(
      e, kernel.getName(), e.getFunctionType({pointer, pointer}, {}));
  function.getBody().takeBody(kernel.getBody());
  kernel.erase();

  Block &entry = function.front();
  unsigned count = entry.getNumArguments();
  Value words = entry.addArgument(pointer, e.getLoc());
  Value state = entry.addArgument(pointer, e.getLoc());
  auto read = [&](Value base, size_t offset, Type type) {
    if (!type.isIndex() && !type.isInteger(1))
      return loadField(e, base, offset, type);
    return loadField(e, base, offset, e.getI64Type()).to(type);
  };
  e.setInsertionPointToStart(&entry);
  for (BlockArgument parameter :
       entry.getArguments().take_front(parameterCount))
    parameter.replaceAllUsesWith(
        read(words, parameter.getArgNumber() * sizeof(uint64_t),
             parameter.getType()));
  for (auto [buffer, offset] : llvm::zip(
           entry.getArguments().slice(parameterCount, count - parameterCount),
           sharedOffsets)) {
    Val start =
        read(state, offsetof(rt::ThreadState, shared), e.getI64Type()) + offset;
    buffer.replaceAllUsesWith(
        makeMemRef(e, converter, cast<MemRefType>(buffer.getType()),
                   e.make<LLVM::IntToPtrOp>(pointer, start)));
  }
  entry.eraseArguments(0, count);

  function.walk([&](Operation *op) {
    e.setInsertionPoint(op);
    if (std::optional<size_t> offset = getStateOffset(op))
      op->getResult(0).replaceAllUsesWith(
          read(state, *offset, e.getIndexType()));
    else if (isa<gpu::ReturnOp>(op))
      func::ReturnOp::create(e);
    else if (!simulate(e, op))
      return;
    op->erase();
  });
  return function;
}

/// The scheduler puts a map's body in loops and branches, where an `alloca`
/// would take more stack each time. The gate has made sure that none is needed
/// once it runs again.
static void hoistStackBuffers(LLVM::LLVMFuncOp function) {
  function.walk([&](LLVM::AllocaOp buffer) {
    Block &entry = function.front();
    if (buffer->getBlock() == &entry ||
        !matchPattern(buffer.getArraySize(), m_Constant()))
      return;
    auto builder = OpBuilder::atBlockBegin(&entry);
    Operation *size = builder.clone(*buffer.getArraySize().getDefiningOp());
    buffer->moveAfter(size);
    buffer.getArraySizeMutable().assign(size->getResult(0));
  });
}

static LogicalResult checkNoCastIsLeft(gpu::GPUModuleOp module) {
  WalkResult result =
      module.walk([](UnrealizedConversionCastOp cast) -> WalkResult {
        return cast.emitOpError("cannot be lowered to PTX");
      });
  return failure(result.wasInterrupted());
}

namespace {
struct LowerDevicePass : ingot::impl::LowerDeviceBase<LowerDevicePass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    bool isForGpu = device == DeviceKind::Cuda;
    LowerToLLVMOptions options(&getContext());
    if (auto bits = module->getAttrOfType<IntegerAttr>(IndexBitsAttr))
      options.overrideIndexBitwidth(bits.getInt());
    LLVMTypeConverter converter(&getContext(), options);
    if (isForGpu)
      configureGpuToNVVMTypeConverter(converter);
    else
      converter.addTypeAttributeConversion(
          [](BaseMemRefType type, gpu::AddressSpaceAttr) {
            return Builder(type.getContext()).getI64IntegerAttr(0);
          });

    module.walk([&](fuse::BallotOp op) { lowerBallot(op, isForGpu); });
    module.walk(
        [&](fuse::MeetOp op) { lowerMeeting(op, converter, isForGpu); });
    if (!module->hasAttr(ForeignAttr))
      module.walk([&](memref::GenericAtomicRMWOp op) {
        lowerCompareAndSwap(op, converter);
      });
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(*module.getBody()))) {
      if (auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
          function && function.isExternal())
        continue;
      if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
          kernel && kernel.isKernel()) {
        if (!module->hasAttr(UpstreamAbiAttr))
          passBuffersByAddress(kernel, converter);
        if (!isForGpu)
          op = convertToHostFunction(kernel, converter);
        else if (!module->hasAttr(ForeignAttr))
          makeSharedMemoryDynamic(kernel, converter);
      } else if (isEntryPoint(op)) {
        op->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    UnitAttr::get(&getContext()));
      }
      if (failed(lowerControlFlow(op)) ||
          failed(lowerToLLVM(op, converter, isForGpu)))
        return signalPassFailure();
    }
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      hoistStackBuffers(function);
    if (module->hasAttr(ForeignAttr)) {
      if (failed(checkNoCastIsLeft(module)))
        signalPassFailure();
      return;
    }
    // With no data layout, an `i64` would get the alignment of an `i32`, and
    // move in halves.
    auto align = [](auto access, Type type) {
      if (type.isInteger(64) && !access.getAlignment())
        access.setAlignment(sizeof(int64_t));
    };
    module.walk([&](LLVM::LoadOp load) { align(load, load.getType()); });
    module.walk(
        [&](LLVM::StoreOp store) { align(store, store.getValue().getType()); });
    module.walk([&](LLVM::AtomicCmpXchgOp exchange) {
      exchange.setSuccessOrdering(LLVM::AtomicOrdering::monotonic);
      if (isForGpu)
        exchange.setSyncscope("device");
    });
    // Nothing reads what an atomic wrote until a barrier, or the end of its
    // launch.
    module.walk([&](LLVM::AtomicRMWOp atomic) {
      atomic.setOrdering(LLVM::AtomicOrdering::monotonic);
      if (isForGpu)
        atomic.setSyncscope("device");
    });
  }
};
} // namespace
