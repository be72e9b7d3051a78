//===- Calls.cpp - Matching arguments, and inlining functions -------------===//

#include "frontend/semantics/Translator.h"

#include "frontend/Diagnostics.h"
#include "frontend/semantics/Builtins.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using host::Access;

/// A call takes far more stack than an operator does.
constexpr unsigned CallDepthCost = 10;

FailureOr<Arguments>
Translator::bindArguments(const ast::Call &node, ArrayRef<StringRef> parameters,
                          function_ref<bool(size_t)> isRequired,
                          size_t positional) {
  Arguments bound(parameters.size());
  bool hasFailed = false;
  for (auto [position, written] : llvm::enumerate(node.arguments)) {
    // An index on the side of a `where` that is not chosen may be out of range.
    bool isSide = node.callee == "where" && !bound.empty() &&
                  !written.keyword && position > 0 && bound[0];
    Argument argument =
        isSide ? evaluateSide(*written.value, bound[0]->item, position == 1)
               : evaluateArgument(*written.value);
    Place place(*this, written.keyword ? written.keyword->location
                                       : written.value->location);
    StringRef keyword = written.keyword ? StringRef(written.keyword->text) : "";
    size_t slot = written.keyword
                      ? llvm::find(parameters, keyword) - parameters.begin()
                      : position;
    if (!written.keyword && slot >= positional && slot < parameters.size()) {
      if (slot == positional)
        fail("'" + parameters[slot] + "' must be given by name" +
             (node.callee == "min" || node.callee == "max"
                  ? "; " + node.callee + "imum(a, b) compares two values"
                  : ""));
      hasFailed = true;
      continue;
    }
    if (slot < parameters.size() && !bound[slot]) {
      bound[slot] = std::move(argument);
      continue;
    }
    if (slot < parameters.size())
      fail("'" + keyword + "' is given twice");
    else if (written.keyword)
      fail("'" + node.callee + "' has no parameter '" + keyword + "'" +
           suggestOrList(keyword, parameters, "it has"));
    else if (slot == parameters.size())
      fail("too many arguments: '" + node.callee + "' takes " +
           Twine(parameters.size()));
    hasFailed = true;
  }
  if (hasFailed)
    return failure();

  SmallVector<StringRef> missing;
  for (auto [slot, name] : llvm::enumerate(parameters))
    if (!bound[slot] && isRequired(slot))
      missing.push_back(name);
  if (!missing.empty())
    return arrays.fail("'" + node.callee + "' needs a value for " +
                       listNames(missing));
  return bound;
}

/// A library keeps to itself the names that start with an underscore.
static bool isVisible(const ast::Import &imported, StringRef name) {
  return imported.isFile || !name.starts_with("_");
}

static SmallVector<StringRef> getCalleeNames(const ast::Module &module) {
  SmallVector<StringRef> names;
  for (const ast::Function &function : module.functions)
    if (!function.isKernel)
      names.push_back(function.name.text);
  for (const ast::Model &model : module.models)
    names.push_back(model.name.text);
  return names;
}

FailureOr<Translator::Callee> Translator::findCallee(const ast::Call &node) {
  auto findIn = [&](const ast::Module &scope) -> Callee {
    for (const ast::Function &function : scope.functions)
      if (function.name.text == node.callee && !function.isKernel)
        return &function;
    for (const ast::Model &model : scope.models)
      if (model.name.text == node.callee)
        return &model;
    return nullptr;
  };

  if (!node.module.empty()) {
    if (frame->names.contains(node.module))
      return arrays.fail(
          "values have no methods; call a function, as in sum(x) or f32(x)");
    for (const ast::Import &imported : getModule().imports) {
      if (imported.name != node.module)
        continue;
      if (Callee found = findIn(*imported.module);
          found && isVisible(imported, node.callee))
        return found;
      SmallVector<StringRef> names = getCalleeNames(*imported.module);
      llvm::erase_if(
          names, [&](StringRef name) { return !isVisible(imported, name); });
      return arrays.fail("'" + node.module + "' has no function '" +
                         node.callee + "'" +
                         suggestOrList(node.callee, names, "it has"));
    }
    return arrays.fail("'" + node.module +
                       "' is not imported; built-in functions need no prefix");
  }

  if (auto *passed = frame->names.find(node.callee);
      passed != frame->names.end())
    if (const auto *function =
            passed->second.item.getIf<const ast::Function *>())
      return Callee(*function);
  if (Callee own = findIn(getModule()))
    return own;
  Callee found;
  for (const ast::Import &imported : getModule().imports) {
    Callee candidate = imported.isFile ? findIn(*imported.module) : nullptr;
    if (candidate && found && candidate != found)
      return arrays.fail("two imported files define '" + node.callee +
                         "'; write " + imported.name + "." + node.callee +
                         "(...) to choose");
    if (candidate)
      found = candidate;
  }
  return found;
}

