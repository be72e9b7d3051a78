//===- ParseModels.cpp - The members of an ode ----------------------------===//

#include "frontend/syntax/Parser.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using namespace ingot::frontend::ast;

constexpr StringLiteral WholeStateAdvice =
    "a derivative is of a whole state, as in u' = [a, b], or u' = [f(i) for i "
    "in 0..N]";

LogicalResult Parser::parseInputs(Model &model, ModelMember::Kind kind) {
  take();
  do {
    FailureOr<Identifier> name = expectName("a name");
    if (failed(name))
      return failure();
    ModelMember &member = model.members.emplace_back(ModelMember{kind, *name});
    if (failed(parseSizes(member.type)) ||
        (kind != ModelMember::Noise && takeIf("=") &&
         failed(parseInto(member.value))))
      return failure();
  } while (takeIf(","));
  return success();
}

LogicalResult Parser::parseDerivative(Model &model) {
  Identifier name = *expectName("a name");
  take();
  if (isAt("'"))
    return fail(getLocation(),
                "a second derivative needs a state of its own for the first");
  if (isAt("["))
    return fail(getLocation(), WholeStateAdvice);
  if (failed(expect("=")))
    return failure();
  return parseInto(
      model.members.emplace_back(ModelMember{ModelMember::Derivative, name})
          .value);
}

LogicalResult Parser::parseAlgebraic(Model &model) {
  Location location = getLocation();
  if (take().text != "0")
    return fail(location,
                "an algebraic equation has 0 on its left, as in 0 = x + y - 1");
  take();
  return parseInto(
      model.members
          .emplace_back(ModelMember{ModelMember::Algebraic, {"", location}})
          .value);
}

LogicalResult Parser::parseCrossing(Event &event) {
  Location location = getLocation();
  ExprPtr condition = parseExpression();
  if (!condition)
    return failure();
  if (auto *call = std::get_if<Call>(&condition->node);
      call && call->callee == "crosses" && call->arguments.size() == 1 &&
      !call->arguments.front().keyword) {
    event.kind = Event::Crosses;
    event.a = std::move(call->arguments.front().value);
    return success();
  }
  auto *comparison = std::get_if<Comparison>(&condition->node);
  StringRef function = comparison && comparison->functions.size() == 1
                           ? StringRef(comparison->functions.front().text)
                           : "";
  bool isLess = function.starts_with("less");
  if (!isLess && !function.starts_with("greater"))
    return fail(
        location,
        "'when' finds the time of 'a > b', 'a < b' or 'crosses(a - b)'; "
        "test anything else with 'if' in the handler, or with 'after "
        "step if'");
  event.a = std::move(comparison->operands[isLess ? 1 : 0]);
  event.b = std::move(comparison->operands[isLess ? 0 : 1]);
  return success();
}

LogicalResult Parser::parseEvent(Model &model) {
  Event event{Event::Exceeds, getLocation()};
  StringRef keyword = take().text;
  if (keyword == "when") {
    if (failed(parseCrossing(event)))
      return failure();
  } else {
    event.kind = keyword == "at" ? Event::At : Event::AfterStep;
    if (keyword == "after" && (failed(expect("step")) || failed(expect("if"))))
      return failure();
    if (keyword == "at" && peek().kind == Token::Name && peek(1).is("in")) {
      event.index = *expectName("a name");
      take();
    }
    if (failed(parseInto(event.a)))
      return failure();
  }
  llvm::SaveAndRestore inHandler(isInHandler, true);
  if (failed(parseNested(event.handler)))
    return failure();
  model.events.push_back(std::move(event));
  return success();
}

LogicalResult Parser::parseMember(Model &model) {
  if (peek().kind == Token::Name && peek(1).is("'"))
    return parseDerivative(model);
  if (peek(1).is("[") && peek(3).is("]") && peek(4).is("'"))
    return fail(getLocation(), WholeStateAdvice);
  // These words are names where they are assigned to.
  if (!peek(1).text.ends_with("=")) {
    if (isAt("param") || isAt("state"))
      return parseInputs(model, isAt("param") ? ModelMember::Parameter
                                              : ModelMember::State);
    if (isAt("when") || isAt("after") || isAt("at"))
      return parseEvent(model);
    if (isAt("noise"))
      return parseInputs(model, ModelMember::Noise);
  }
  if (peek().kind == Token::Integer && peek(1).is("="))
    return parseAlgebraic(model);
  if (peek().kind == Token::Name && peek(1).kind == Token::Name &&
      !peek(1).startsLine && !isAt("stop"))
    return failExpecting(
        "'param', 'state', 'noise', an event, a statement or a "
        "derivative such as x' = ...");
  ModelMember member{ModelMember::Code, {"", getLocation()}};
  if (failed(parseStatement(member.code)))
    return failure();
  model.members.push_back(std::move(member));
  return success();
}
