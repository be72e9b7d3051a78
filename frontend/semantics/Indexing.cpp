//===- Indexing.cpp - Transposes, subscripts and partial assignment -------===//

#include "frontend/semantics/ArrayBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

Operand ArrayBuilder::transpose(const Operand &operand) {
  auto rank = static_cast<int64_t>(operand.shape.size());
  return permute(operand, llvm::to_vector(llvm::reverse(llvm::seq(rank))));
}

Operand ArrayBuilder::permute(const Operand &operand, ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return operand;
  Selection selection{array::Window(order.size())};
  for (int64_t axis : order) {
    selection.window[axis] = {std::ssize(selection.shape), e.getIndexAttr(0),
                              e.getIndexAttr(1)};
    selection.shape.push_back(operand.shape[axis]);
  }
  return view(operand, selection);
}

/// If a slice only trims a known number of elements from each end, those two.
static std::optional<std::pair<int64_t, int64_t>>
getTrim(const Subscript &slice) {
  auto constantOr = [](Value value, int64_t absent) {
    return value ? getConstantIntValue(value) : absent;
  };
  std::optional<int64_t> front = constantOr(slice.start, 0);
  std::optional<int64_t> stop = constantOr(slice.stop, 0);
  if (!front || !stop || constantOr(slice.step, 1) != 1 ||
      !llvm::isUInt<32>(*front) ||
      (slice.stop && (*stop >= 0 || !llvm::isInt<32>(*stop))))
    return std::nullopt;
  return std::pair(*front, -*stop);
}

LogicalResult ArrayBuilder::addSlice(Selection &selection,
                                     const Subscript &slice, Val size) {
  auto axis = static_cast<int64_t>(selection.shape.size());
  if (auto trim = getTrim(slice)) {
    int64_t dropped = trim->first + trim->second;
    Value &length = trimmedSizes[{size.get(), dropped}];
    if (!length)
      length = dropped == 0 ? size : maximum(size - dropped, 0);
    selection.window.push_back(
        {axis, e.getIndexAttr(trim->first), e.getIndexAttr(1)});
    selection.shape.push_back(length);
    return success();
  }

  Val step = slice.step ? e(slice.step) : e.index(1);
  if (failed(require(notEqual(step, 0), "a slice's step cannot be 0")))
    return failure();
  // As in Python: a negative bound counts from the end, and then is clamped.
  Val isBackward = step < 0;
  Val lowest = ingot::select(isBackward, -1, e.index(0));
  Val highest = size + lowest;
  auto resolve = [&](Value given, Val forward, Val backward) {
    if (!given)
      return ingot::select(isBackward, backward, forward);
    Val bound = ingot::select(e(given) < 0, e(given) + size, e(given));
    return minimum(maximum(bound, lowest), highest);
  };
  Val start = resolve(slice.start, lowest, highest);
  Val stop = resolve(slice.stop, highest, lowest);
  Val distance = ingot::select(isBackward, start - stop, stop - start);
  // This form of the division cannot overflow, however long the step.
  Val stride = ingot::select(equal(step, 0), 1, abs(step));
  Val length = ingot::select(distance > 0, (distance - 1) / stride + 1, 0);
  selection.window.push_back({axis, start.get(), step.get()});
  selection.shape.push_back(length);
  return success();
}

FailureOr<Selection> ArrayBuilder::select(const Operand &operand,
                                          ArrayRef<Subscript> subscripts) {
  if (operand.isSparse())
    return fail("a sparse matrix cannot be indexed; convert it with dense()");
  size_t used = llvm::count_if(subscripts, [](const Subscript &subscript) {
    return subscript.kind != Subscript::NewAxis;
  });
  if (used > operand.shape.size())
    return fail("too many indices: " + Twine(used) + " for an array of rank " +
                Twine(operand.shape.size()));

  Location whole = e.getLoc();
  SmallVector<Subscript> all(subscripts);
  all.append(operand.shape.size() - used, {Subscript::Slice, whole});
  Selection selection;
  for (const Subscript &subscript : all) {
    e.setLoc(subscript.location);
    if (subscript.kind == Subscript::NewAxis) {
      selection.shape.push_back(e.index(1));
      continue;
    }
    Val size = e(operand.shape[selection.window.size()]);
    if (subscript.kind == Subscript::Slice) {
      if (failed(addSlice(selection, subscript, size)))
        return failure();
      continue;
    }
    Val given = e(subscript.start);
    Val position = ingot::select(given < 0, given + size, given);
    Val isInRange = (position >= 0) & (position < size);
    if (!isChosen.isNull())
      selection.isInRange = selection.isInRange.isNull()
                                ? isInRange
                                : selection.isInRange & isInRange;
    if (failed(requireIfChosen(
            isInRange, "index {} is out of range for an axis of size {}",
            {given.get(), size.get()})))
      return failure();
    selection.window.push_back(
        {array::WindowAxis::Fixed, position.get(), e.getIndexAttr(0)});
  }
  e.setLoc(whole);
  if (selection.shape.size() > array::MaxRank)
    return fail("an array has at most " + Twine(array::MaxRank) + " axes");
  return selection;
}

FailureOr<Operand> ArrayBuilder::addAxes(const Operand &operand,
                                         ArrayRef<int64_t> axes) {
  SmallVector<Subscript> subscripts(operand.shape.size() + axes.size(),
                                    {Subscript::Slice, e.getLoc()});
  for (int64_t axis : axes)
    subscripts[axis].kind = Subscript::NewAxis;
  FailureOr<Selection> selection = select(operand, subscripts);
  if (failed(selection))
    return failure();
  return view(operand, *selection);
}

Operand ArrayBuilder::view(const Operand &operand, const Selection &selection) {
  if (operand.isScalar())
    return generate(selection.shape, operand.element,
                    [&](ArrayRef<Val>) { return e(operand.value); });
  if (!selection.isInRange.isNull())
    return generate(selection.shape, operand.element, [&](ArrayRef<Val> point) {
      return e.ifElse(
          selection.isInRange,
          [&] {
            return Vals{e.load(operand.value,
                               array::mapIndex(e, selection.window, point))};
          },
          [&] {
            return Vals{e.integer(getElementTypeOrSelf(operand.value), 0)};
          })[0];
    });
  return {array::ViewOp::create(e, operand.value, selection.window,
                                getAsOpFoldResult(selection.shape)),
          operand.element, selection.shape};
}

FailureOr<Operand> ArrayBuilder::update(const Operand &dest,
                                        const Selection &selection,
                                        const Operand &value, StringRef name) {
  if (dest.isScalar())
    return fail("'" + name + "' is a scalar, and has no part to assign to");
  if (!selection.isInRange.isNull() &&
      failed(require(selection.isInRange,
                     "an index of '" + name + "' is out of range")))
    return failure();
  FailureOr<Operand> converted =
      convertForStore(value, dest.element.type, name);
  if (failed(converted))
    return failure();
  FailureOr<Value> source =
      fill(*converted, selection.shape, (name + "[...]").str());
  if (failed(source))
    return failure();
  Operand updated =
      fromStorage(array::UpdateOp::create(e, toStorage(dest), selection.window,
                                          toStorage({*source, dest.element})),
                  dest.shape);
  updated.element = dest.element;
  return updated;
}
