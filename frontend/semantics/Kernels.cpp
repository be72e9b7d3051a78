//===- Kernels.cpp - A kernel's parameters and results --------------------===//

#include "frontend/semantics/Translator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "frontend/semantics/SparseMatrices.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using host::Access;

void Translator::enterFunction(StringRef name, Location location) {
  e.setLoc(location);
  e.setInsertionPointToEnd(target.getBody());
  function = func::FuncOp::create(e, name, e.getFunctionType({}, {}));
  e.setInsertionPointToStart(function.addEntryBlock());
}

//===----------------------------------------------------------------------===//
// Sizes in types
//===----------------------------------------------------------------------===//

FailureOr<Value> Translator::findSize(const ast::TypeName::Size &size,
                                      bool isInSource) {
  const auto *name = std::get_if<ast::Identifier>(&size);
  if (!name)
    return e.index(std::get<int64_t>(size)).get();
  if (Value known = frame->sizes.lookup(name->text))
    return known;
  if (!isInSource || !frame->names.contains(name->text))
    return Value();
  Place place(*this, name->location);
  Argument parameter{evaluate(ast::Name{name->text}), e.getLoc()};
  if (failed(toScalar(arrays, parameter, Category::Integer, "a size")))
    return failure();
  FailureOr<Shape> shape = toShape(arrays, parameter);
  if (failed(shape))
    return failure();
  return frame->sizes[name->text] = shape->front();
}

LogicalResult Translator::bindSizes(const ast::TypeName &type, Shape &shape,
                                    StringRef name) {
  for (auto [axis, stated, size] : llvm::enumerate(type.sizes, shape)) {
    FailureOr<Value> known = findSize(stated, type.isInSource);
    if (failed(known))
      return failure();
    const auto *sizeName = std::get_if<ast::Identifier>(&stated);
    if (!*known)
      known = frame->sizes[sizeName->text] = size;
    if (failed(arrays.require(
            equal(e(size), e(*known)),
            "axis " + Twine(axis) + " of '" + name + "' has size {}, but " +
                (sizeName ? sizeName->text + " is" : "must have") + " {}",
            {size, *known})))
      return failure();
    size = *known;
    if (sizeName && type.isInSource && !frame->names.contains(sizeName->text))
      declare(*sizeName, arrays.fromSize(size), Binding::Size);
  }
  return success();
}

void Translator::declareUnknownSizes(const ast::TypeName &type) {
  for (const ast::TypeName::Size &size : type.sizes)
    if (const auto *name = std::get_if<ast::Identifier>(&size);
        name && type.isInSource && !frame->names.contains(name->text))
      declare(*name, Item(), Binding::Size);
}

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

/// The type that `declared` states, with what only `argument` can tell: which
/// sizes are 1, and how wide sparse indices are. An argument that contradicts
/// the declaration is left for the call to refuse.
static Type getDeclaredType(const ast::TypeName &declared, Type argument,
                            Access access) {
  auto given = dyn_cast_if_present<RankedTensorType>(argument);
  if (declared.sizes.empty() && access == Access::In && !given)
    return declared.element;
  if (given && given.getShape().size() != declared.sizes.size())
    given = {};

  SmallVector<int64_t> shape;
  for (auto [axis, size] : llvm::enumerate(declared.sizes))
    if (const auto *number = std::get_if<int64_t>(&size))
      shape.push_back(*number);
    else
      shape.push_back(given ? given.getDimSize(axis) : ShapedType::kDynamic);

  array::StoredAttr encoding;
  if (declared.format) {
    auto i32 = IntegerType::get(declared.element.getContext(), 32);
    array::StoredAttr actual = given ? array::getStorage(given) : nullptr;
    encoding = array::StoredAttr::get(i32.getContext(), *declared.format,
                                      actual ? actual.getMajorType() : i32,
                                      actual ? actual.getMinorType() : i32);
  }
  return RankedTensorType::get(shape, declared.element, encoding);
}

Operand Translator::addArgument(Type type, bool hasUnitSizes) {
  Value argument = function.front().addArgument(type, e.getLoc());
  Shape shape;
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    for (int64_t axis = 0; axis < tensor.getRank(); ++axis) {
      shape.push_back(e.make<tensor::DimOp>(argument, axis));
      if (hasUnitSizes)
        arrays.assumeNotOne(shape.back());
    }
  return arrays.fromStorage(argument, shape);
}

