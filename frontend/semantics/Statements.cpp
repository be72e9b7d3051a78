//===- Statements.cpp - Definitions and assignments -----------------------===//

#include "frontend/semantics/Translator.h"

#include "frontend/Diagnostics.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

void Translator::execute(ArrayRef<ast::Statement> body) {
  executeUncommitted(body);
  commitMasked();
}

void Translator::executeUncommitted(ArrayRef<ast::Statement> body) {
  while (!body.empty()) {
    const ast::Statement &statement = body.consume_front();
    Place place(*this, statement.location);
    const auto *choice = std::get_if<ast::If>(&statement.node);
    const auto *masked = std::get_if<ast::OnPattern>(&statement.node);
    if (choice || std::holds_alternative<ast::Loop>(statement.node))
      commitMasked();
    std::visit([&](const auto &node) { execute(node); }, statement.node);
    if (std::holds_alternative<ast::Break>(statement.node) ||
        (masked && masked->body.breaks) ||
        (choice && (choice->then.breaks || choice->otherwise.breaks))) {
      commitMasked();
      return executeUnlessBroken(body);
    }
  }
}

Translator::Binding *Translator::declare(const ast::Identifier &name, Item item,
                                         Binding::Kind kind) {
  auto [entry, isNew] =
      frame->names.insert({name.text, {std::move(item), kind, name.location}});
  if (!isNew) {
    InFlightDiagnostic error = emitError(locate(name.location))
                               << "'" << name.text << "' is already defined";
    if (entry->second.location != name.location)
      error.attachNote(entry->second.location) << "it was defined here";
  } else {
    prepareVariable(name.text, entry->second);
  }
  return &entry->second;
}

void Translator::execute(const ast::Definition &node) {
  Argument value = evaluateArgument(*node.value);
  std::vector<Item> items(node.names.size());
  const auto *tuple = value.item.getIf<Tuple>();
  if (!node.unpacks)
    items.front() = value.item;
  else if (!tuple)
    (void)failExpecting(value, "a tuple to unpack");
  else if (tuple->elements.size() != items.size())
    fail("cannot unpack " + Twine(tuple->elements.size()) + " values into " +
         Twine(items.size()) + " names");
  else
    items = tuple->elements;

  for (auto [name, item] : llvm::zip_equal(node.names, items)) {
    if (node.isMutable)
      item = toOperand(arrays, {item, value.location});
    declare(name, item, node.isMutable ? Binding::Variable : Binding::Let);
  }
}

void Translator::execute(const ast::Assignment &node) {
  Location location = e.getLoc();
  // The right side comes first, as its `inout` arguments may change the left.
  Argument value = evaluateArgument(*node.value);
  auto compute = [&](function_ref<Item()> read) -> Argument {
    if (node.function.empty())
      return {value.item, location};
    Argument old{read(), locate(node.target->location)};
    e.setLoc(location);
    return {applyOperator(node.function, {old, value}), location};
  };
  const auto *part = std::get_if<ast::Index>(&node.target->node);
  if (!part || (node.function != "add" && node.function != "subtract"))
    return assign(*node.target, compute);
  Place place(*this, node.target->location);
  assignPart(*part, compute,
             Increment{{value.item, location}, node.function == "subtract"});
}

void Translator::execute(const ast::CallStatement &node) {
  const auto &call = std::get<ast::Call>(node.call->node);
  Item result = evaluate(*node.call);
  if (result.is<Unknown>() || result.is<NoneItem>())
    return;
  const auto *callee =
      dyn_cast_if_present<const ast::Function *>(*findCallee(call));
  if (!callee || !callee->hasInOut())
    fail("the result of '" + call.callee +
         "' is not used; assign it to something");
}

void Translator::assign(const ast::Expr &target, Update compute) {
  Place place(*this, target.location);
  if (const auto *name = std::get_if<ast::Name>(&target.node))
    assignName(name->text, compute);
  else if (const auto *index = std::get_if<ast::Index>(&target.node))
    assignPart(*index, compute);
  else
    fail("only a variable, or part of one such as x[1:], can be assigned to");
}

/// A weak variable takes the type of what is assigned to it.
static Operand adoptType(ArrayBuilder &arrays, const Operand &variable,
                         const Operand &value) {
  if (!variable.element.isWeak)
    return variable;
  ElementType element = promote({variable, value});
  Operand adopted = arrays.convert(variable, element.type);
  adopted.element = element;
  return adopted;
}

