//===- Indexing.cpp - Transposes, subscripts and partial assignment -------===//

#include "frontend/semantics/ArrayBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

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

LogicalResult ArrayBuilder::addPosition(Selection &selection, Val given,
                                        Val size) {
  Value limit = limits.lookup(given);
  Val position = limit ? given : ingot::select(given < 0, given + size, given);
  Val isInRange = limit && isEqualConstantIntOrValue(limit, size.get())
                      ? e.boolean(true)
                      : (position >= 0) & (position < size);
  if (!isChosen.isNull() && !matchPattern(isInRange.get(), m_One()))
    selection.assume(isInRange);
  selection.window.push_back(
      {array::WindowAxis::Fixed, position.get(), e.getIndexAttr(0)});
  return requireIfChosen(isInRange, OutOfRangeMessage,
                         {given.get(), size.get()});
}

FailureOr<Selection> ArrayBuilder::select(const Operand &operand,
                                          ArrayRef<Subscript> subscripts) {
  if (operand.isSparse())
    return fail("a part of a sparse matrix cannot be assigned to; use keep(), "
                "or on pattern(S) { }");
  size_t used = llvm::count_if(subscripts, [](const Subscript &subscript) {
    return subscript.kind != Subscript::NewAxis;
  });
  if (used > operand.shape.size())
    return fail("too many indices: " + Twine(used) + " for an array of rank " +
                Twine(operand.shape.size()));

  Location whole = e.getLoc();
  SmallVector<Subscript> all(subscripts);
  all.append(operand.shape.size() - used, {Subscript::Slice, whole});
  FailureOr<std::pair<Shape, size_t>> gathered = placeGathered(all);
  if (failed(gathered))
    return failure();
  Selection selection;
  for (auto [place, subscript] : llvm::enumerate(all)) {
    e.setLoc(subscript.location);
    if (place == gathered->second) {
      selection.firstGathered = selection.shape.size();
      selection.gathered.resize(operand.shape.size());
      llvm::append_range(selection.shape, gathered->first);
    }
    if (subscript.kind == Subscript::NewAxis) {
      selection.shape.push_back(e.index(1));
      continue;
    }
    Val size = e(operand.shape[selection.window.size()]);
    if (failed(
            subscript.kind == Subscript::Slice
                ? addSlice(selection, subscript, size)
            : subscript.kind == Subscript::Gather
                ? addGather(selection, subscript.indices, gathered->first, size)
                : addPosition(selection, e(subscript.start), size)))
      return failure();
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
  auto readElement = [&](ArrayRef<Val> point) {
    auto read = [&] {
      Vals index = locate(selection, point);
      // What is read in place of a bad index is never used.
      for (auto [entry, positions] : llvm::zip(index, selection.gathered))
        if (positions)
          entry = maximum(entry, 0).to(e.getIndexType());
      return Vals{e.load(operand.value, index)};
    };
    if (selection.isInRange.isNull())
      return read()[0];
    return e.ifElse(selection.isInRange, read, [&] {
      return Vals{e.integer(getElementTypeOrSelf(operand.value), 0)};
    })[0];
  };
  if (context == Context::Thread && selection.shape.empty())
    return {readElement({}), operand.element};
  if (!selection.isInRange.isNull() || !selection.gathered.empty())
    return generate(selection.shape, operand.element, readElement);
  return {array::ViewOp::create(e, operand.value, selection.window,
                                getAsOpFoldResult(selection.shape)),
          operand.element, selection.shape};
}

/// The tensor of what `selection` of `dest` is to take from `value`.
FailureOr<Value> ArrayBuilder::prepareUpdate(const Operand &dest,
                                             const Selection &selection,
                                             const Operand &value,
                                             StringRef name) {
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
  return fill(*converted, selection.shape, (name + "[...]").str());
}

FailureOr<Operand> ArrayBuilder::update(const Operand &dest,
                                        const Selection &selection,
                                        const Operand &value, StringRef name) {
  FailureOr<Value> source = prepareUpdate(dest, selection, value, name);
  if (failed(source))
    return failure();
  Value whole = toStorage(dest);
  Value part = toStorage({*source, dest.element});
  Operand updated = fromStorage(
      selection.gathered.empty()
          ? array::UpdateOp::create(e, whole, selection.window, part)
          : scatter(array::Merge::Replace, whole, selection, part),
      dest.shape);
  updated.element = dest.element;
  return updated;
}
