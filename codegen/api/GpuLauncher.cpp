//===- GpuLauncher.cpp - Launching a kernel of another compiler's ---------===//

#include "codegen/api/GpuLauncher.h"

#include "dialects/array/Functions.h"
#include "passes/analysis/Flow.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using host::Access;
using host::ParameterAttr;

/// Unlike the kernel's own name, this is no library function's.
constexpr llvm::StringLiteral Symbol = "ingot_kernel";
constexpr int64_t MostThreads = 1024;

static bool isElement(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 32U, 64U}, type.getIntOrFloatBitWidth()));
}

/// The type that a parameter of `type` is passed as, or null.
static Type getPassedType(Type type) {
  if (type.isIndex())
    return IntegerType::get(type.getContext(), 64);
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return isElement(type) ? type : Type();
  if (!isElement(buffer.getElementType()) || !buffer.isStrided() ||
      buffer.getMemorySpace() || buffer.getRank() > array::MaxRank)
    return {};
  int64_t offset = buffer.getStridesAndOffset().second;
  if (offset != 0 && ShapedType::isStatic(offset))
    return {};
  return RankedTensorType::get(buffer.getShape(), buffer.getElementType());
}

llvm::Expected<SmallVector<ParameterAttr>>
codegen::getLaunchParameters(FunctionOpInterface kernel) {
  Builder b(kernel.getContext());
  SmallVector<ParameterAttr> parameters;
  for (auto [number, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    std::string name = "arg" + std::to_string(number);
    if (isa<LLVM::LLVMPointerType>(type))
      return llvm::createStringError(
          name + " is a pointer, which does not say what array it needs");
    Type passed = getPassedType(type);
    if (!passed)
      return llvm::createStringError(llvm::formatv(
          "no argument can have the type of {0}, {1}", name, type));
    parameters.push_back(ParameterAttr::get(
        b.getContext(), isa<TensorType>(passed) ? Access::InOut : Access::In,
        name, passed, Attribute()));
  }
  auto function = dyn_cast<gpu::GPUFuncOp>(kernel.getOperation());
  if (!function)
    return llvm::createStringError("it is not a 'gpu.func'");
  for (auto [name, known] : {std::pair("blocks", function.getKnownGridSize()),
                             {"threads", function.getKnownBlockSize()}}) {
    if (known && ((*known)[1] != 1 || (*known)[2] != 1))
      return llvm::createStringError(
          Twine("it has ") + name + " along y or z, and a launch only along x");
    parameters.push_back(
        ParameterAttr::get(b.getContext(), Access::In, name, b.getI64Type(),
                           b.getI64IntegerAttr(known ? known->front() : 1)));
  }
  return parameters;
}

//===----------------------------------------------------------------------===//
// What a device cannot do
//===----------------------------------------------------------------------===//

static std::optional<gpu::Dimension> getDimension(Operation *op) {
  return TypeSwitch<Operation *, std::optional<gpu::Dimension>>(op)
      .Case<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp>(
          [](auto read) { return read.getDimension(); })
      .Default(std::nullopt);
}

static bool needsGpu(Operation *op) {
  if (auto function = dyn_cast<gpu::GPUFuncOp>(op))
    return !function.isKernel() || function.getNumPrivateAttributions() != 0 ||
           !llvm::all_of(function.getWorkgroupAttributions(), [](Value buffer) {
             auto type = cast<MemRefType>(buffer.getType());
             return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) &&
                    type.getLayout().isIdentity() && type.hasStaticShape() &&
                    type.getElementType().isIntOrFloat() &&
                    type.getElementTypeBitWidth() % 8 == 0;
           });
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return static_cast<bool>(global.getType().getMemorySpace());
  if (auto global = dyn_cast<LLVM::GlobalOp>(op))
    return global.getAddrSpace() != 0;
  if (FunctionOpInterface callee = getCallee(op))
    return callee.isExternal();
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    return shuffle.getMode() != gpu::ShuffleMode::XOR ||
           !shuffle.getValue().getType().isInteger(32) ||
           !shuffle.getValid().use_empty();
  if (isa<gpu::GPUDialect>(op->getDialect()))
    return !isa<gpu::GPUFuncOp>(op->getParentOfType<FunctionOpInterface>()) ||
           (!getDimension(op) && !isa<gpu::BarrierOp, gpu::ReturnOp>(op));
  return isa<NVVM::NVVMDialect>(op->getDialect()) ||
         isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp, LLVM::AddrSpaceCastOp,
             memref::MemorySpaceCastOp, cf::AssertOp>(op);
}

