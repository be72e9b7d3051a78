//===- FuseOps.cpp - The unit of fusion -----------------------------------===//

#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fuse;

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

bool Space::operator==(const Space &other) const {
  return format == other.format && pattern == other.pattern &&
         areSameIndices(extents, other.extents);
}

/// A sparse space's points have a position besides a row and a column.
static size_t getPointSize(const Space &space) {
  return space.extents.size() + (space.format ? 1 : 0);
}

void MapOp::build(OpBuilder &builder, OperationState &state, const Space &space,
                  ValueRange outs, ValueRange updates) {
  auto &properties = state.getOrAddProperties<Properties>();
  if (space.format)
    properties.format =
        array::FormatAttr::get(builder.getContext(), *space.format);
  ValueRange groups[] = {space.extents, space.pattern, outs, updates};
  for (auto [size, group] :
       llvm::zip_equal(properties.operandSegmentSizes, groups)) {
    size = static_cast<int32_t>(group.size());
    state.addOperands(group);
  }
  state.addTypes(outs.getTypes());
  state.addTypes(updates.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (size_t i = 0; i < getPointSize(space); ++i)
    body.addArgument(builder.getIndexType(), state.location);
}

MapOp fuse::emitMap(Emitter &e, const Space &space, ValueRange outs,
                    ValueRange updates,
                    function_ref<Vals(ArrayRef<Val>)> body) {
  auto map = MapOp::create(e, space, outs, updates);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(map.getBody());
  Vals point = e.wrap(map.getPoint());
  // Index 0 along an axis of extent 1 has one spelling, so that reads compare.
  for (auto [index, extent] : llvm::zip(point, space.extents))
    if (isOneInteger(extent))
      index = e.index(0);
  YieldOp::create(e, toValues(body(point)));
  return map;
}

Space MapOp::getSpace() { return {getExtents(), getFormat(), getPattern()}; }

YieldOp MapOp::getYield() { return cast<YieldOp>(getBody()->back()); }

MutableArrayRef<OpOperand> MapOp::getDestinations() {
  return getOperation()->getOpOperands().take_back(getNumResults());
}

bool MapOp::isPoint(ValueRange index) {
  if (getFormat() || index.size() != getExtents().size())
    return false;
  return llvm::all_of(
      llvm::zip(index, getPoint(), getExtents()), [](auto axis) {
        auto [given, own, extent] = axis;
        return given == own || (isOneInteger(extent) && isZeroInteger(given));
      });
}

bool MapOp::readsOwnElement(tensor::ExtractOp read, OpOperand &destination) {
  size_t number = &destination - getDestinations().data();
  if (number < getOuts().size())
    return isPoint(read.getIndices());
  Operation *reader = getBody()->findAncestorOpInBlock(*read);
  WalkResult result = getBody()->walk([&](StoreOp store) {
    if (store->getParentOfType<MapOp>() != *this ||
        store.getUpdate() != number - getOuts().size())
      return WalkResult::advance();
    // A conditional store does not show that the element is this point's own.
    bool isOwn = store->getBlock() == getBody() &&
                 areSameIndices(store.getIndices(), read.getIndices()) &&
                 reader->isBeforeInBlock(store);
    return isOwn ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !result.wasInterrupted();
}

bool MapOp::hasLoop() {
  return getBody()
      ->walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

LogicalResult MapOp::verifyRegions() {
  if (getFormat()) {
    auto isIndexArray = [](Type type) {
      auto shaped = cast<ShapedType>(type);
      return shaped.hasRank() && shaped.getRank() == 1 &&
             shaped.getElementType().isSignlessInteger();
    };
    if (getExtents().size() != 2 || getPattern().size() != 2 ||
        !llvm::all_of(getPattern().getTypes(), isIndexArray))
      return emitOpError(
          "over a matrix needs two extents and two index arrays");
    if (!getOuts().empty())
      return emitOpError("over a matrix cannot have outs");
  } else if (!getPattern().empty()) {
    return emitOpError("has a pattern but no format");
  }

  if (size_t size = getPointSize(getSpace());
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

LogicalResult StoreOp::verify() {
  auto map = (*this)->getParentOfType<MapOp>();
  if (!map || getUpdate() >= map.getUpdates().size())
    return emitOpError("needs an enclosing map with an update ") << getUpdate();
  auto type = cast<RankedTensorType>(map.getUpdates()[getUpdate()].getType());
  if (type.getShape().size() != getIndices().size() ||
      type.getElementType() != getValue().getType())
    return emitOpError("does not match its update of type ") << type;
  return success();
}
