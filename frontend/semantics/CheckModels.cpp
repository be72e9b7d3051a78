//===- CheckModels.cpp - The checks of a model that need no values --------===//

#include "frontend/semantics/Models.h"

#include "frontend/Diagnostics.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using ast::ModelMember;

/// Each state must have one derivative, or else an algebraic equation.
static void checkDerivatives(const ast::Model &model) {
  SmallVector<StringRef> states;
  for (const ModelMember &member : model.members)
    if (member.kind == ModelMember::State)
      states.push_back(member.name.text);
  if (states.empty())
    emitError(model.name.location)
        << "'" << model.name.text << "' has no state; declare one with 'state'";

  llvm::StringSet<> derived;
  for (const ModelMember &member : model.members) {
    StringRef name = member.name.text;
    if (member.kind != ModelMember::Derivative)
      continue;
    if (!llvm::is_contained(states, name))
      emitError(member.name.location,
                "'" + name + "' is not a state" +
                    suggestOrList(name, states, "the states are"));
    else if (!derived.insert(name).second)
      emitError(member.name.location,
                "'" + name + "' already has a derivative");
  }
  SmallVector<const ModelMember *> equations =
      getMembers(model, ModelMember::Algebraic);
  SmallVector<int32_t> algebraic = findAlgebraicStates(model);
  for (size_t i = equations.size(); i < algebraic.size(); ++i) {
    const ast::Identifier &name =
        getMembers(model, ModelMember::State)[algebraic[i]]->name;
    emitError(name.location)
        << "the state '" << name.text << "' has no derivative; add "
        << name.text << "' = ..."
        << (equations.empty() ? "" : ", or another 0 = ...");
  }
  if (equations.size() > algebraic.size())
    emitError(equations[algebraic.size()]->name.location,
              "each algebraic equation needs a state that has no derivative, "
              "and none is left for this one");
  if (!equations.empty() && model.has(ModelMember::Noise))
    emitError(equations.front()->name.location,
              "a model cannot have both noise and algebraic equations");
}

static LogicalResult checkNames(const ast::Model &model) {
  bool hasFailed = false;
  auto check = [&](const ast::Identifier &name) {
    if (name.text != "t" && name.text != "id")
      return;
    emitError(name.location)
        << "'" << name.text << "' is reserved in a model; choose another name";
    hasFailed = true;
  };
  for (const ModelMember *noise : getMembers(model, ModelMember::Noise))
    check(noise->name);
  SmallVector<const ModelMember *> inputs = getInputs(model);
  for (const ModelMember *input : inputs) {
    check(input->name);
    for (const ast::TypeName::Size &size : input->type.sizes) {
      const auto *name = std::get_if<ast::Identifier>(&size);
      if (!name)
        continue;
      check(*name);
      if (llvm::none_of(inputs, [&](const ModelMember *other) {
            return other->name.text == name->text;
          }))
        continue;
      emitError(name->location)
          << "'" << name->text
          << "' cannot be both a value and a size; a size takes a name of its "
             "own, which the array that is passed binds";
      hasFailed = true;
    }
  }
  for (const ModelMember &member : model.members)
    for (const ast::Statement &statement : member.code)
      if (const auto *names = std::get_if<ast::Definition>(&statement.node))
        llvm::for_each(names->names, check);
  return failure(hasFailed);
}

void Translator::checkModel(const ast::Model &model) {
  enterFunction(model.name.text, model.name.location);
  checkDerivatives(model);
  if (failed(checkNames(model)))
    return;
  Instance instance{&model};
  ModelScope(*this, instance, {}).fillInputs();
  ModelScope(*this, instance, {}).run();
  for (const ast::Event &event : model.events) {
    ModelScope scope(*this, instance, {});
    scope.run();
    if (event.kind == ast::Event::At)
      (void)scope.evaluateTimes(event);
    else
      scope.evaluateTrigger(event);
    scope.runHandler(event, {});
  }
}