static bool needsTeam(Operation *op) {
  auto function = dyn_cast<gpu::GPUFuncOp>(op);
  return isa<gpu::BarrierOp, gpu::ShuffleOp>(op) ||
         (function && function.getNumWorkgroupAttributions() != 0);
}

static LogicalResult checkRunnable(gpu::GPUModuleOp module, DeviceKind device) {
  WalkResult result = module.getBody()->walk([&](Operation *op) -> WalkResult {
    auto refuse = [&] {
      return emitError(op->getLoc()) << "this '" << op->getName() << "' ";
    };
    if (getDimension(op).value_or(gpu::Dimension::x) != gpu::Dimension::x)
      return refuse() << "needs a launch along y or z, and Ingot launches "
                         "only along x; compile it to PTX, and launch that";
    if (device != DeviceKind::Cuda && needsGpu(op))
      return refuse() << "can run only on a GPU";
    if (device == DeviceKind::Cpu && needsTeam(op))
      return refuse() << "needs the threads of a block to run together; use "
                         "the device cuda or sim";
    return success();
  });
  return failure(result.wasInterrupted());
}

//===----------------------------------------------------------------------===//
// The launch
//===----------------------------------------------------------------------===//

namespace {
class Launcher {
public:
  Launcher(func::FuncOp launcher, gpu::GPUFuncOp kernel)
      : kernel(kernel), host(kernel.getLoc(), &launcher.front().back()),
        device(kernel.getLoc(), &kernel.front().front()),
        arguments(kernel.getNumArguments()) {}

  void run(DeviceKind kind);

private:
  Value bindArray(unsigned slot, MemRefType type);
  Val bindLaunchSize(unsigned slot, StringRef name, int64_t most,
                     std::optional<ArrayRef<int32_t>> known);
  /// Gives each thread a block of its own, as a CPU needs.
  void splitBlocks(Val blocks, Val threads);
  /// A new parameter of the kernel, which gets the host's `value`.
  Value pass(Value value);

  gpu::GPUFuncOp kernel;
  Emitter host, device;
  SmallVector<Value> arguments;
};
} // namespace

Value Launcher::pass(Value value) {
  arguments.push_back(value);
  return kernel.front().insertArgument(arguments.size() - 1, value.getType(),
                                       kernel.getLoc());
}

Value Launcher::bindArray(unsigned slot, MemRefType type) {
  std::string name = "'arg" + std::to_string(slot) + "'";
  Vals sizes;
  for (auto [axis, stated] : llvm::enumerate(type.getShape())) {
    sizes.push_back(host.make<host::SizeOp>(
        host.getIndexType(), slot,
        host.getI32IntegerAttr(static_cast<int32_t>(axis))));
    if (ShapedType::isStatic(stated))
      host::RequireOp::create(host, equal(sizes.back(), stated).get(),
                              ("axis " + Twine(axis) + " of " + name +
                               " must have size " + Twine(stated) + ", not {}")
                                  .str(),
                              sizes.back().get());
  }
  SmallVector<int64_t> unknown(type.getRank(), ShapedType::kDynamic);
  Value input = host::InputOp::create(
      host,
      MemRefType::get(unknown, type.getElementType(),
                      StridedLayoutAttr::get(type.getContext(), 0, unknown)),
      slot, host::Part::Dense, toValues(sizes));

  auto metadata = memref::ExtractStridedMetadataOp::create(host, input);
  Val isEmpty = equal(multiplyAll(host, sizes), 0);
  auto share = [&](int64_t stated, Value value) {
    return ShapedType::isStatic(stated)
               ? OpFoldResult(host.getIndexAttr(stated))
               : pass(value);
  };
  auto [stated, offset] = type.getStridesAndOffset();
  SmallVector<OpFoldResult> shape, strides;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Val actual = host(metadata.getStrides()[axis]);
    Val needed = actual;
    if (type.getLayout().isIdentity())
      needed = multiplyAll(host, ArrayRef(sizes).drop_front(axis + 1));
    else if (ShapedType::isStatic(stated[axis]))
      needed = host.index(stated[axis]);
    host::RequireOp::create(
        host, (equal(actual, needed) | equal(sizes[axis], 1) | isEmpty).get(),
        ("axis " + Twine(axis) + " of " + name + " must have stride {}, not {}")
            .str(),
        ValueRange{needed, actual});
    shape.push_back(share(type.getDimSize(axis), sizes[axis]));
    strides.push_back(share(stated[axis], needed));
  }

  // A variant gets only the address of a buffer.
  auto flat = MemRefType::get({ShapedType::kDynamic}, type.getElementType());
  BlockArgument parameter = kernel.getArgument(slot);
  parameter.setType(flat);
  Value zero = device.index(0);
  auto whole = memref::ReinterpretCastOp::create(
      device, type, parameter,
      offset == 0 ? OpFoldResult(device.getIndexAttr(0)) : zero, shape,
      strides);
  parameter.replaceAllUsesExcept(whole, whole);
  return host.make<host::FlattenOp>(flat, input, host.index(0),
                                    multiplyAll(host, sizes));
}

