//===- Placement.cpp - What the passes that place buffers share -----------===//

#include "passes/escape/Placement.h"

#include "passes/support/Hoisting.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;

/// A GPU thread has at most 255 registers, of 4 bytes.
constexpr double RegisterBytes = 1020;

double ingot::countStackBytes(Operation *scope) {
  Bounds constants;
  double bytes = 0;
  scope->walk([&](Operation *op) {
    if (std::optional<Allocation> allocation = Allocation::match(op);
        allocation && allocation->isPlaced())
      bytes += allocation->getMostBytes(constants);
  });
  return bytes;
}

/// Calls `visit` with the position of each address in a value of `type`.
static void forEachAddress(Type type, SmallVector<int64_t> position,
                           function_ref<void(ArrayRef<int64_t>)> visit) {
  if (!holdsAddress(type))
    return;
  SmallVector<Type> parts;
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type))
    llvm::append_range(parts, record.getBody());
  else if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    parts.assign(array.getNumElements(), array.getElementType());
  else
    return visit(position);
  position.push_back(0);
  for (Type part : parts) {
    forEachAddress(part, position, visit);
    ++position.back();
  }
}

int64_t ingot::countCopies(const Fate &fate) {
  int64_t copies = 1;
  for (Value survivor : fate.survivors)
    forEachAddress(survivor.getType(), {}, [&](auto) { ++copies; });
  return copies;
}

static Val getAddress(Emitter &e, Value buffer) {
  Type i64 = e.getI64Type();
  if (isa<BaseMemRefType>(buffer.getType()))
    return e.make<memref::ExtractAlignedPointerAsIndexOp>(buffer).to(i64);
  // A pointer that is not in use yet may be poison.
  return e.make<LLVM::FreezeOp>(e.make<LLVM::PtrToIntOp>(i64, buffer));
}

// Which buffer a survivor refers to can depend on the branches taken, so no
// fixed rotation of the copies would do.
Value ingot::chooseFreeCopy(Emitter &e, const Fate &fate,
                            ArrayRef<Value> copies, Val bytes) {
  Vals inUse;
  for (Value survivor : fate.survivors)
    forEachAddress(survivor.getType(), {}, [&](ArrayRef<int64_t> position) {
      inUse.push_back(getAddress(
          e, position.empty()
                 ? survivor
                 : LLVM::ExtractValueOp::create(e, survivor, position)));
    });
  Value chosen = copies.back();
  for (Value copy : copies.drop_back()) {
    Val start = getAddress(e, copy);
    Val isTaken = e.boolean(false);
    for (Val address : inUse)
      isTaken = e.make<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                      address - start, bytes) |
                isTaken;
    chosen = arith::SelectOp::create(e, isTaken.get(), chosen, copy);
  }
  return chosen;
}

Value ingot::shapeLike(Emitter &e, const Allocation &allocation, Value storage,
                       Val offset, Val stride) {
  auto type = cast<MemRefType>(allocation.getBuffer().getType());
  OpFoldResult start = e.getIndexAttr(0);
  if (stride.isNull()) {
    stride = e.index(1);
  } else {
    start = offset.get();
    type = MemRefType::Builder(type).setLayout(StridedLayoutAttr::get(
        e.getContext(), ShapedType::kDynamic,
        SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic)));
  }
  SmallVector<int64_t> known = type.getStridesAndOffset().first;
  SmallVector<OpFoldResult> sizes = getMixedValues(
      type.getShape(), allocation.getOp()->getOperands(), e.getContext());
  SmallVector<OpFoldResult> strides(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = ShapedType::isDynamic(known[axis])
                        ? OpFoldResult(stride.get())
                        : e.getIndexAttr(known[axis]);
    if (axis != 0)
      stride = e.index(sizes[axis]) * stride;
  }
  return memref::ReinterpretCastOp::create(e, type, storage, start, sizes,
                                           strides);
}

Operation *ingot::findFirstLaunch(fuse::MapOp map) {
  Operation *top = map;
  while (!isa<FunctionOpInterface, ModuleOp>(top->getParentOp()))
    top = top->getParentOp();
  return &*llvm::find_if(*top->getBlock(), holdsMap);
}

bool ingot::canUseWorkspace(fuse::MapOp map) {
  return !map.hasReduction() && !map.getThreads() && map.getNumResults() == 0 &&
         map.getBody()->getOps<fuse::ScanOp>().empty();
}

static bool isAccessedAt(Value buffer, function_ref<bool(Value)> isConstant) {
  return llvm::all_of(buffer.getUses(), [&](OpOperand &use) {
    Operation *op = use.getOwner();
    bool isView =
        isa<memref::CastOp, memref::ReinterpretCastOp, LLVM::GEPOp>(op);
    bool isAccess = isa<memref::LoadOp, memref::DimOp, LLVM::LoadOp>(op) ||
                    (isa<memref::StoreOp, LLVM::StoreOp>(op) &&
                     use.getOperandNumber() == 1);
    // The indices follow the buffer.
    return (isView || isAccess) &&
           llvm::all_of(
               op->getOperands().drop_front(use.getOperandNumber() + 1),
               isConstant) &&
           (isAccess || isAccessedAt(op->getResult(0), isConstant));
  });
}

bool ingot::fitsRegisters(const Allocation &allocation,
                          function_ref<bool(Value)> isConstant) {
  Bounds constants;
  return allocation.isPlaced() &&
         allocation.getMostBytes(constants) <= RegisterBytes &&
         isAccessedAt(allocation.getBuffer(), isConstant);
}

bool ingot::fitsRegisters(const Allocation &allocation) {
  return fitsRegisters(allocation, [](Value index) {
    return matchPattern(index, m_Constant());
  });
}
