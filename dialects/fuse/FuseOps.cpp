//===- FuseOps.cpp - The unit of fusion -----------------------------------===//

#include "dialects/fuse/FuseOps.h"

#include "dialects/host/HostOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fuse;

#include "dialects/fuse/FuseEnums.cpp.inc"
#include "dialects/fuse/FuseOpsDialect.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/fuse/FuseOps.cpp.inc"

void FuseDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/fuse/FuseOps.cpp.inc"
      >();
}

static bool areSameIndices(ValueRange left, ValueRange right) {
  return isEqualConstantIntOrValueArray(getAsOpFoldResult(left),
                                        getAsOpFoldResult(right));
}

void MapOp::build(OpBuilder &builder, OperationState &state, ValueRange extents,
                  ValueRange outs, ValueRange updates) {
  auto &properties = state.getOrAddProperties<Properties>();
  ValueRange groups[] = {extents, outs, updates};
  for (auto [size, group] :
       llvm::zip_equal(properties.operandSegmentSizes, groups)) {
    size = static_cast<int32_t>(group.size());
    state.addOperands(group);
  }
  state.addTypes(outs.getTypes());
  state.addTypes(updates.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (size_t i = 0; i < extents.size(); ++i)
    body.addArgument(builder.getIndexType(), state.location);
}

MapOp fuse::emitMap(Emitter &e, ValueRange extents, ValueRange outs,
                    ValueRange updates,
                    function_ref<Vals(ArrayRef<Val>)> body) {
  auto map = MapOp::create(e, extents, outs, updates);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(map.getBody());
  Vals point = e.wrap(map.getPoint());
  // Index 0 along an axis of extent 1 has one spelling, so that reads compare.
  for (auto [index, extent] : llvm::zip(point, extents))
    if (isOneInteger(extent))
      index = e.index(0);
  YieldOp::create(e, toValues(body(point)));
  return map;
}

Value fuse::emitEmpty(Emitter &e, ValueRange sizes, Type type) {
  SmallVector<Value> dynamic;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (cast<TensorType>(type).isDynamicDim(axis))
      dynamic.push_back(size);
  return tensor::EmptyOp::create(e, type, dynamic);
}

bool MapOp::hasSameSpace(MapOp other) {
  return areSameIndices(getExtents(), other.getExtents());
}

YieldOp MapOp::getYield() { return cast<YieldOp>(getBody()->back()); }

MutableArrayRef<OpOperand> MapOp::getDestinations() {
  return getOperation()->getOpOperands().take_back(getNumResults());
}

bool MapOp::isPoint(ValueRange index) {
  if (index.size() != getExtents().size())
    return false;
  return llvm::all_of(
      llvm::zip(index, getPoint(), getExtents()), [](auto axis) {
        auto [given, own, extent] = axis;
        return given == own || (isOneInteger(extent) && isZeroInteger(given));
      });
}

void fuse::noteForExplain(Operation *op, StringRef name, const Twine &line) {
  auto kernel = op->getParentOfType<func::FuncOp>();
  SmallVector<Attribute> lines;
  if (auto earlier = kernel->getAttrOfType<ArrayAttr>(name))
    llvm::append_range(lines, earlier);
  lines.push_back(StringAttr::get(op->getContext(), line));
  kernel->setAttr(name, ArrayAttr::get(op->getContext(), lines));
}

std::optional<unsigned> fuse::getWrittenUpdate(Operation *op) {
  if (auto store = dyn_cast<StoreOp>(op))
    return store.getUpdate();
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getUpdate();
  if (auto advance = dyn_cast<AdvanceOp>(op))
    return advance.getUpdate();
  return std::nullopt;
}

bool MapOp::readsOwnElement(tensor::ExtractOp read, OpOperand &destination) {
  size_t number = &destination - getDestinations().data();
  if (number < getOuts().size() &&
      isa<ReduceOp>(getBody()->findAncestorOpInBlock(*read))) {
    // All of a row's reductions end before any of its elements is written.
    llvm::SmallBitVector rowAxes = getRowAxes();
    return llvm::all_of(rowAxes.set_bits(), [&](unsigned axis) {
      return read.getIndices()[axis] == getPoint()[axis];
    });
  }
  if (number < getOuts().size())
    return isPoint(read.getIndices());
  Operation *reader = getBody()->findAncestorOpInBlock(*read);
  WalkResult result = getBody()->walk([&](Operation *op) {
    auto store = dyn_cast<StoreOp>(op);
    if (getWrittenUpdate(op) != number - getOuts().size() ||
        op->getParentOfType<MapOp>() != *this)
      return WalkResult::advance();
    // A conditional store does not show that the element is this point's own.
    bool isOwn = store && store->getBlock() == getBody() &&
                 areSameIndices(store.getIndices(), read.getIndices()) &&
                 reader->isBeforeInBlock(store);
    return isOwn ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !result.wasInterrupted();
}

bool MapOp::hasLoop() {
  return getBody()
      ->walk([](Operation *op) {
        return isa<LoopLikeOpInterface, MapOp, host::RequireOp, CountOp, SortOp,
                   ArgsortOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

bool MapOp::hasReduction() { return !getBody()->getOps<ReduceOp>().empty(); }

Value MapOp::getScanIndex() {
  for (auto scan : getBody()->getOps<ScanOp>())
    if (isa<BlockArgument>(scan.getIndex()))
      return scan.getIndex();
  return {};
}

Operation *MapOp::findSortingOp() {
  auto found =
      llvm::find_if(*getBody(), llvm::IsaPred<CountOp, SortOp, ArgsortOp>);
  return found == getBody()->end() ? nullptr : &*found;
}

void fuse::addDependencies(MapOp map, SetVector<Value> &values) {
  for (size_t next = 0; next < values.size(); ++next)
    if (Operation *op = values[next].getDefiningOp();
        op && map->isProperAncestor(op))
      op->walk(
          [&](Operation *inner) { values.insert_range(inner->getOperands()); });
}

llvm::SmallBitVector MapOp::getAxesOf(ValueRange values) {
  SetVector<Value> inputs(values.begin(), values.end());
  addDependencies(*this, inputs);
  llvm::SmallBitVector axes;
  for (Value index : getPoint())
    axes.push_back(inputs.contains(index));
  return axes;
}

llvm::SmallBitVector MapOp::getRowAxes() {
  if (Value index = getScanIndex())
    return ~getAxesOf(index);
  SmallVector<Value> results;
  for (auto reduce : getBody()->getOps<ReduceOp>())
    llvm::append_range(results, reduce.getResults());
  return getAxesOf(results);
}

LogicalResult MapOp::verifyRegions() {
  if (size_t size = getExtents().size();
      getPoint().size() != size ||
      !llvm::all_of(getPoint().getTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("body must take ") << size << " indices";

  SmallVector<Type> destinations(getOuts().getTypes());
  llvm::append_range(destinations, getUpdates().getTypes());
  if (!llvm::equal(destinations, getResultTypes()))
    return emitOpError("results must have the types of the outs and updates");

  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValues().size() != getOuts().size())
    return emitOpError("body must yield one element for each out");
  for (auto [element, out] : llvm::zip_equal(yield.getValues(), getOuts())) {
    auto type = cast<RankedTensorType>(out.getType());
    if (type.getShape().size() != getExtents().size() ||
        type.getElementType() != element.getType())
      return emitOpError("out of type ")
             << type << " does not match the space and the yielded element";
  }
  return success();
}

Vals fuse::emitReduce(
    Emitter &e, ValueRange extents, ArrayRef<Val> identities,
    function_ref<Vals(ArrayRef<Val>)> terms,
    function_ref<Vals(ArrayRef<Val>, ArrayRef<Val>)> combine) {
  SmallVector<Value> start = toValues(identities);
  auto reduce =
      ReduceOp::create(e, ValueRange(start).getTypes(), extents, start);
  OpBuilder::InsertionGuard guard(e);
  auto addArguments = [&](ValueRange model) {
    return llvm::map_to_vector(model.getTypes(), [&](Type type) {
      return e(e.getBlock()->addArgument(type, e.getLoc()));
    });
  };
  e.createBlock(&reduce.getTerms());
  YieldOp::create(e, toValues(terms(addArguments(extents))));
  e.createBlock(&reduce.getCombine());
  Vals left = addArguments(start);
  YieldOp::create(e, toValues(combine(left, addArguments(start))));
  return e.wrap(reduce.getResults());
}

LogicalResult ReduceOp::verifyRegions() {
  auto map = cast<MapOp>((*this)->getParentOp());
  if (getExtents().empty() || getNumResults() == 0)
    return emitOpError("needs an extent and a result");
  for (Value extent : getExtents())
    if (map.getRegion().isAncestor(extent.getParentRegion()) &&
        !getConstantIntValue(extent))
      return emitOpError("must have the same extents at every point");
  SmallVector<Type> pairs(getResultTypes());
  llvm::append_range(pairs, getResultTypes());
  if (!llvm::equal(getTerms().getArgumentTypes(), getExtents().getTypes()) ||
      !llvm::equal(getCombine().getArgumentTypes(), pairs))
    return emitOpError("regions must take an index, and two lists of values");
  for (Region *region : getRegions()) {
    auto yield = dyn_cast<YieldOp>(region->front().back());
    if (!yield || !llvm::equal(yield.getOperandTypes(), getResultTypes()))
      return emitOpError("regions must yield a value for each result");
  }
  return success();
}

static LogicalResult verifySortingOp(Operation *op, Value index) {
  auto map = cast<MapOp>(op->getParentOp());
  if (map.findSortingOp() != op || map.hasReduction() || map.getScanIndex())
    return op->emitOpError("must be all that joins the points of its map");
  // The index of an axis of extent 1 may have become a constant.
  if (!isZeroInteger(index) && !llvm::is_contained(map.getPoint(), index))
    return op->emitOpError("must go along an axis of its map");
  return success();
}

LogicalResult CountOp::verify() { return verifySortingOp(*this, getIndex()); }

LogicalResult ArgsortOp::verify() {
  if (getBits() == 0 || getBits() % DigitBits != 0 ||
      getBits() > getKey().getType().getIntOrFloatBitWidth())
    return emitOpError("must sort by whole digits of its key");
  return verifySortingOp(*this, getIndex());
}

LogicalResult SortOp::verifyRegions() {
  if (getValues().empty() || !getValues().front().getType().isInteger())
    return emitOpError("must have an integer to sort by");
  for (Value setting : {getShift(), getMask()})
    if (setting.getParentBlock() == (*this)->getBlock() &&
        !getConstantIntValue(setting))
      return emitOpError("must sort by the same digit at every point");
  Type index = getIndex().getType();
  if (failed(fuse::verifyRegion(getStart(), "start", {index, index}, index)))
    return failure();
  return verifySortingOp(*this, getIndex());
}

OpFoldResult ScanOp::fold(FoldAdaptor adaptor) {
  // Only the index of an axis of extent 1 becomes a constant.
  return adaptor.getIndex() ? getTerm() : OpFoldResult();
}

LogicalResult ScanOp::verify() {
  auto map = cast<MapOp>((*this)->getParentOp());
  if (getKind() != array::Reduction::Sum && getKind() != array::Reduction::Prod)
    return emitOpError("must be a sum or a product");
  if (isZeroInteger(getIndex()))
    return success();
  if (getIndex() != map.getScanIndex() || map.hasReduction())
    return emitOpError("must share its index with the other scans of a "
                       "map that has no reduction");
  return success();
}

template <typename Op> static LogicalResult verifyWrite(Op op) {
  auto map = op->template getParentOfType<MapOp>();
  if (!map || op.getUpdate() >= map.getUpdates().size())
    return op.emitOpError("needs an enclosing map with an update ")
           << op.getUpdate();
  auto type =
      cast<RankedTensorType>(map.getUpdates()[op.getUpdate()].getType());
  if (type.getShape().size() != op.getIndices().size() ||
      type.getElementType() != op.getValue().getType())
    return op.emitOpError("does not match its update of type ") << type;
  return success();
}

LogicalResult StoreOp::verify() { return verifyWrite(*this); }

LogicalResult AdvanceOp::verify() { return verifyWrite(*this); }

LogicalResult ScatterOp::verify() {
  if (failed(verifyWrite(*this)))
    return failure();
  if (!array::canMerge(getMerge(), getValue().getType()))
    return emitOpError("cannot merge values of ") << getValue().getType();
  return success();
}

LogicalResult CheckOp::verify() {
  if (getMessage().count("{}") != getValues().size() ||
      getValues().size() > MostCheckValues)
    return emitOpError(
               "needs one value for each {} in its message, and at most ")
           << MostCheckValues;
  return success();
}
