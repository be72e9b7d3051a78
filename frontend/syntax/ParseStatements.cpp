//===- ParseStatements.cpp - Statements and blocks ------------------------===//

#include "frontend/syntax/Parser.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot::frontend;
using namespace ingot::frontend::ast;

/// Lets blocks nest nearly 100 deep.
constexpr unsigned BlockCost = 20;

FailureOr<Definition> Parser::parseDefinition() {
  Definition definition;
  definition.isMutable = take().is("var");
  auto parseName = [&]() -> LogicalResult {
    FailureOr<Identifier> name = expectName("a name");
    if (succeeded(name))
      definition.names.push_back(*name);
    return name;
  };
  definition.unpacks = takeIf("(");
  if (failed(definition.unpacks ? parseList(")", parseName) : parseName()) ||
      failed(expect("=")) || failed(parseInto(definition.value)))
    return failure();
  return definition;
}

LogicalResult Parser::parseReturn(Function &function) {
  Location location = getLocation();
  if (function.isKernel)
    return fail(location,
                "a kernel returns nothing; assign to an 'out' parameter");
  take();
  // `return a, b` is `return (a, b)`.
  List values;
  do {
    if (!values.elements.emplace_back(parseExpression()))
      return failure();
  } while (takeIf(","));
  function.result =
      values.elements.size() == 1
          ? std::move(values.elements.front())
          : std::make_unique<Expr>(Expr{location, std::move(values)});
  return success();
}

void Parser::noteTarget(const Expr &expr) {
  if (const auto *index = std::get_if<Index>(&expr.node))
    noteTarget(*index->base);
  else if (const auto *name = std::get_if<Name>(&expr.node); name && block)
    block->targets.insert(name->text);
}

LogicalResult Parser::parseNested(ast::Block &inner) {
  llvm::SaveAndRestore depth(treeDepth);
  ast::Block *outer = block;
  llvm::SaveAndRestore inInner(block, &inner);
  if (failed(descend(BlockCost)) ||
      failed(parseBlock([&] { return parseStatement(inner.statements); })))
    return failure();
  if (outer)
    outer->targets.insert_range(inner.targets.keys());
  return success();
}

FailureOr<If> Parser::parseIf() {
  take();
  If node;
  if (failed(parseInto(node.condition)) || failed(parseNested(node.then)))
    return failure();
  if (peek().is("else")) {
    take();
    if (!peek().is("if")) {
      if (failed(parseNested(node.otherwise)))
        return failure();
    } else {
      llvm::SaveAndRestore depth(treeDepth);
      llvm::SaveAndRestore inElse(block, &node.otherwise);
      tokens[next].startsLine = false;
      if (failed(descend(BlockCost)) ||
          failed(parseStatement(node.otherwise.statements)))
        return failure();
    }
  }
  if (block) {
    block->targets.insert_range(node.otherwise.targets.keys());
    block->breaks |= node.then.breaks || node.otherwise.breaks;
  }
  return node;
}

FailureOr<Loop> Parser::parseLoop() {
  Loop node;
  if (take().is("for")) {
    FailureOr<ast::Range> range = parseRange();
    if (failed(range))
      return failure();
    node.range = std::move(*range);
  } else if (failed(parseInto(node.condition))) {
    return failure();
  }
  llvm::SaveAndRestore inLoop(isInLoop, true);
  if (failed(parseNested(node.body)))
    return failure();
  return node;
}

FailureOr<OnPattern> Parser::parseOnPattern() {
  take();
  if (!takeIf("pattern"))
    return failExpecting("'pattern', as in on pattern(S) { }");
  OnPattern node;
  if (failed(expect("(")) || failed(parseInto(node.matrix)) ||
      failed(expect(")")) || failed(parseNested(node.body)))
    return failure();
  if (block)
    block->breaks |= node.body.breaks;
  return node;
}

FailureOr<Assertion> Parser::parseAssertion() {
  take();
  Assertion node{nullptr, "this assertion does not hold"};
  if (failed(parseInto(node.condition)))
    return failure();
  if (!takeIf(","))
    return node;
  if (peek().kind != Token::String)
    return failExpecting("a message in double quotes");
  node.message = take().text.drop_front().drop_back();
  return node;
}

bool Parser::isAtLone(StringRef word) const {
  return isAt(word) &&
         (peek(1).startsLine || peek(1).is("}") || peek(1).is(";"));
}

LogicalResult Parser::parseBody(Function &function) {
  return parseBlock([&] {
    if (function.result)
      return fail(getLocation(), "'return' must be the last statement");
    return isAt("return") ? parseReturn(function)
                          : parseStatement(function.body);
  });
}

LogicalResult Parser::parseStatement(std::vector<Statement> &statements) {
  Location location = getLocation();
  auto add = [&](auto node) {
    if (succeeded(node))
      statements.push_back({location, std::move(*node)});
    return success(succeeded(node));
  };
  if (isAt("let") || isAt("var"))
    return add(parseDefinition());
  if (isAt("if"))
    return add(parseIf());
  if (isAt("for") || isAt("while"))
    return add(parseLoop());
  if (isAt("assert"))
    return add(parseAssertion());
  if (takeIf("break")) {
    if (!isInLoop)
      return fail(location, "this 'break' is not in a loop");
    block->breaks = true;
    return add(FailureOr<Break>(Break()));
  }
  if (isAt("return"))
    return fail(
        location,
        "only a 'fn' returns, in its last statement; assign to a 'var' here");
  if (isAtLone("stop")) {
    if (!isInHandler)
      return fail(location, "only an event's handler can 'stop'");
    take();
    block->targets.insert(Stop::Flag);
    return add(FailureOr<Stop>(Stop()));
  }
  if (isAtLone("continue"))
    return fail(
        location,
        "there is no 'continue'; put the rest of the loop under an 'if'");
  if (isAt("on") && peek(1).kind == Token::Name)
    return add(parseOnPattern());
  if ((isAt("+") || isAt("-") || isAt("*") || isAt("/")) && !statements.empty())
    return fail(location,
                "a statement cannot start with '" + peek().text +
                    "'; to continue a line, end it with the operator");

  ExprPtr target = parseExpression();
  if (!target)
    return failure();
  static constexpr std::pair<StringLiteral, StringLiteral> Assignments[] = {
      {"=", ""},           {"+=", "add"},    {"-=", "subtract"},
      {"*=", "multiply"},  {"/=", "divide"}, {"//=", "floor_divide"},
      {"%=", "remainder"}, {"^=", "power"}};
  location = getLocation();
  for (auto [mark, combine] : Assignments) {
    if (!takeIf(mark))
      continue;
    ExprPtr value = parseExpression();
    if (!value)
      return failure();
    noteTarget(*target);
    statements.push_back(
        {location, Assignment{std::move(target), combine, std::move(value)}});
    return success();
  }
  if (!std::holds_alternative<Call>(target->node))
    return failExpecting("an assignment");
  location = target->location;
  statements.push_back({location, CallStatement{std::move(target)}});
  return success();
}
