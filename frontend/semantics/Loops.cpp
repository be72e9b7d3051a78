//===- Loops.cpp - Loops, and leaving them --------------------------------===//

#include "frontend/semantics/Carried.h"
#include "frontend/semantics/SparseMatrices.h"
#include "frontend/semantics/Translator.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

/// A `break` sets this hidden variable, which the rest of the loop tests. No
/// name of the user's can be a keyword.
constexpr StringLiteral BrokenName = "break";

void Translator::execute(const ast::Break &) {
  frame->names.find(BrokenName)->second.item = arrays.weak(e.boolean(true));
}

void Translator::executeUnlessBroken(ArrayRef<ast::Statement> statements) {
  const auto *broken =
      frame->names.find(BrokenName)->second.item.getIf<Operand>();
  if (statements.empty())
    return;

  branch(
      broken ? !e(broken->value) : Val(), [&] { execute(statements); }, [] {});
}

void Translator::executeUnknownLoop(const ast::Loop &node) {
  for (auto &[name, binding] : frame->names)
    if ((binding.kind == Binding::Variable ||
         binding.kind == Binding::Output) &&
        (node.body.targets.contains(name) || name == BrokenName))
      binding.item = Item();
  inScope([&] {
    if (node.range)
      declare(node.range->index, Item(), Binding::Let);
    execute(node.body.statements);
  });
}

bool Translator::tryLoop(const ast::Loop &node, std::pair<Val, Val> range,
                         ArrayRef<StringRef> variables) {
  auto getItem = [&](StringRef name) -> Item & {
    return frame->names.find(name)->second.item;
  };
  auto models = llvm::map_to_vector(variables, [&](StringRef name) {
    const Operand &operand = *getItem(name).getIf<Operand>();
    return operand.isSparse() ? settlePattern(arrays, operand) : operand;
  });
  Vals start = llvm::map_to_vector(models, [&](const Operand &model) {
    return e(pack(arrays, model, model));
  });
  auto enter = [&](ArrayRef<Val> state) {
    for (auto [name, value, model] : llvm::zip(variables, state, models))
      getItem(name) = unpack(arrays, value, model);
  };

  // What each variable must be if it is to hold what the body leaves in it.
  SmallVector<std::optional<std::pair<ElementType, bool>>> needs(
      variables.size());
  bool hasSettled = true;
  auto runBody = [&](Val index, ArrayRef<Val> state) {
    ArrayBuilder::Scope scope(arrays, arrays.getContext(),
                              /*isAlwaysChosen=*/true);
    enter(state);
    inScope([&] {
      if (node.range && isZeroInteger(range.first.get()))
        arrays.assumeBelow(index, range.second);
      if (node.range)
        declare(node.range->index, arrays.weak(index.to(e.getI64Type())),
                Binding::Let);
      execute(node.body.statements);
    });
    Vals next(state.take_front(variables.size()));
    for (auto [name, value, model, need] :
         llvm::zip_equal(variables, next, models, needs)) {
      const auto *left = getItem(name).getIf<Operand>();
      if (!left || failed(checkPattern(arrays, model, *left, name)))
        continue;
      need = {promote({model, *left}), !model.isScalar() || !left->isScalar()};
      if (need->first.type == model.element.type &&
          need->first.isWeak == model.element.isWeak &&
          need->second != model.isScalar())
        value = e(pack(arrays, *left, model));
      else
        hasSettled = false;
    }
    return next;
  };

  // A loop on a side that is not chosen does not run, since it might not end.
  Val isChosen = arrays.getChosen();
  bool isConditionKnown = true;
  Vals results;
  if (node.range && !node.body.breaks) {
    results =
        e.forRange(range.first, select(isChosen, range.second, range.first),
                   e.index(1), start, runBody);
  } else {
    if (node.range)
      start.push_back(range.first);
    auto goesOn = [&](ArrayRef<Val> state) {
      ArrayBuilder::Scope scope(arrays, arrays.getContext());
      enter(state);
      const auto *broken = getItem(BrokenName).getIf<Operand>();
      Val isRunning = broken ? isChosen & !e(broken->value) : isChosen;
      if (node.range)
        return (state.back() < range.second) & isRunning;
      auto assumption = arrays.assume(isRunning);
      Val holds = evaluateCondition(*node.condition);
      isConditionKnown = !holds.isNull();
      return isConditionKnown ? holds & isRunning : isRunning;
    };
    results = e.whileLoop(start, goesOn, [&](ArrayRef<Val> state) {
      Vals next = runBody(node.range ? state.back() : Val(), state);
      if (node.range)
        next.push_back(state.back() + 1);
      return next;
    });
  }

  if (hasSettled)
    enter(results);
  else
    std::prev(e.getInsertionPoint())->erase();
  for (auto [name, model, need] : llvm::zip_equal(variables, models, needs))
    if (!need || !isConditionKnown)
      getItem(name) = Item();
    else if (!hasSettled)
      getItem(name) = widen(arrays, model, need->first, need->second);
  return hasSettled;
}

void Translator::execute(const ast::Loop &node) {
  FailureOr<std::pair<Val, Val>> range = std::pair<Val, Val>();
  if (node.range)
    range = evaluateRange(*node.range);
  SmallVector<StringRef> unassigned;
  for (auto &[name, binding] : frame->names)
    if (!binding.isAssigned)
      unassigned.push_back(name);

  // An outer loop's flag is set aside while this one runs.
  std::optional<Item> outerFlag;
  if (auto *found = frame->names.find(BrokenName); found != frame->names.end())
    outerFlag = found->second.item;
  inScope([&] {
    frame->names.insert_or_assign(
        BrokenName,
        Binding{arrays.weak(e.boolean(false)), Binding::Variable, e.getLoc()});
    if (failed(range))
      return executeUnknownLoop(node);
    // Types only widen, so this ends after a few rounds.
    for (bool hasSettled = false; !hasSettled;) {
      SmallVector<StringRef> variables;
      for (auto &[name, binding] : frame->names)
        if (const auto *operand = binding.item.getIf<Operand>();
            operand &&
            (binding.kind == Binding::Variable ||
             binding.kind == Binding::Output) &&
            (name == BrokenName ? node.body.breaks
                                : node.body.targets.contains(name)))
          variables.push_back(name);
      hasSettled = tryLoop(node, *range, variables);
      for (StringRef name : unassigned)
        if (Binding &binding = frame->names.find(name)->second;
            binding.isAssigned && !binding.item.is<Unknown>())
          binding.item = fail("'" + name +
                              "' is 'out', and this loop may not run; assign "
                              "to it before the loop");
    }
  });
  if (outerFlag)
    frame->names.find(BrokenName)->second.item = *outerFlag;
}
