//===- Comprehensions.cpp - General code for each element -----------------===//

#include "dialects/array/Elements.h"
#include "frontend/semantics/Translator.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

/// Each number of an element that is an array is a result of its own.
constexpr int64_t LargestElement = 256;

void Translator::inScope(function_ref<void()> body) {
  size_t count = frame->names.size();
  body();
  while (frame->names.size() > count)
    frame->names.pop_back();
}

FailureOr<std::pair<Val, Val>>
Translator::evaluateRange(const ast::Range &range) {
  FailureOr<Val> begin = toScalar(arrays, evaluateArgument(*range.begin),
                                  Category::Integer, "the start of a range");
  FailureOr<Val> end = toScalar(arrays, evaluateArgument(*range.end),
                                Category::Integer, "the end of a range");
  if (failed(begin) || failed(end))
    return failure();
  return std::pair(e(toIndex(*begin)), e(toIndex(*end)));
}

static Val countRange(Val begin, Val end) {
  // A size keeps its name, so that it is seen to agree with itself.
  if (isZeroInteger(begin.get()) && end.get().getDefiningOp<tensor::DimOp>())
    return end;
  return maximum(end, begin) - begin;
}

/// The numbers of `element` in row-major order, and its sizes.
static FailureOr<std::pair<Vals, SmallVector<int64_t>>>
takeApart(ArrayBuilder &arrays, const Operand &element) {
  Emitter &e = arrays.getEmitter();
  std::optional<SmallVector<int64_t>> sizes =
      getConstantIntValues(getAsOpFoldResult(element.shape));
  double count = 1;
  for (int64_t size : sizes.value_or(SmallVector<int64_t>()))
    count *= static_cast<double>(size);
  if (!sizes || element.isSparse() || count < 1 || count > LargestElement)
    return arrays.fail(
        "an element of a comprehension must be a number, or an array of 1 to " +
        Twine(LargestElement) +
        " numbers whose size is a constant; give it another index for a larger "
        "one");
  Val whole = e(element.value);
  return std::pair(element.isScalar() ? Vals{whole}
                                      : array::splitElements(whole, *sizes),
                   *sizes);
}

Item Translator::evaluate(const ast::Comprehension &node) {
  Vals starts;
  Shape shape;
  for (const ast::Range &range : node.ranges)
    if (FailureOr<std::pair<Val, Val>> ends = evaluateRange(range);
        succeeded(ends)) {
      starts.push_back(ends->first);
      shape.push_back(countRange(ends->first, ends->second));
      if (getConstantIntValue(ends->first.get()).value_or(-1) < 0)
        (void)arrays.require(e(shape.back()) >= 0,
                             "this range has 2^63 numbers or more");
    }
  bool isKnown = shape.size() == node.ranges.size();

  FailureOr<Operand> element;
  SmallVector<int64_t> elementSizes;
  Vals parts = array::generate(e, shape, [&](ArrayRef<Val> point) {
    ArrayBuilder::Scope scope(arrays, ArrayBuilder::Context::Thread);
    auto assumption = arrays.assume(arrays.readChosenOnDevice());
    llvm::SaveAndRestore frozen(
        frozenPlace,
        StringRef("in a comprehension, whose elements are computed at once"));
    inScope([&] {
      for (auto [axis, range] : llvm::enumerate(node.ranges)) {
        if (isKnown && isZeroInteger(starts[axis].get()))
          arrays.assumeBelow(point[axis], shape[axis]);
        declare(range.index,
                isKnown ? Item(arrays.weak(
                              (point[axis] + starts[axis]).to(e.getI64Type())))
                        : Item(),
                Binding::Let);
      }
      element = toOperand(arrays, evaluateArgument(*node.element));
    });
    if (failed(element))
      return Vals();
    auto numbers = takeApart(arrays, *element);
    if (failed(numbers))
      return Vals();
    elementSizes = numbers->second;
    return numbers->first;
  });
  if (!isKnown || parts.empty())
    return {};
  if (shape.size() + elementSizes.size() > array::MaxRank)
    return fail("an array has at most " + Twine(array::MaxRank) + " axes");
  if (elementSizes.empty())
    return Operand{parts.front(), element->element, shape};

  size_t rank = shape.size();
  for (int64_t size : elementSizes)
    shape.push_back(e.index(size));
  return arrays.generate(shape, element->element, [&](ArrayRef<Val> point) {
    Val position = array::linearize(e, point.drop_front(rank),
                                    e.wrap(ArrayRef(shape).drop_front(rank)));
    return array::pick(
        llvm::map_to_vector(
            parts,
            [&](Val part) { return e.load(part, point.take_front(rank)); }),
        position);
  });
}
