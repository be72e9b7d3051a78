//===- Accesses.cpp - Where a map reads and writes ------------------------===//

#include "passes/schedule/Accesses.h"

#include "dialects/array/Elements.h"
#include "dialects/host/HostOps.h"
#include "passes/support/Atomics.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "passes/schedule/MaskAdditions.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

namespace {
/// `constant + sum(factors[a] * point[a])`, where a null factor is zero.
struct LinearForm {
  /// Adds `scale * other`.
  void add(const LinearForm &other, Val scale) {
    constant = other.constant * scale + constant;
    for (auto [own, added] : llvm::zip_equal(factors, other.factors))
      if (!added.isNull())
        own = own.isNull() ? added * scale : added * scale + own;
  }

  Val constant;
  Vals factors;
};

struct FlatBuffer {
  Value buffer;
  /// Where the array's element 0 is.
  Val origin;
  Vals strides;
};

class Flattener {
public:
  Flattener(Emitter &e, FlatMap &flat) : e(e), flat(flat) {}

  /// Rewrites a load or a store of an array that comes from the host.
  void rewrite(Operation *access, Value array, ValueRange indices);
  const FlatBuffer &getBuffer(Value array);
  /// For a body that has yet to be rewritten.
  std::optional<Slabs> findSlabs();

private:
  bool isFromHost(Value value) {
    return !flat.op.getRegion().isAncestor(value.getParentRegion());
  }
  LinearForm getConstantForm(Val constant) {
    return {constant, Vals(flat.extents.size())};
  }

  std::optional<LinearForm> decompose(Value index);
  std::optional<LinearAccess> describe(Value array, ValueRange indices);
  void noteRun(memref::StoreOp flattened, memref::StoreOp store, int64_t rank);

  Emitter &e;
  FlatMap &flat;
  DenseMap<Value, FlatBuffer> buffers;
};
} // namespace

Val LinearAccess::getAddress(ArrayRef<Val> index) const {
  Val address = base;
  for (auto [entry, coefficient] : llvm::zip(index, coefficients))
    if (!entry.isNull() && !coefficient.isNull())
      address = entry * coefficient + address;
  return address;
}

Val LinearAccess::isVector(size_t axis, unsigned lanes, bool mustAlign) const {
  Val isAdjacent = equal(coefficients[axis], 1);
  if (!mustAlign)
    return isAdjacent;
  Val bits =
      base.getEmitter().make<memref::ExtractAlignedPointerAsIndexOp>(buffer) +
      base * elementBytes;
  for (auto [other, coefficient] : llvm::enumerate(coefficients))
    if (other != axis && !coefficient.isNull())
      bits = bits | (coefficient * elementBytes);
  for (Val stride : llvm::make_second_range(jumps))
    bits = bits | (stride * elementBytes);
  return isAdjacent & equal(bits & (lanes * elementBytes - 1), 0);
}

Val LinearAccess::isOneRun(ArrayRef<size_t> axes, ArrayRef<Val> extents,
                           unsigned lanes, bool mustAlign) const {
  Val stride = base.getEmitter().index(1);
  Val holds = LinearAccess{buffer, elementBytes, base, {stride}}.isVector(
      0, lanes, mustAlign);
  for (size_t axis : llvm::reverse(axes)) {
    holds = equal(coefficients[axis], stride) & holds;
    stride = extents[axis] * stride;
  }
  return holds;
}

Val FlatMap::isNarrow() const {
  // Leaves room for the indices of the threads past the last point.
  constexpr int64_t Limit = (int64_t{1} << 31) - (int64_t{1} << 24);
  Val fits = pointCount <= Limit;
  for (Val size : llvm::make_second_range(bufferSizes))
    fits = (size <= Limit) & fits;
  return fits;
}

/// A `bool` takes a byte. Halves move as integers, since a back end may widen a
/// float that it is only asked to copy.
static Type getStorageType(Type element) {
  unsigned width = element.getIntOrFloatBitWidth();
  if (width >= 32)
    return element;
  return IntegerType::get(element.getContext(), std::max(width, 8U));
}

const FlatBuffer &Flattener::getBuffer(Value array) {
  auto [entry, isNew] = buffers.try_emplace(array);
  if (!isNew)
    return entry->second;
  auto metadata = memref::ExtractStridedMetadataOp::create(e, array);
  Val lowest = e.index(0);
  Val size = e.index(1);
  Vals strides;
  for (auto [extent, stride] :
       llvm::zip_equal(metadata.getConstifiedMixedSizes(),
                       metadata.getConstifiedMixedStrides())) {
    strides.push_back(e.index(stride));
    Val reach = maximum(e.index(extent) - 1, 0) * strides.back();
    if (getConstantIntValue(stride).value_or(-1) < 0)
      lowest = minimum(reach, 0) + lowest;
    size = abs(reach) + size;
  }

  auto type = MemRefType::get({ShapedType::kDynamic},
                              getStorageType(getElementTypeOrSelf(array)));
  Value buffer = e.make<host::FlattenOp>(type, array, lowest, size);
  flat.bufferSizes[buffer] = size;
  return entry->second = {buffer, -lowest, strides};
}