std::optional<Item> Translator::findFunction(StringRef module, StringRef name) {
  FailureOr<Callee> callee = findCallee({module.str(), name.str(), {}});
  if (failed(callee))
    return Item();
  if (const auto *function =
          dyn_cast_if_present<const ast::Function *>(*callee))
    return function;
  return std::nullopt;
}

Item Translator::failUnknownFunction(const ast::Call &node) {
  StringRef name = node.callee;
  if (auto *local = frame->names.find(name); local != frame->names.end()) {
    const auto *text = local->second.item.getIf<std::string>();
    fail("'" + name + "' is " +
         (text ? "the string \"" + *text + "\"" : "a value") +
         " here, not a function");
  } else if (StringRef alternative = getAlternative(name);
             !alternative.empty()) {
    fail("there is no function '" + name + "': " + alternative);
  } else {
    SmallVector<StringRef> candidates = getCalleeNames(getModule());
    llvm::append_range(candidates, getBuiltinNames());
    candidates.append({"solve", "deriv", "jacobian"});
    fail("unknown function '" + name + "'" + suggest(name, candidates));
  }
  for (const ast::Argument &argument : node.arguments)
    evaluate(*argument.value);
  return {};
}

Item Translator::evaluate(const ast::Call &node) {
  if (auto *local = frame->names.find(node.callee);
      node.module.empty() && local != frame->names.end() &&
      !local->second.item.is<const ast::Function *>()) {
    // Only its callers can tell whether the parameter of a `fn` is a function.
    if (!local->second.item.is<Unknown>() || !frame->function)
      return failUnknownFunction(node);
    for (const ast::Argument &argument : node.arguments)
      evaluate(*argument.value);
    return {};
  }
  FailureOr<Callee> callee = findCallee(node);
  if (failed(callee))
    return {};
  if (const auto *function =
          dyn_cast_if_present<const ast::Function *>(*callee))
    return callFunction(*function, node);
  if (const auto *model = dyn_cast_if_present<const ast::Model *>(*callee))
    return callModel(*model, node);
  if (node.callee == "solve")
    return solve(node);
  if (node.callee == "deriv" || node.callee == "jacobian")
    return differentiate(node);

  if (const Builtin *builtin = findBuiltin(node.callee)) {
    FailureOr<Arguments> arguments = bindArguments(
        node, builtin->parameters,
        [&](size_t slot) { return slot < builtin->required; },
        builtin->positional);
    return failed(arguments) ? Item() : builtin->call(arrays, *arguments);
  }
  // A kernel cannot be called, so it hides no function of the same name.
  if (llvm::any_of(getModule().functions, [&](const ast::Function &kernel) {
        return kernel.name.text == node.callee;
      }))
    return fail("'" + node.callee + "' is a kernel; only a 'fn' can be called");
  return failUnknownFunction(node);
}

/// Checks an argument against its parameter's type, converting a weak one.
Item Translator::conform(const Argument &argument,
                         const ast::Parameter &parameter) {
  if (!parameter.type)
    return argument.item;
  const ast::TypeName &type = *parameter.type;
  StringRef name = parameter.name.text;
  FailureOr<Operand> operand = toOperand(arrays, argument);
  if (failed(operand))
    return {};
  e.setLoc(argument.location);
  if (operand->element.isWeak)
    operand = arrays.convertForStore(*operand, type.element, name);
  if (failed(operand))
    return {};
  if (operand->element.type != type.element ||
      operand->shape.size() != type.sizes.size() ||
      operand->isSparse() != type.format.has_value())
    return fail("'" + name + "' takes " +
                (type.format          ? "a sparse matrix of "
                 : type.sizes.empty() ? "a scalar of "
                                      : "an array of ") +
                getName(type.element) + " with rank " +
                Twine(type.sizes.size()) + ", not " +
                Item(*operand).describe() + " with rank " +
                Twine(operand->shape.size()));
  return failed(bindSizes(type, operand->shape, name)) ? Item() : *operand;
}

Translator::Binding *Translator::findPassed(const ast::Parameter &parameter,
                                            const Argument &argument,
                                            Frame *caller) {
  if (parameter.access != Access::InOut || !caller || !argument.expr)
    return nullptr;
  const auto *name = std::get_if<ast::Name>(&argument.expr->node);
  auto *found = name ? caller->names.find(name->text) : caller->names.end();
  return found == caller->names.end() ? nullptr : &found->second;
}

