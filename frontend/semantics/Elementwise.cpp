//===- Elementwise.cpp - The types of elementwise functions ---------------===//

#include "frontend/semantics/ArrayBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using array::Domain;
using array::Function;

FailureOr<ElementType>
ArrayBuilder::checkIntegerPower(ArrayRef<Operand> operands, ElementType type) {
  if (!operands[1].isScalar())
    return type;
  Val exponent = e(operands[1].value).to(e.getI64Type());
  std::optional<double> base = array::getConstant(operands[0].value);
  std::optional<double> power = array::getConstant(exponent);
  // As in Python, 10^-3 is a float. So is 10^20, which no integer type holds.
  if (type.isWeak && power &&
      (*power < 0 || (base && std::pow(std::abs(*base), *power) >= 0x1p63)))
    return ElementType{e.getF64Type(), /*isWeak=*/true};
  if (failed(requireIfChosen(
          exponent >= 0,
          "an integer cannot be raised to the power {}; make the base a float",
          {exponent.get()})))
    return failure();
  return type;
}

/// The type in which `function` computes.
FailureOr<ElementType> ArrayBuilder::chooseType(Function function,
                                                ArrayRef<Operand> operands) {
  ElementType common = promote(operands);
  Category category = getCategory(common.type);
  Domain domain = array::getDomain(function);
  StringRef name = array::stringifyFunction(function);

  if (function == Function::Nextafter &&
      common.type.getIntOrFloatBitWidth() < 32)
    return fail("'nextafter' takes f32 or f64, not " + getName(common.type));
  if (category == Category::Float) {
    if (domain == Domain::Integers || domain == Domain::Bits)
      return fail("'" + name + "' takes integers, not " + getName(common.type));
    return common;
  }
  if (domain == Domain::Floats) {
    // NumPy takes the smallest float that holds the operands, except to divide.
    bool fitsHalf = common.type.getIntOrFloatBitWidth() <= 8 &&
                    !common.isWeak && function != Function::Divide;
    return ElementType{fitsHalf ? e.getF16Type() : e.getF64Type(),
                       common.isWeak};
  }
  if (category == Category::Boolean) {
    bool needsNumbers = !array::isDefinedOn(function, common.type);
    if (common.isWeak && (needsNumbers || function == Function::Add))
      return ElementType{e.getI64Type(), /*isWeak=*/true};
    if (llvm::is_contained(
            {Function::Negative, Function::Subtract, Function::Sign}, function))
      return fail(
          "'" + name +
          "' does not take bool; use 'not' or '!=', or convert with i32(...)");
    return needsNumbers ? ElementType{e.getI8Type()} : common;
  }
  // Any integer can be compared with a narrow one, though it may not fit it.
  if (array::isPredicate(function) &&
      llvm::any_of(operands, [](const Operand &operand) {
        return operand.element.isWeak;
      }))
    return ElementType{e.getI64Type(), common.isWeak};
  if (function == Function::Power)
    return checkIntegerPower(operands, common);
  return common;
}

FailureOr<Operand> ArrayBuilder::apply(Function function,
                                       ArrayRef<Operand> operands) {
  size_t conditions = function == Function::Where ? 1 : 0;
  FailureOr<ElementType> type =
      chooseType(function, operands.drop_front(conditions));
  FailureOr<Shape> shape = broadcast(operands);
  if (failed(type) || failed(shape))
    return failure();

  Vals values;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    Type wanted =
        index < conditions ? e.getI1Type() : getComputeType(type->type);
    if (failed(requireFits(operand, wanted)))
      return failure();
    values.push_back(e(stretch(convert(operand, wanted), *shape)));
  }

  ElementType result = *type;
  if (array::isPredicate(function))
    result.type = e.getI1Type();
  // Only a scalar can be weak by way of a strong condition.
  result.isWeak &=
      operands.front().element.isWeak || operands.front().isScalar();
  return Operand{array::apply(function, values), result, *shape};
}
