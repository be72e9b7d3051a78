//===- Carried.cpp - Variables that cross a region's edge -----------------===//

#include "frontend/semantics/Carried.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "frontend/semantics/SparseMatrices.h"

using namespace mlir;

namespace ingot::frontend {

Operand widen(ArrayBuilder &arrays, const Operand &operand, ElementType element,
              bool isArray) {
  (void)arrays.requireFits(operand, element.type);
  Operand widened = operand.element.type == element.type
                        ? operand
                        : arrays.convert(operand, element.type);
  widened.element = element;
  if (isArray && widened.isScalar())
    widened.value = *arrays.fill(widened, {}, "");
  return widened;
}

static Type getCarriedType(const Operand &operand) {
  return operand.isScalar()
             ? operand.element.type
             : array::getTensorType(getAsOpFoldResult(operand.shape),
                                    operand.element.type);
}

LogicalResult checkPattern(ArrayBuilder &arrays, const Operand &a,
                           const Operand &b, StringRef name) {
  if (!a.isSparse() && !b.isSparse())
    return success();
  if (a.isSparse() != b.isSparse())
    return arrays.fail("'" + name +
                       "' is sparse in only one of these branches");
  std::optional<array::PatternRef> pattern =
      array::findSupport(a.value).getExact();
  if (pattern && pattern == array::findSupport(b.value).getExact())
    return success();
  return arrays.fail("the pattern of '" + name +
                     "' must be the same whichever way a branch goes, and "
                     "however often a loop runs; "
                     "change only its values there, as on pattern(" +
                     name + ") { } does");
}

Value pack(ArrayBuilder &arrays, const Operand &operand, const Operand &model) {
  if (model.isSparse())
    return sampleAt(arrays, widen(arrays, operand, model.element, true),
                    getSettledPattern(model));
  Value value = arrays.toStorage(
      widen(arrays, operand, model.element, !model.isScalar()));
  Type type = getCarriedType(model);
  return value.getType() == type
             ? value
             : tensor::CastOp::create(arrays.getEmitter(), type, value);
}

Operand unpack(ArrayBuilder &arrays, Value value, const Operand &model) {
  if (model.isSparse())
    return refillAt(arrays, getSettledPattern(model), value, model);
  Operand operand = arrays.fromStorage(value, model.shape);
  operand.element = model.element;
  return operand;
}

} // namespace ingot::frontend
