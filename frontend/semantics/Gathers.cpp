//===- Gathers.cpp - Subscripts that are arrays ---------------------------===//

#include "frontend/semantics/ArrayBuilder.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

FailureOr<std::pair<Shape, size_t>>
ArrayBuilder::placeGathered(ArrayRef<Subscript> subscripts) {
  SmallVector<Operand> indices;
  SmallVector<size_t> places;
  for (auto [place, subscript] : llvm::enumerate(subscripts)) {
    if (subscript.kind == Subscript::Gather)
      indices.push_back(subscript.indices);
    if (subscript.kind == Subscript::Gather ||
        subscript.kind == Subscript::Position)
      places.push_back(place);
  }
  if (indices.empty())
    return std::pair(Shape(), subscripts.size());
  FailureOr<Shape> shape = broadcast(indices);
  if (failed(shape))
    return failure();
  // As in NumPy, the new axes come first if a slice parts the indices.
  bool areTogether = places.back() - places.front() < places.size();
  return std::pair(*shape, areTogether ? places.front() : 0);
}

LogicalResult ArrayBuilder::addGather(Selection &selection,
                                      const Operand &indices,
                                      const Shape &shape, Val size) {
  // From here on, position 0 is safe to read.
  Val isPossible = (size > 0) | equal(multiplyAll(e, e.wrap(shape)), 0);
  if (!isChosen.isNull())
    selection.assume(isPossible);
  if (failed(requireIfChosen(isPossible, "an axis of size 0 cannot be indexed",
                             {})))
    return failure();

  Val limit = size.to(e.getI64Type());
  Value stretched = stretch(indices, shape);
  Vals checked = array::generate(e, shape, [&](ArrayRef<Val> point) {
    Val given = e.load(stretched, point).to(limit.getType());
    Val position = ingot::select(given < 0, given + limit, given);
    Val isInRange = (position >= 0) & (position < limit);
    return Vals{ingot::select(isInRange, position, -1),
                ingot::select(isInRange | !(getChosen() & readChosenOnDevice()),
                              0, given)};
  });
  selection.gathered[selection.window.size()] = e.make<array::CheckOp>(
      checked[0].getType(), checked[0], checked[1], OutOfRangeMessage, limit);
  selection.window.push_back(
      {array::WindowAxis::Fixed, e.getIndexAttr(0), e.getIndexAttr(0)});
  return success();
}

/// The entries that are gathered are `i64`s.
Vals ArrayBuilder::locate(const Selection &selection, ArrayRef<Val> point) {
  Vals index = array::mapIndex(e, selection.window, point);
  for (auto [entry, positions] : llvm::zip(index, selection.gathered))
    if (positions)
      entry =
          e.load(positions,
                 point.slice(selection.firstGathered,
                             cast<TensorType>(positions.getType()).getRank()));
  return index;
}

Value ArrayBuilder::scatter(array::Merge merge, Value dest,
                            const Selection &selection, Value values) {
  Vals indices = array::generate(e, selection.shape, [&](ArrayRef<Val> point) {
    return llvm::map_to_vector(locate(selection, point), [&](Val entry) {
      return entry.to(e.getI64Type());
    });
  });
  return e.make<array::ScatterOp>(dest.getType(), merge, values, dest,
                                  toValues(indices));
}

FailureOr<Operand> ArrayBuilder::accumulate(const Operand &dest,
                                            const Selection &selection,
                                            const Operand &value,
                                            StringRef name) {
  FailureOr<Value> terms = prepareUpdate(dest, selection, value, name);
  if (failed(terms))
    return failure();
  Type element = getElementTypeOrSelf(dest.value);
  if (!array::canMerge(array::Merge::Add, element))
    element = e.getI32Type();
  Value sums =
      scatter(array::Merge::Add, array::convert(e(dest.value), element),
              selection, array::convert(e(*terms), element));
  Operand updated = convert({sums, {element}, dest.shape}, dest.element.type);
  updated.element = dest.element;
  return updated;
}