Item Translator::evaluateDefault(const ast::Parameter &parameter) {
  Place place(*this, parameter.defaultValue->location);
  if (parameter.access != Access::In)
    return fail("an 'out' or 'inout' parameter cannot have a default");
  Item item = evaluate(*parameter.defaultValue);
  if (item.is<NoneItem>())
    return parameter.type
               ? fail("a parameter that may be None cannot have a type")
               : item;
  if (!item.is<Unknown>() && !getConstant(item))
    return fail("a kernel's default must be None, or a number or a string that "
                "is made of literals");
  if (!parameter.type || item.is<Unknown>())
    return item;
  if (!parameter.type->sizes.empty())
    return fail("an array parameter cannot have a default");
  if (const auto *number = item.getIf<Operand>();
      number && number->getCategory() > getCategory(parameter.type->element))
    return fail("this default is not a value of " +
                getName(parameter.type->element));
  return conform({item, e.getLoc()}, parameter).is<Unknown>() ? Item() : item;
}

host::ParameterAttr
Translator::declareParameter(const ast::Parameter &parameter,
                             const ArgumentType &argument) {
  Place place(*this, parameter.name.location);
  StringRef name = parameter.name.text;
  const ast::TypeName *declared =
      parameter.type ? &*parameter.type : argument.declared;
  Item fallback = parameter.defaultValue ? evaluateDefault(parameter) : Item();

  if (parameter.access == Access::Out) {
    Binding *output = declare(parameter.name, Item(), Binding::Output);
    output->isAssigned = false;
    output->declared = declared;
    output->element = declared        ? declared->element
                      : argument.type ? getElementTypeOrSelf(argument.type)
                                      : Type();
    // A sparse matrix that the caller supplies is read, for its pattern.
    if (argument.type && array::isSparse(argument.type) &&
        (!declared || declared->format)) {
      Type type = declared
                      ? getDeclaredType(*declared, argument.type, Access::InOut)
                      : argument.type;
      output->supplied = function.front().addArgument(type, e.getLoc());
      return host::ParameterAttr::get(e.getContext(), Access::InOut, name, type,
                                      {});
    }
    // `finishKernel` puts in the type.
    return host::ParameterAttr::get(e.getContext(), Access::Out, name,
                                    RankedTensorType::get({}, e.getF64Type()),
                                    {});
  }

  Binding::Kind kind =
      parameter.access == Access::In ? Binding::Input : Binding::Variable;
  const auto *defaultNumber = fallback.getIf<Operand>();
  Type type = argument.type;
  if (declared)
    type = getDeclaredType(*declared, type, parameter.access);
  else if (!type && defaultNumber && !argument.string && !argument.isUnknown)
    type = defaultNumber->element.type;
  if (!type) {
    // A string or None is compiled in, and is no parameter of the generated
    // code.
    declare(parameter.name,
            argument.string      ? Item(*argument.string)
            : argument.isUnknown ? Item()
                                 : fallback,
            kind);
    return {};
  }

  Operand operand =
      addArgument(type, isa_and_present<TensorType>(argument.type));
  if (operand.isScalar() &&
      (!declared || operand.getCategory() == Category::Integer))
    operand = arrays.weak(
        array::convert(e(operand.value), declared ? e.getI64Type() : type));
  Binding *binding = declare(parameter.name, operand, kind);
  if (operand.isSparse() && parameter.access == Access::InOut)
    binding->supplied = function.front().getArguments().back();

  Attribute defaultValue;
  if (defaultNumber && operand.isScalar())
    defaultValue =
        defaultNumber->value.getDefiningOp<arith::ConstantOp>().getValue();
  return host::ParameterAttr::get(e.getContext(), parameter.access, name, type,
                                  defaultValue);
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

FailureOr<Operand> Translator::initializeOutput(const Binding &output,
                                                const Operand &value,
                                                StringRef name) {
  Shape shape = value.shape;
  if (output.declared) {
    // The value stretches to the sizes that are known, and gives the others.
    shape.clear();
    for (auto [axis, stated] : llvm::enumerate(output.declared->sizes)) {
      FailureOr<Value> size = findSize(stated, output.declared->isInSource);
      size_t fromEnd = output.declared->sizes.size() - axis;
      if (failed(size))
        return failure();
      if (!*size && fromEnd > value.shape.size())
        return arrays.fail("nothing gives the size " +
                           std::get<ast::Identifier>(stated).text + " of '" +
                           name + "'");
      shape.push_back(*size ? *size
                            : value.shape[value.shape.size() - fromEnd]);
    }
    if (failed(bindSizes(*output.declared, shape, name)))
      return failure();
  }
  FailureOr<Operand> stored = arrays.convertForStore(
      value, output.element ? output.element : value.element.type, name);
  if (failed(stored))
    return failure();
  FailureOr<Value> filled = arrays.fill(*stored, shape, name);
  if (failed(filled))
    return failure();
  return Operand{*filled, stored->element, shape};
}

void Translator::finishKernel(SmallVector<host::ParameterAttr> parameters) {
  SmallVector<Value> results;
  for (host::ParameterAttr &parameter : parameters) {
    if (parameter.getAccess() == Access::In)
      continue;
    const Binding &binding = frame->names.find(parameter.getName())->second;
    Place place(*this, binding.location);
    if (!binding.isAssigned)
      fail("'" + parameter.getName() + "' is 'out', but is never assigned");
    const auto *operand = binding.item.getIf<Operand>();
    if (!operand)
      continue;
    Value result = arrays.toStorage(*operand);
    if (binding.supplied)
      result = array::refill(e, binding.supplied,
                             sampleAt(arrays, *operand, {binding.supplied}));
    else if (operand->isSparse())
      result = array::store(e, result,
                            binding.declared && binding.declared->format
                                ? *binding.declared->format
                                : array::getNaturalFormat(result));
    if (parameter.getAccess() == Access::Out)
      parameter =
          host::ParameterAttr::get(e.getContext(), Access::Out,
                                   parameter.getName(), result.getType(), {});
    else if (result.getType() != parameter.getType())
      result = tensor::CastOp::create(e, parameter.getType(), result);
    results.push_back(result);
  }
  func::ReturnOp::create(e, results);
  function.setType(e.getFunctionType(function.front().getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  host::setParameters(function, parameters);
}

void Translator::translateKernel(const ast::Function &kernel,
                                 const Signature &signature) {
  enterFunction(kernel.name.text, kernel.name.location);
  frame->differentiated = &kernel.differentiated;
  SmallVector<host::ParameterAttr> parameters;
  for (auto [parameter, argument] :
       llvm::zip_equal(kernel.parameters, signature))
    if (host::ParameterAttr declared = declareParameter(parameter, argument))
      parameters.push_back(declared);

  // Only now can a size be any scalar parameter, whether before or after it.
  for (auto [parameter, argument] :
       llvm::zip_equal(kernel.parameters, signature)) {
    const ast::TypeName *declared =
        parameter.type ? &*parameter.type : argument.declared;
    const auto *found =
        frame->names.find(parameter.name.text)->second.item.getIf<Operand>();
    if (!declared || !found || found->shape.size() != declared->sizes.size())
      continue;
    Place place(*this, parameter.name.location);
    Operand input = *found;
    if (failed(bindSizes(*declared, input.shape, parameter.name.text)))
      declareUnknownSizes(*declared);
    frame->names.find(parameter.name.text)->second.item = input;
  }

  execute(kernel.body);
  finishKernel(std::move(parameters));
}

Item Translator::translateExpression(const ast::Expr &expr, StringRef name) {
  enterFunction("expression", expr.location);
  Argument argument = evaluateArgument(expr);
  if (getConstant(argument.item))
    return argument.item;
  FailureOr<Operand> value = toOperand(arrays, argument);
  if (failed(value))
    return {};
  Binding output{Item(), Binding::Output, expr.location};
  output.isAssigned = false;
  output.item = store(output, *value, name);
  output.isAssigned = true;
  frame->names.insert({name, output});
  finishKernel({host::ParameterAttr::get(
      e.getContext(), Access::Out, name,
      RankedTensorType::get({}, e.getF64Type()), {})});
  return *value;
}