Val Launcher::bindLaunchSize(unsigned slot, StringRef name, int64_t most,
                             std::optional<ArrayRef<int32_t>> known) {
  Val size = host.make<host::ScalarOp>(host.getI64Type(), slot);
  std::string range =
      known ? llvm::formatv("{0}, as the kernel states", known->front()).str()
            : llvm::formatv("from 1 to {0}", most).str();
  Val isValid =
      known ? equal(size, known->front()) : (size >= 1) & (size <= most);
  host::RequireOp::create(
      host, isValid.get(),
      ("'" + name + "' must be " + range + ", not {}").str(), size.get());
  return size.to(host.getIndexType());
}

void Launcher::splitBlocks(Val blocks, Val threads) {
  Val gridSize = device(pass(blocks));
  Val blockSize = device(pass(threads));
  SmallVector<Operation *> reads;
  kernel.walk([&](Operation *op) {
    if (getDimension(op))
      reads.push_back(op);
  });
  Val number = device.make<gpu::BlockIdOp>(gpu::Dimension::x);
  for (Operation *read : reads) {
    Val value = isa<gpu::ThreadIdOp>(read)   ? number % blockSize
                : isa<gpu::BlockIdOp>(read)  ? number / blockSize
                : isa<gpu::BlockDimOp>(read) ? blockSize
                                             : gridSize;
    read->getResult(0).replaceAllUsesWith(value);
  }
  for (Operation *read : reads)
    read->erase();
  kernel.removeKnownBlockSizeAttr();
  kernel.removeKnownGridSizeAttr();
}

void Launcher::run(DeviceKind kind) {
  unsigned count = kernel.getNumArguments();
  for (auto [slot, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    Value argument;
    if (auto buffer = dyn_cast<MemRefType>(type)) {
      argument = bindArray(slot, buffer);
    } else {
      Val word = host.make<host::ScalarOp>(
          isa<FloatType>(type) ? Type(host.getF64Type()) : host.getI64Type(),
          slot);
      argument = type.isIndex() ? word.to(type) : array::convert(word, type);
    }
    arguments[slot] = argument;
  }
  Val blocks =
      bindLaunchSize(count, "blocks", INT32_MAX, kernel.getKnownGridSize());
  Val threads = bindLaunchSize(count + 1, "threads", MostThreads,
                               kernel.getKnownBlockSize());
  Value one = host.index(1);
  if (kind == DeviceKind::Cpu) {
    splitBlocks(blocks, threads);
    blocks = blocks * threads;
    threads = host(one);
  }
  kernel.removeArgAttrsAttr();
  kernel.setFunctionType(
      host.getFunctionType(ValueRange(arguments).getTypes(), {}));
  gpu::LaunchFuncOp::create(host, kernel, gpu::KernelDim3{blocks, one, one},
                            gpu::KernelDim3{threads, one, one},
                            /*dynamicSharedMemorySize=*/Value(), arguments);
}

LogicalResult codegen::emitLauncher(ModuleOp module, StringRef kernel,
                                    ArrayRef<ParameterAttr> parameters,
                                    DeviceKind device) {
  func::FuncOp launcher = host::getKernel(module);
  gpu::GPUModuleOp code = *module.getOps<gpu::GPUModuleOp>().begin();
  if (failed(checkRunnable(code, device)))
    return failure();
  Builder b(module);
  module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  b.getUnitAttr());
  launcher->setAttr(host::HostDialect::ParametersAttrHelper::getNameStr(),
                    b.getArrayAttr(SmallVector<Attribute>(parameters)));
  // The runtime finds a variant's function by the name of its module.
  auto function = code.lookupSymbol<gpu::GPUFuncOp>(kernel);
  std::string symbol = Symbol.str();
  while (code.lookupSymbol(symbol) || module.lookupSymbol(symbol))
    symbol += '_';
  function.setName(symbol);
  code.setName(symbol);
  Launcher(launcher, function).run(device);
  return success();
}
