//===- ArrayBuilder.cpp - Checks, conversions and broadcasting ------------===//

#include "frontend/semantics/ArrayBuilder.h"

#include "dialects/host/HostOps.h"
#include "frontend/semantics/SparseMatrices.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

std::string frontend::getShapeFormat(const Shape &shape) {
  return "[" + llvm::join(SmallVector<StringRef>(shape.size(), "{}"), ", ") +
         "]";
}

static Shape concat(Shape a, const Shape &b) {
  llvm::append_range(a, b);
  return a;
}

LogicalResult ArrayBuilder::fail(const Twine &message) const {
  return emitError(e.getLoc(), message);
}

LogicalResult ArrayBuilder::require(Val condition, const Twine &message,
                                    ArrayRef<Value> values) {
  std::string text = message.str();
  std::optional<double> known = array::getConstant(condition);
  if (!known) {
    host::RequireOp::create(e, condition.get(), text, values);
    return success();
  }
  if (*known != 0)
    return success();
  for (Value value : values) {
    std::optional<int64_t> number = getConstantIntValue(value);
    text.replace(text.find("{}"), 2, number ? std::to_string(*number) : "?");
  }
  return fail(text);
}

llvm::SaveAndRestore<Val> ArrayBuilder::assumeOnDevice(Val condition) {
  return {isChosenOnDevice, isChosenOnDevice.isNull()
                                ? condition
                                : array::apply(array::Function::BitwiseAnd,
                                               {isChosenOnDevice, condition})};
}

LogicalResult ArrayBuilder::requireIfChosen(Val condition, const Twine &message,
                                            ArrayRef<Value> values) {
  return require(isChosen.isNull() ? condition : condition | !isChosen, message,
                 values);
}

//===----------------------------------------------------------------------===//
// Element types
//===----------------------------------------------------------------------===//

ElementType frontend::promote(ArrayRef<Operand> operands) {
  ElementType common = operands.front().element;
  for (const Operand &operand : operands)
    common = promote(common, operand.element);
  for (const Operand &operand : operands)
    if (common.type.isInteger() && operand.element.type.isInteger(64) &&
        !operand.isScalar())
      common.type = operand.element.type;
  return common;
}

Operand ArrayBuilder::fromStorage(Value value, Shape shape) {
  Type type = getElementTypeOrSelf(value);
  return {
      array::convert(e(value), getComputeType(type)), {type}, std::move(shape)};
}

Value ArrayBuilder::toStorage(const Operand &operand) {
  // Undoing the widening keeps an array that is only copied, or not changed at
  // all, free of conversions.
  if (auto widened = operand.value.getDefiningOp<array::ConvertOp>();
      widened &&
      array::isSparse(widened.getSource().getType()) == operand.isSparse() &&
      widened.getType().getElementType() ==
          getComputeType(operand.element.type) &&
      getElementTypeOrSelf(widened.getSource()) == operand.element.type)
    return widened.getSource();
  return array::convert(e(operand.value), operand.element.type);
}

Operand ArrayBuilder::convert(const Operand &operand, Type type) {
  return fromStorage(toStorage({operand.value, {type}}), operand.shape);
}

LogicalResult ArrayBuilder::requireFits(const Operand &operand, Type type) {
  if (!operand.element.isWeak || !operand.isScalar() ||
      operand.getCategory() != Category::Integer ||
      !(type.isInteger(8) || type.isInteger(32)))
    return success();
  Val value = e(operand.value);
  return requireIfChosen(equal(value.to(type).to(value.getType()), value),
                         "the integer {} does not fit " + getName(type),
                         {operand.value});
}

FailureOr<Operand> ArrayBuilder::convertForStore(const Operand &operand,
                                                 Type type, StringRef name) {
  if (operand.getCategory() > getCategory(type))
    return fail("cannot store " + getName(operand.element.type) + " in '" +
                name + "', which holds " + getName(type) + "; convert with " +
                getName(type) + "(...)");
  if (failed(requireFits(operand, type)))
    return failure();
  return convert(operand, type);
}