std::optional<LinearForm> Flattener::decompose(Value index) {
  if (isFromHost(index))
    return getConstantForm(e(index));
  LinearForm form = getConstantForm(e.index(0));
  if (isa<BlockArgument>(index)) {
    if (!llvm::is_contained(flat.indices, index))
      return std::nullopt;
    form.factors[flat.getAxis(index)] = e.index(1);
    return form;
  }

  Operation *op = index.getDefiningOp();
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<LinearForm> left = decompose(op->getOperand(0));
  std::optional<LinearForm> right = decompose(op->getOperand(1));
  if (!left || !right)
    return std::nullopt;
  if (!isa<arith::MulIOp>(op)) {
    left->add(*right, e.index(isa<arith::AddIOp>(op) ? 1 : -1));
    return left;
  }
  if (isFromHost(op->getOperand(0)))
    std::swap(left, right);
  else if (!isFromHost(op->getOperand(1)))
    return std::nullopt;
  form.add(*left, right->constant);
  return form;
}

std::optional<LinearAccess> Flattener::describe(Value array,
                                                ValueRange indices) {
  FlatBuffer buffer = getBuffer(array);
  LinearForm address = getConstantForm(buffer.origin);
  // The axes of the space, in the order in which they index the array.
  SmallVector<size_t> order;
  std::optional<size_t> adjacentAxis;
  SmallVector<Jump, 0> jumps;
  for (auto [index, stride, size] :
       llvm::zip_equal(indices, buffer.strides,
                       cast<MemRefType>(array.getType()).getShape())) {
    std::optional<LinearForm> form = decompose(index);
    if (!form) {
      jumps.emplace_back(index, stride);
      adjacentAxis.reset();
      continue;
    }
    address.add(*form, stride);
    if (size != 1)
      adjacentAxis.reset();
    for (auto [axis, factor] : llvm::enumerate(form->factors)) {
      if (factor.isNull())
        continue;
      order.push_back(axis);
      if (getConstantIntValue(factor.get()).value_or(1) == 1)
        adjacentAxis = axis;
    }
  }

  if (!jumps.empty()) {
    SetVector<Value> inputs(llvm::from_range, llvm::make_first_range(jumps));
    fuse::addDependencies(flat.op, inputs);
    if (!adjacentAxis || inputs.contains(flat.indices[*adjacentAxis]))
      return std::nullopt;
  }
  LinearAccess access{buffer.buffer, getElementBytes(buffer.buffer.getType()),
                      address.constant, address.factors, adjacentAxis};
  access.jumps = jumps;
  access.followsSpace = jumps.empty() &&
                        adjacentAxis == flat.extents.size() - 1 &&
                        llvm::equal(order, llvm::seq(flat.extents.size()));
  return access;
}

std::optional<Slabs> Flattener::findSlabs() {
  if (flat.op.getPoint().size() < 2)
    return std::nullopt;
  Slabs slabs{e.boolean(true)};
  WalkResult result = flat.op.getBody()->walk([&](memref::AtomicRMWOp atomic) {
    Value array = atomic.getMemref();
    if (atomic.getIndices().size() < 2 || !isAddition(atomic) ||
        !isFromHost(array) || !atomic.use_empty())
      return WalkResult::interrupt();
    if (!isLastIndex(flat.op, atomic.getIndices().front(), slabs))
      return WalkResult::interrupt();
    // Only if the first axis is the outermost do slabs lie apart.
    FlatBuffer buffer = getBuffer(array);
    Val count = e.index(memref::getMixedSize(e, e.getLoc(), array, 0));
    slabs.holds =
        (flat.bufferSizes[buffer.buffer] <= count * buffer.strides[0]) &
        slabs.holds;
    slabs.strides[buffer.buffer] = buffer.strides[0];
    return WalkResult::advance();
  });
  if (result.wasInterrupted() || slabs.strides.empty())
    return std::nullopt;
  return slabs;
}

void Flattener::noteRun(memref::StoreOp flattened, memref::StoreOp store,
                        int64_t rank) {
  Value array = store.getMemRef();
  Vals sizes;
  Val length;
  {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPoint(flat.op);
    length = e.index(1);
    Val isAdjacent = e.boolean(true);
    SmallVector<OpFoldResult> all = memref::getMixedSizes(e, e.getLoc(), array);
    for (size_t axis :
         llvm::reverse(llvm::seq(all.size() - rank, all.size()))) {
      isAdjacent = equal(getBuffer(array).strides[axis], length) & isAdjacent;
      sizes.insert(sizes.begin(), e.index(all[axis]));
      length = sizes.front() * length;
    }
    length = select(isAdjacent, length, 0);
  }
  e.setInsertionPoint(flattened);
  flat.runStores.push_back(
      {flattened,
       array::linearize(e, e.wrap(store.getIndices().take_back(rank)), sizes),
       length});
}