/// Leaves the final values of the `inout` parameters in `arguments`.
Item Translator::inlineFunction(const ast::Function &function,
                                Arguments &arguments) {
  frame->differentiated = &function.differentiated;
  for (auto [parameter, argument] :
       llvm::zip_equal(function.parameters, arguments)) {
    Place place(*this, parameter.name.location);
    if (!argument)
      argument = evaluateArgument(*parameter.defaultValue);
    Item item = conform(*argument, parameter);
    if (parameter.type && item.is<Unknown>())
      declareUnknownSizes(*parameter.type);
    Binding *binding = declare(
        parameter.name, item,
        parameter.access == Access::InOut ? Binding::Variable : Binding::Input);
    // Assigning to it means what it would in the caller.
    if (const Binding *passed =
            findPassed(parameter, *argument, frame->caller)) {
      binding->supplied = passed->supplied;
      binding->isMasked = passed->isMasked;
      if (passed->isMasked)
        frame->mask = frame->caller->mask;
    }
  }
  executeUncommitted(function.body);
  Item result = function.result ? evaluate(*function.result) : NoneItem();
  for (auto [parameter, argument] :
       llvm::zip_equal(function.parameters, arguments))
    argument->item = frame->names.find(parameter.name.text)->second.item;
  return result;
}

/// The variable of which `expr` is all or a part, if there is one.
static StringRef getVariable(const ast::Expr &expr) {
  if (const auto *index = std::get_if<ast::Index>(&expr.node))
    return getVariable(*index->base);
  const auto *name = std::get_if<ast::Name>(&expr.node);
  return name ? StringRef(name->text) : StringRef();
}

void Translator::writeBack(const ast::Parameter &parameter,
                           const Argument &argument) {
  // The callee has already kept to the mask.
  Binding *passed = findPassed(parameter, argument, frame);
  if (passed && passed->isMasked && passed->isAssigned &&
      (passed->kind == Binding::Variable || passed->kind == Binding::Output))
    passed->item = argument.item;
  else
    assign(*argument.expr, [&](auto) { return argument; });
}

Item Translator::callFunction(const ast::Function &function,
                              const ast::Call &node) {
  auto names = llvm::map_to_vector(function.parameters,
                                   [](const ast::Parameter &parameter) {
                                     return StringRef(parameter.name.text);
                                   });
  FailureOr<Arguments> arguments;
  {
    // Writing this call's results back would undo such a change.
    llvm::SaveAndRestore frozen(
        frozenPlace, function.hasInOut()
                         ? "among the arguments of a call that has them too"
                         : frozenPlace);
    arguments = bindArguments(node, names, [&](size_t slot) {
      return !function.parameters[slot].defaultValue;
    });
  }
  if (failed(arguments))
    return {};
  for (const Frame *active = frame; active; active = active->caller)
    if (active->function == &function)
      return fail("'" + node.callee +
                  "' calls itself; device code cannot recurse");

  Item result;
  {
    Frame callee;
    callee.function = &function;
    callee.home = function.home;
    callee.caller = frame;
    callee.callSite = e.getLoc();
    llvm::SaveAndRestore inCallee(frame, &callee);
    llvm::SaveAndRestore deeper(depth, depth + CallDepthCost);
    llvm::SaveAndRestore ownVariables(frozenPlace, StringRef());
    result = inlineFunction(function, *arguments);
  }

  llvm::SaveAndRestore writingBack(isWritingBack, true);
  llvm::StringSet<> changed;
  for (auto [parameter, argument] :
       llvm::zip_equal(function.parameters, *arguments)) {
    if (parameter.access != Access::InOut || parameter.defaultValue)
      continue;
    Place place(*this, argument->expr->location);
    StringRef variable = getVariable(*argument->expr);
    if (!frozenPlace.empty())
      fail("an 'inout' argument cannot be changed " + frozenPlace);
    else if (!variable.empty() && !changed.insert(variable).second)
      fail("'" + variable + "' is passed as two 'inout' arguments");
    else
      writeBack(parameter, *argument);
  }
  return result;
}

void Translator::checkFunction(const ast::Function &checked) {
  enterFunction(checked.name.text, checked.name.location);
  frame->function = &checked;
  Arguments arguments;
  for (const ast::Parameter &parameter : checked.parameters) {
    Place place(*this, parameter.name.location);
    if (parameter.access == Access::Out)
      fail("a 'fn' has no 'out' parameters; return the value, or use 'inout'");
    if (parameter.access == Access::InOut && parameter.defaultValue)
      fail("an 'inout' parameter cannot have a default");
    // A default says nothing of what callers will pass.
    arguments.emplace_back(Argument{Item(), e.getLoc()});
  }
  inlineFunction(checked, arguments);
}