Operand ArrayBuilder::densify(const Operand &operand) {
  if (!operand.isSparse())
    return operand;
  auto sparse = cast<RankedTensorType>(operand.value.getType());
  auto type = RankedTensorType::get(sparse.getShape(), sparse.getElementType());
  return {e.make<array::ConvertOp>(type, operand.value), operand.element,
          operand.shape};
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

bool ArrayBuilder::mayBeOne(Value size) const {
  if (std::optional<int64_t> known = getConstantIntValue(size))
    return *known == 1;
  return !neverOne.contains(size);
}

bool ArrayBuilder::isRepeatable(Value size) const {
  return context == Context::Host && isOneInteger(size);
}

FailureOr<Shape> ArrayBuilder::broadcast(const Operand &a, const Operand &b) {
  bool hasSparse = a.isSparse() || b.isSparse();
  if (hasSparse && a.shape.size() + b.shape.size() > 4)
    return fail("a sparse matrix cannot gain axes; convert it with dense()");
  std::string message = "shapes " + getShapeFormat(a.shape) + " and " +
                        getShapeFormat(b.shape) + " do not broadcast" +
                        (hasSparse ? " (a sparse matrix stretches only from a "
                                     "size that is known to be 1)"
                                   : "");
  auto stretches = [&](const Operand &operand, Value size) {
    return operand.isSparse() ? isRepeatable(size) : mayBeOne(size);
  };

  Shape result = a.shape.size() >= b.shape.size() ? a.shape : b.shape;
  for (auto [size, left, right] :
       llvm::zip(llvm::reverse(result), llvm::reverse(a.shape),
                 llvm::reverse(b.shape))) {
    bool leftStretches = stretches(a, left);
    bool rightStretches = stretches(b, right);
    Val fits = equal(e(left), e(right));
    if (leftStretches)
      fits = fits | equal(e(left), 1);
    if (rightStretches)
      fits = fits | equal(e(right), 1);
    if (failed(require(fits, message, concat(a.shape, b.shape))))
      return failure();

    if (!leftStretches || (rightStretches && isOneInteger(right)))
      size = left;
    else if (!rightStretches)
      size = right;
    else
      size = ingot::select(equal(e(left), 1), e(right), e(left));
  }
  return result;
}

FailureOr<Shape> ArrayBuilder::broadcast(ArrayRef<Operand> operands) {
  // Stands for the operands so far, and is sparse if any of them is.
  Operand all = operands.front();
  for (const Operand &operand : operands.drop_front()) {
    FailureOr<Shape> shape = broadcast(all, operand);
    if (failed(shape))
      return failure();
    all = {operand.isSparse() ? operand.value : all.value, all.element, *shape};
  }
  return all.shape;
}

Value ArrayBuilder::stretch(const Operand &operand, const Shape &shape) {
  if (operand.isScalar())
    return operand.value;
  if (operand.isSparse()) {
    Operand repeated = operand;
    for (size_t axis : {0, 1})
      if (isRepeatable(operand.shape[axis]) && !isOneInteger(shape[axis]))
        repeated = repeatLine(*this, repeated, axis, shape[axis]);
    return repeated.value;
  }
  OpFoldResult zero = e.getIndexAttr(0);
  bool isIdentity = operand.shape.size() == shape.size();
  array::Window window;
  auto axis = static_cast<int64_t>(shape.size()) -
              static_cast<int64_t>(operand.shape.size());
  for (Value size : operand.shape) {
    if (axis >= 0 &&
        (!mayBeOne(size) || isEqualConstantIntOrValue(size, shape[axis]))) {
      window.push_back({axis, zero, e.getIndexAttr(1)});
    } else if (axis < 0 || isOneInteger(size)) {
      window.push_back({array::WindowAxis::Fixed, zero, zero});
      isIdentity = false;
    } else {
      Val step = equal(e(size), e(shape[axis])).to(e.getIndexType());
      window.push_back({axis, zero, step.get()});
      isIdentity = false;
    }
    ++axis;
  }
  if (isIdentity)
    return operand.value;
  return array::ViewOp::create(e, operand.value, window,
                               getAsOpFoldResult(shape));
}

static std::string describeMisfit(const Shape &given, const Shape &shape,
                                  StringRef name) {
  return "cannot store shape " + getShapeFormat(given) + " in '" + name.str() +
         "', of shape " + getShapeFormat(shape);
}

LogicalResult ArrayBuilder::requireShape(const Operand &matrix,
                                         const Shape &shape, StringRef name) {
  for (auto [given, size] : llvm::zip_equal(matrix.shape, shape))
    if (failed(require(equal(e(given), e(size)),
                       describeMisfit(matrix.shape, shape, name),
                       concat(matrix.shape, shape))))
      return failure();
  return success();
}

FailureOr<Value> ArrayBuilder::fill(const Operand &operand, const Shape &shape,
                                    StringRef name) {
  if (operand.isScalar())
    return generate(shape, operand.element,
                    [&](ArrayRef<Val>) { return e(operand.value); })
        .value;

  std::string message = describeMisfit(operand.shape, shape, name);
  for (auto [back, size] : llvm::enumerate(llvm::reverse(operand.shape))) {
    Val fits = mayBeOne(size) ? equal(e(size), 1) : e.boolean(false);
    if (back < shape.size())
      fits = equal(e(size), e(shape[shape.size() - 1 - back])) | fits;
    if (failed(require(fits, message, concat(operand.shape, shape))))
      return failure();
  }
  return stretch(densify(operand), shape);
}

Val ArrayBuilder::readAt(Value value, ArrayRef<Val> point) {
  auto type = dyn_cast<TensorType>(value.getType());
  return type ? e.load(value, point.take_back(type.getRank())) : e(value);
}

Operand ArrayBuilder::generate(const Shape &shape, ElementType element,
                               function_ref<Val(ArrayRef<Val>)> body) {
  Vals results = array::generate(e, shape, [&](ArrayRef<Val> point) {
    return Vals{array::convert(body(point), getComputeType(element.type))};
  });
  return {results.front(), element, shape};
}