void Flattener::rewrite(Operation *access, Value array, ValueRange indices) {
  FlatBuffer buffer = getBuffer(array);
  std::optional<LinearAccess> linear;
  if (isa<MapOp, fuse::ReduceOp, fuse::ReduceLineOp>(access->getParentOp()) &&
      !isa<memref::AtomicRMWOp>(access))
    linear = describe(array, indices);

  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(access);
  Val address = linear ? linear->getAddress(e.wrap(flat.indices))
                       : LinearAccess{.base = buffer.origin,
                                      .coefficients = buffer.strides}
                             .getAddress(e.wrap(indices));

  if (linear)
    for (auto [index, stride] : linear->jumps)
      address = e(index) * stride + address;
  Type element = getElementTypeOrSelf(array);
  Type stored = getStorageType(element);
  Operation *rewritten = nullptr;
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(access)) {
    memref::AtomicRMWOp::create(e, atomic.getKind(), atomic.getValue(),
                                buffer.buffer, address.get());
  } else if (auto store = dyn_cast<memref::StoreOp>(access)) {
    Val value = e(store.getValue());
    rewritten = memref::StoreOp::create(
        e,
        (element.isInteger(1) ? value.to(stored) : value.bitcast(stored)).get(),
        buffer.buffer, address.get());
    if (auto rank = store->getAttrOfType<IntegerAttr>(fuse::RunAttr);
        rank && !linear)
      noteRun(cast<memref::StoreOp>(rewritten), store, rank.getInt());
  } else {
    Val value = e.load(buffer.buffer, {address});
    rewritten = value.get().getDefiningOp();
    access->getResult(0).replaceAllUsesWith(
        element.isInteger(1) ? notEqual(value, 0) : value.bitcast(element));
  }
  access->erase();
  flat.usesPoint |= linear && !linear->jumps.empty();
  if (linear)
    flat.linearAccesses[rewritten] = *linear;
  else
    flat.isIrregular = true;
}

static MapOp dropUnitAxes(Emitter &e, MapOp map) {
  SmallVector<Value> extents;
  for (Value extent : map.getExtents())
    if (!isOneInteger(extent))
      extents.push_back(extent);
  if (extents.empty())
    extents.push_back(e.index(1));
  MapOp reduced = fuse::emitMap(e, extents, {}, {}, [&](ArrayRef<Val> point) {
    SmallVector<Value> full;
    for (Value extent : map.getExtents())
      full.push_back(isOneInteger(extent) ? e.index(0) : point.consume_front());
    return e.inlineBlock(*map.getBody(), full);
  });
  reduced.setCrowdAttr(map.getCrowdAttr());
  reduced.setThreadsAttr(map.getThreadsAttr());
  e.setInsertionPoint(reduced);
  map.erase();
  return reduced;
}

/// Whether `index` has its true value in a variant whose indices have 32 bits.
static bool isNarrowSource(const FlatMap &flat, Value index) {
  auto cast = index.getDefiningOp<arith::IndexCastOp>();
  return llvm::is_contained(flat.indices, index) ||
         index.getDefiningOp<fuse::LocateOp>() ||
         (cast && cast.getIn().getType().isInteger(32));
}

/// Finds what the indices of `flat` are for, besides linear accesses.
static void classifyIndices(FlatMap &flat) {
  flat.op.getBody()->walk([&](Operation *op) {
    flat.isIrregular |= op->getNumRegions() != 0 && !isa<fuse::ReduceOp>(op);
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, fuse::ReduceOp>(op) ||
        flat.linearAccesses.contains(op))
      return;
    for (Value operand : op->getOperands()) {
      if (!operand.getType().isIndex())
        continue;
      flat.usesPoint = true;
      bool isExactCast =
          isa<arith::IndexCastOp>(op) && isNarrowSource(flat, operand);
      // The guards of these two bound their lines and their offsets.
      if (!isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
               fuse::LocateOp, fuse::ReduceLineOp, fuse::YieldOp>(op) &&
          !isExactCast)
        flat.indicesMayWrap = false;
    }
  });
}

FlatMap ingot::flatten(Emitter &e, MapOp map) {
  FlatMap flat;
  flat.op = dropUnitAxes(e, map);
  simplify(flat.op);
  hoistInvariants(flat.op);
  maskAdditions(flat.op);
  flat.extents = e.wrap(flat.op.getExtents());
  flat.pointCount = multiplyAll(e, flat.extents);
  flat.hasLoop = flat.op.hasLoop();

  flat.indices = flat.op.getPoint();
  for (auto reduce : flat.getBody().getOps<fuse::ReduceOp>()) {
    llvm::append_range(flat.indices, reduce.getTerms().getArguments());
    llvm::append_range(flat.extents, e.wrap(reduce.getExtents()));
  }

  Flattener flattener(e, flat);
  flat.slabs = flattener.findSlabs();
  auto rewrite = [&](auto access) {
    if (!flat.op.getRegion().isAncestor(access.getMemref().getParentRegion()))
      flattener.rewrite(access, access.getMemref(), access.getIndices());
  };
  flat.op.getBody()->walk([&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      rewrite(load);
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      rewrite(store);
    else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
      rewrite(atomic);
    else if (auto meet = dyn_cast<fuse::MeetOp>(op))
      meet.getCountersMutable().set(
          flattener.getBuffer(meet.getCounters()).buffer);
  });
  classifyIndices(flat);
  return flat;
}
