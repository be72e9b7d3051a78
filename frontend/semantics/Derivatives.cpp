//===- Derivatives.cpp - deriv and jacobian -------------------------------===//
//
// Each use of a name that a derivative is taken by is marked as it is
// evaluated. The derivative is worked out from those marks once the kernel is
// whole.
//
//===----------------------------------------------------------------------===//

#include "frontend/semantics/Translator.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

void Translator::prepareVariable(StringRef name, Binding &binding) {
  if (!frame->differentiated)
    return;
  auto found = frame->differentiated->find(name.str());
  // The program may have a function of its own by that name.
  if (found == frame->differentiated->end() ||
      findCallee({"", found->second, {}}).value_or(nullptr))
    return;
  binding.variable = variableCount++;
  if (binding.item.is<Tuple>())
    binding.item = toOperand(arrays, {binding.item, locate(binding.location)});
  // In `let x = 2`, the number is meant, and not its type.
  auto *operand = std::get_if<Operand>(&binding.item.value);
  if (operand && operand->element.isWeak &&
      operand->getCategory() == Category::Integer) {
    *operand = arrays.convert(*operand, e.getF64Type());
    operand->element.isWeak = true;
  }
}

Item Translator::read(const Binding &binding) {
  const auto *operand = binding.item.getIf<Operand>();
  if (!binding.variable || !operand || operand->isSparse() ||
      operand->getCategory() != Category::Float)
    return binding.item;
  return Operand{array::VariableOp::create(e, operand->value.getType(),
                                           operand->value, *binding.variable),
                 operand->element, operand->shape};
}

Item Translator::differentiate(const ast::Call &node) {
  FailureOr<Arguments> arguments =
      bindArguments(node, {"f", "x"}, [](size_t) { return true; });
  if (failed(arguments))
    return {};
  FailureOr<Operand> f = toOperand(arrays, *(*arguments)[0]);
  Argument by = *(*arguments)[1];
  const auto *name = std::get_if<ast::Name>(&by.expr->node);
  if (by.item.is<Unknown>())
    return {};
  if (!name || !frame->names.contains(name->text)) {
    emitError(by.location)
        << "a derivative is taken by a name; give this one with "
           "'let', and compute the function from that";
    return {};
  }
  // An array without axes must not be read as a scalar here.
  by.item = evaluate(*name);
  const auto *x = by.item.getIf<Operand>();
  if (!x || !x->value.getDefiningOp<array::VariableOp>())
    return FailureOr<Operand>(
        failExpecting(by, "a float, or a dense array of floats"));
  bool isJacobian = node.callee == "jacobian";
  if (isJacobian && x->shape.empty())
    return fail("'" + name->text + "' has no axis; use deriv() for a scalar");
  if (failed(f))
    return {};
  if (f->getCategory() != Category::Float)
    return FailureOr<Operand>(
        failExpecting(*(*arguments)[0], "floats to differentiate"));

  Operand result = arrays.densify(*f);
  Value value = result.value;
  Type type = value.getType();
  result.element.type = getComputeType(result.element.type);
  if (isJacobian) {
    result.shape.push_back(x->shape.back());
    if (result.shape.size() > array::MaxRank)
      return fail("an array has at most " + Twine(array::MaxRank) + " axes");
    type = array::getTensorType(getAsOpFoldResult(result.shape),
                                result.element.type);
  }
  result.value =
      array::DerivativeOp::create(e, type, value, x->value, isJacobian);
  return result;
}
