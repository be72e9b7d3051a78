//===- ProductForms.cpp - Putting another product into an expression ------===//

#include "passes/sparse/ProductForms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

std::optional<PatternRef> ingot::findProduct(Value sparse) {
  if (isSparse(sparse.getType()))
    for (PatternRef pattern : findSupport(sparse).necessary)
      if (pattern.matrix.getDefiningOp<ProductOp>())
        return pattern;
  return std::nullopt;
}

Value ingot::transpose(Emitter &e, Value matrix) {
  OpFoldResult zero = e.getIndexAttr(0);
  OpFoldResult one = e.getIndexAttr(1);
  return ViewOp::create(
      e, matrix, Window{{1, zero, one}, {0, zero, one}},
      getAsOpFoldResult(toValues({e.make<tensor::DimOp>(matrix, 1),
                                  e.make<tensor::DimOp>(matrix, 0)})));
}

/// `copies` is keyed on a value, and on whether it is read transposed.
using Copies = DenseMap<std::pair<Value, unsigned>, Value>;

static Value rebuild(Emitter &e, Value value, bool transposed, Copies &copies) {
  if (Value known = copies.lookup({value, transposed}))
    return known;
  Operation *op = value.getDefiningOp();
  bool turns = isa_and_present<ViewOp>(op) && isSparse(value.getType());
  if (!turns && !isa_and_present<ApplyOp, ConvertOp, KeepOp, PatternOp>(op))
    return value;
  IRMapping changed;
  for (Value operand : op->getOperands())
    if (Value copy = rebuild(e, operand, transposed != turns, copies);
        copy != operand)
      changed.map(operand, copy);
  return copies[{value, transposed}] =
             changed.getValueMap().empty()
                 ? value
                 : e.clone(*op, changed)->getResult(0);
}

Value ingot::replaceProduct(Emitter &e, Value expression, Value replacement) {
  Copies copies;
  PatternRef product = *findProduct(expression);
  copies[{product.matrix, product.isTransposed}] = replacement;
  return rebuild(e, expression, /*transposed=*/false, copies);
}

Value ingot::turnProduct(Emitter &e, Value expression) {
  auto product = findProduct(expression)->matrix.getDefiningOp<ProductOp>();
  Value left = transpose(e, product.getRight());
  Value right = transpose(e, product.getLeft());
  return replaceProduct(
      e, expression,
      transpose(
          e, multiply(e, product.getKind(), product.getTimes(), left, right)));
}
