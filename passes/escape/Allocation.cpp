//===- Allocation.cpp - The ops that make a buffer, and that end one ------===//

#include "passes/escape/Allocation.h"

#include "dialects/fuse/FuseOps.h"
#include "passes/analysis/Flow.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;

/// Whether `op` calls the C library's `name`, which takes one argument.
static bool callsLibrary(Operation *op, StringRef name) {
  FunctionOpInterface callee = getCallee(op);
  return callee && callee.isExternal() && callee.getName() == name &&
         op->getNumOperands() == 1;
}

static std::optional<int64_t> getBytes(Type type) {
  // A descriptor has two pointers, an offset, and the sizes and strides.
  if (auto nested = dyn_cast<MemRefType>(type))
    return 8 * (3 + 2 * nested.getRank());
  if (!type.isIntOrIndexOrFloat() &&
      !isa<VectorType, ComplexType, DataLayoutTypeInterface>(type))
    return std::nullopt;
  DataLayout layout;
  llvm::TypeSize size = layout.getTypeSize(type);
  if (size.isScalable())
    return std::nullopt;
  return static_cast<int64_t>(
      llvm::alignTo(size.getFixedValue(), layout.getTypeABIAlignment(type)));
}

std::optional<Allocation> Allocation::match(Operation *op) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  Type result = op->getResult(0).getType();
  std::optional<int64_t> bytes;
  if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    auto type = cast<MemRefType>(result);
    // In a map, this stands for a block's shared memory.
    if (gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) &&
        isa<fuse::MapOp>(op->getParentOp()))
      return std::nullopt;
    if (type.getLayout().isIdentity() &&
        (!type.getMemorySpace() || isa<memref::AllocaOp>(op)))
      bytes = getBytes(type.getElementType());
  } else if (auto stack = dyn_cast<LLVM::AllocaOp>(op)) {
    bytes = getBytes(stack.getElemType());
  } else if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(result);
             pointer && pointer.getAddressSpace() == 0 &&
             callsLibrary(op, "malloc") &&
             Bounds::isInteger(op->getOperand(0))) {
    bytes = 1;
  }
  return bytes ? std::optional(Allocation(op, *bytes)) : std::nullopt;
}

bool Allocation::isOnHeap() const {
  return !isa<memref::AllocaOp, LLVM::AllocaOp>(op);
}

bool Allocation::isPlaced() const {
  return !isOnHeap() && op->getBlock() == getFrame() &&
         llvm::all_of(op->getOperands(), [](Value size) {
           return matchPattern(size, m_Constant());
         });
}

Block *Allocation::getFrame() const {
  Region *region = op->getParentRegion();
  // The terms of a reduction are computed apart from the rest of their map.
  while (!isa<FunctionOpInterface, fuse::ReduceOp>(region->getParentOp()) &&
         !isEntryPoint(region->getParentOp()) && region->getParentRegion())
    region = region->getParentRegion();
  return &region->front();
}

/// Sees through `ptrtoint(getelementptr T, null, n)`, which is how a lowered
/// `memref.alloc` says `n * sizeof(T)`.
static Interval getUnsignedSize(Value size, Bounds &bounds) {
  auto integer = size.getDefiningOp<LLVM::PtrToIntOp>();
  auto end = integer ? integer.getArg().getDefiningOp<LLVM::GEPOp>() : nullptr;
  if (!end || !end.getBase().getDefiningOp<LLVM::ZeroOp>() ||
      end.getIndices().size() != 1 || !end.getElemType().isIntOrFloat())
    return bounds.get(size).toUnsigned(Bounds::getWidth(size));
  Interval count = end.getDynamicIndices().empty()
                       ? Interval::exactly(end.getRawConstantIndices()[0])
                       : bounds.get(end.getDynamicIndices()[0]);
  auto bytes = static_cast<double>(*getBytes(end.getElemType()));
  return (count * Interval::exactly(bytes)).fit(64, end).toUnsigned(64);
}

Bound Allocation::countElements(Bounds &bounds) const {
  auto type = dyn_cast<MemRefType>(getBuffer().getType());
  if (!type)
    return getUnsignedSize(op->getOperand(0), bounds).high;
  // More than any device has, and small enough to be an exact index.
  constexpr double Plenty = 0x1p52;
  Bound count{1};
  for (int64_t axis = 0; axis < type.getRank(); ++axis) {
    Bound extent =
        type.isDynamicDim(axis)
            ? bounds.get(op->getOperand(type.getDynamicDimIndex(axis))).high
            : Bound{static_cast<double>(type.getDimSize(axis))};
    count = {(count.value * extent.value.max(0)).min(Plenty),
             count.blame ? count.blame : extent.blame};
  }
  return count;
}

double Allocation::getMostBytes(Bounds &constants) const {
  return countElements(constants).value.getMost() *
         static_cast<double>(elementBytes);
}

bool ingot::isRelease(Operation *op) {
  return isa<memref::DeallocOp, LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(
             op) ||
         (op->getNumResults() == 0 && callsLibrary(op, "free"));
}

bool ingot::holdsAddress(Type type) {
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type))
    return llvm::any_of(record.getBody(), holdsAddress);
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return holdsAddress(array.getElementType());
  return isa<BaseMemRefType, LLVM::LLVMPointerType>(type);
}