/// The new value of the variable `name`, which keeps its type and shape.
FailureOr<Operand> Translator::store(const Operand &value, const Operand &old,
                                     StringRef name) {
  ElementType element = adoptType(arrays, old, value).element;
  FailureOr<Operand> stored = arrays.convertForStore(value, element.type, name);
  if (failed(stored))
    return failure();
  stored->element = element;
  if (old.isScalar() && value.shape.empty())
    return stored;
  if (old.isScalar())
    return arrays.fail("'" + name +
                       "' is a scalar, and a 'var' keeps its shape");
  FailureOr<Value> filled = arrays.fill(*stored, old.shape, name);
  if (failed(filled))
    return failure();
  return Operand{*filled, element, old.shape};
}

FailureOr<Operand> Translator::store(const Binding &binding,
                                     const Operand &value, StringRef name) {
  if (takesSparse(binding, value))
    return storeSparse(binding, value, name);
  if (!binding.isAssigned)
    return initializeOutput(binding, value, name);
  return store(value, *binding.item.getIf<Operand>(), name);
}

void Translator::assignName(StringRef name, Update compute) {
  auto *found = frame->names.find(name);
  if (found == frame->names.end()) {
    std::string suggestion =
        suggest(name, llvm::to_vector(llvm::make_first_range(frame->names)));
    fail("unknown name '" + name + "'" +
         (suggestion.empty() ? "; define it with 'let' or 'var'" : suggestion));
    // Its later uses are not errors of their own.
    frame->names.insert({name, {Item(), Binding::Variable, e.getLoc()}});
    return;
  }
  Binding::Kind kind = found->second.kind;
  if (kind == Binding::ModelInput) {
    fail("cannot assign to '" + name +
         "' here; only a handler changes states and scalar parameters, and a "
         "derivative is written x' = ...");
    return;
  }
  if (kind != Binding::Variable && kind != Binding::Output) {
    fail("cannot assign to '" + name + "'" +
         (kind == Binding::Input ? ", which is read-only; mark it 'inout'"
          : kind == Binding::Let && frame->names.contains(ast::Stop::Flag)
              ? "; a handler changes only states, scalar parameters and its "
                "own variables"
          : kind == Binding::Let ? ", which is constant; define it with 'var'"
                                 : ", which is a size"));
    return;
  }

  Argument argument = compute([&] { return evaluate(ast::Name{name.str()}); });
  FailureOr<Operand> value = toOperand(arrays, argument);
  e.setLoc(argument.location);
  Binding binding = frame->names.find(name)->second;
  if (failed(value) || (binding.isAssigned && !binding.item.is<Operand>()))
    binding.item = Item();
  else
    binding.item = binding.isMasked ? storeMasked(binding, *value, name)
                                    : store(binding, *value, name);
  if (!binding.isAssigned && binding.declared && binding.item.is<Unknown>())
    declareUnknownSizes(*binding.declared);
  binding.isAssigned = true;
  frame->names.find(name)->second = std::move(binding);
}

void Translator::assignPart(const ast::Index &node, Update compute,
                            const std::optional<Increment> &increment) {
  Location location = e.getLoc();
  // An `inout` argument goes back to where it was read from.
  FailureOr<SmallVector<Subscript>> subscripts =
      isWritingBack ? frame->subscripts.lookup(&node)
                    : evaluateSubscripts(node);
  const auto *variable = std::get_if<ast::Name>(&node.base->node);
  assign(*node.base, [&](function_ref<Item()> readWhole) -> Argument {
    FailureOr<Operand> whole = toOperand(arrays, {readWhole(), e.getLoc()});
    e.setLoc(location);
    FailureOr<Selection> selection;
    if (succeeded(whole) && succeeded(subscripts))
      selection = arrays.select(*whole, *subscripts);
    bool accumulates =
        increment && succeeded(selection) && !selection->gathered.empty();
    Argument part = accumulates ? increment->amount : compute([&] {
      return failed(selection) ? Item() : arrays.view(*whole, *selection);
    });
    FailureOr<Operand> value = toOperand(arrays, part);
    if (failed(selection) || failed(value))
      return {Item(), location};
    e.setLoc(part.location);
    Operand dest = adoptType(arrays, *whole, *value);
    StringRef name = variable ? StringRef(variable->text) : "...";
    if (!accumulates)
      return {arrays.update(dest, *selection, *value, name), part.location};
    // A narrower type would not survive being negated.
    value = arrays.convertForStore(*value, dest.element.type, name);
    if (increment->isNegative)
      value = arrays.call(array::Function::Negative, value);
    return {failed(value) ? Item()
                          : arrays.accumulate(dest, *selection, *value, name),
            part.location};
  });
}
