//===- ParseExpressions.cpp - Expressions, with Python's precedence -------===//

#include "frontend/syntax/Parser.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot::frontend;
using namespace ingot::frontend::ast;

/// Bounds the stack that parsing and translating a tree take. A link in a chain
/// such as `a + b + c` costs 1, and a level of nesting `NestingCost`.
constexpr unsigned DeepestTree = 2000;
constexpr unsigned NestingCost = 10;

namespace {
enum Level : uint8_t { Or, And, Not, Compare, Sum, Product, Unary };

struct BinaryOperator {
  StringLiteral mark;
  Level level;
  StringLiteral function;
};
} // namespace

constexpr BinaryOperator BinaryOperators[] = {{"or", Or, "logical_or"},
                                              {"and", And, "logical_and"},
                                              {"==", Compare, "equal"},
                                              {"!=", Compare, "not_equal"},
                                              {"<", Compare, "less"},
                                              {"<=", Compare, "less_equal"},
                                              {">", Compare, "greater"},
                                              {">=", Compare, "greater_equal"},
                                              {"+", Sum, "add"},
                                              {"-", Sum, "subtract"},
                                              {"*", Product, "multiply"},
                                              {"/", Product, "divide"},
                                              {"//", Product, "floor_divide"},
                                              {"%", Product, "remainder"},
                                              {"@", Product, "matmul"}};

static const BinaryOperator *findOperator(const Token &token, unsigned level) {
  const auto *found =
      llvm::find_if(BinaryOperators, [&](const BinaryOperator &op) {
        return op.level == level && token.is(op.mark);
      });
  return found == std::end(BinaryOperators) ? nullptr : found;
}

static ExprPtr makeExpr(Location location, Expr::Node node) {
  return std::make_unique<Expr>(Expr{location, std::move(node)});
}

/// Null if any operand is.
template <typename... Operands>
static ExprPtr makeOperator(Location location, StringRef function,
                            Operands... operands) {
  if ((!operands || ...))
    return nullptr;
  Operator node{function, {}};
  (node.operands.push_back(std::move(operands)), ...);
  return makeExpr(location, std::move(node));
}

LogicalResult Parser::descend(unsigned cost) {
  treeDepth += cost;
  if (treeDepth > DeepestTree)
    return fail(getLocation(), "this expression is too long or too deeply "
                               "nested; name its parts with 'let'");
  return success();
}

ExprPtr Parser::parseLoneExpression() {
  bracketDepth = 1;
  ExprPtr expr = parseExpression();
  return expr && succeeded(expectEnd()) ? std::move(expr) : nullptr;
}

ExprPtr Parser::parseExpression() {
  llvm::SaveAndRestore depth(treeDepth);
  return failed(descend(NestingCost)) ? nullptr : parseBinary(Or);
}

ExprPtr Parser::parseBinary(unsigned level) {
  llvm::SaveAndRestore depth(treeDepth);
  if (level == Unary)
    return parseUnary();
  if (level == Compare)
    return parseComparison();
  if (level == Not && peek().is("not")) {
    Location location = getLocation();
    take();
    if (failed(descend(NestingCost)))
      return nullptr;
    return makeOperator(location, "logical_not", parseBinary(Not));
  }

  ExprPtr left = parseBinary(level + 1);
  while (left && !isAtBreak()) {
    const BinaryOperator *op = findOperator(peek(), level);
    if (!op)
      break;
    Location location = getLocation();
    take();
    if (failed(descend(1)))
      return nullptr;
    left = makeOperator(location, op->function, std::move(left),
                        parseBinary(level + 1));
  }
  return left;
}

ExprPtr Parser::parseComparison() {
  Comparison chain;
  chain.operands.push_back(parseBinary(Sum));
  while (chain.operands.back() && !isAtBreak()) {
    const BinaryOperator *op = findOperator(peek(), Compare);
    if (!op)
      break;
    chain.functions.push_back({op->function.str(), getLocation()});
    take();
    chain.operands.push_back(parseBinary(Sum));
  }
  if (chain.functions.empty() || !chain.operands.back())
    return std::move(chain.operands.back());
  Location location = chain.functions.front().location;
  return makeExpr(location, std::move(chain));
}

ExprPtr Parser::parseUnary() {
  llvm::SaveAndRestore depth(treeDepth);
  Location location = getLocation();
  if (peek().is("-") || peek().is("+")) {
    StringRef function = take().is("-") ? "negative" : "positive";
    if (failed(descend(NestingCost)))
      return nullptr;
    return makeOperator(location, function, parseUnary());
  }
  // `-a^b` is `-(a^b)`, and `a^-b^c` is `a^(-(b^c))`.
  ExprPtr base = parsePostfix();
  location = getLocation();
  if (!base || !takeIf("^"))
    return base;
  if (failed(descend(NestingCost)))
    return nullptr;
  return makeOperator(location, "power", std::move(base), parseUnary());
}

LogicalResult Parser::parseSubscript(Index &index) {
  Subscript &subscript =
      index.subscripts.emplace_back(Subscript{getLocation()});
  if (isAt(".."))
    return fail(getLocation(), "there is no '...'; write ':' for each axis");
  if (!isAt(":") && failed(parseInto(subscript.start)))
    return failure();
  for (ExprPtr *part : {&subscript.stop, &subscript.step}) {
    if (!takeIf(":"))
      break;
    subscript.isSlice = true;
    if (!isAt(":") && !isAt(",") && !isAt("]") && failed(parseInto(*part)))
      return failure();
  }
  return success();
}

ExprPtr Parser::parsePostfix() {
  llvm::SaveAndRestore depth(treeDepth);
  ExprPtr expr = parsePrimary();
  while (expr && (isAt("[") || isAt("."))) {
    Location location = getLocation();
    if (failed(descend(NestingCost)))
      return nullptr;
    if (take().is("[")) {
      Index index{std::move(expr), {}};
      if (failed(parseList("]", [&] { return parseSubscript(index); })))
        return nullptr;
      expr = makeExpr(location, std::move(index));
      continue;
    }
    FailureOr<Identifier> name = expectName("a name after '.'");
    if (failed(name))
      return nullptr;
    if (isAt("(")) {
      (void)fail(
          name->location,
          "values have no methods; call a function, as in sum(x) or f32(x)");
      return nullptr;
    }
    expr = makeExpr(name->location, Member{std::move(expr), name->text});
  }
  return expr;
}

ExprPtr Parser::parseNumber() {
  Location location = getLocation();
  const Token &token = take();
  if (int64_t whole = 0;
      token.kind == Token::Integer && !token.text.getAsInteger(10, whole))
    return makeExpr(location, Literal{whole});
  if (token.kind == Token::Integer) {
    (void)fail(location, "this integer does not fit i64; write it as a float");
    return nullptr;
  }
  APFloat real(APFloat::IEEEdouble());
  llvm::cantFail(
      real.convertFromString(token.text, APFloat::rmNearestTiesToEven));
  if (real.isInfinity()) {
    (void)fail(location, "this number does not fit f64; infinity is 'inf'");
    return nullptr;
  }
  return makeExpr(location, Literal{real.convertToDouble()});
}

bool Parser::opensCall(size_t ahead) const {
  return peek(ahead).is("(") && (!peek(ahead).startsLine || bracketDepth != 0);
}

void Parser::noteDifferentiated(const Call &call) {
  if (!differentiated || !call.module.empty() ||
      (call.callee != "deriv" && call.callee != "jacobian"))
    return;
  for (auto [position, argument] : llvm::enumerate(call.arguments))
    if (const auto *name = std::get_if<Name>(&argument.value->node);
        name &&
        (argument.keyword ? argument.keyword->text == "x" : position == 1))
      (*differentiated)[name->text] = call.callee;
}

ExprPtr Parser::parseCall() {
  Location location = getLocation();
  Call call{{}, take().text.str(), {}};
  if (take().is(".")) {
    call.module = std::exchange(call.callee, take().text.str());
    take();
  }
  auto parseArgument = [&] {
    Argument argument;
    if (peek().kind == Token::Name && peek(1).is("=")) {
      argument.keyword = *expectName("a name");
      take();
    } else if (!call.arguments.empty() && call.arguments.back().keyword) {
      return failExpecting("'name = value', as after any named argument");
    }
    argument.value = parseExpression();
    if (argument.value)
      noteTarget(*argument.value);
    call.arguments.push_back(std::move(argument));
    return success(call.arguments.back().value != nullptr);
  };
  if (failed(parseList(")", parseArgument)))
    return nullptr;
  noteDifferentiated(call);
  return makeExpr(location, std::move(call));
}

FailureOr<ast::Range> Parser::parseRange() {
  FailureOr<Identifier> index = expectName("an index's name");
  if (failed(index))
    return failure();
  ast::Range range{*index};
  if (failed(expect("in")) || failed(parseInto(range.begin)))
    return failure();
  if (!takeIf(".."))
    return failExpecting("'..', as in 'for i in 0..n'");
  if (failed(parseInto(range.end)))
    return failure();
  return range;
}

ExprPtr Parser::parseComprehension(Location location, ExprPtr element) {
  Comprehension node{std::move(element)};
  take();
  do {
    FailureOr<ast::Range> range = parseRange();
    if (failed(range))
      return nullptr;
    node.ranges.push_back(std::move(*range));
  } while (takeIf(","));
  if (isAt("if") || isAt("for")) {
    (void)fail(getLocation(), isAt("if")
                                  ? "a comprehension cannot filter, since its "
                                    "size would depend on data"
                                  : "separate a comprehension's ranges with "
                                    "commas: for i in 0..m, j in 0..n");
    return nullptr;
  }
  return makeExpr(location, std::move(node));
}

ExprPtr Parser::parseBrackets() {
  Location location = getLocation();
  bool isRound = take().is("(");
  bool isComprehension = false;
  List list;
  if (failed(parseList(isRound ? ")" : "]", [&] {
        ExprPtr element = parseExpression();
        if (element && !isRound && list.elements.empty() && isAt("for")) {
          isComprehension = true;
          element = parseComprehension(location, std::move(element));
        }
        return success(list.elements.emplace_back(std::move(element)) !=
                       nullptr);
      })))
    return nullptr;
  if (isComprehension ||
      (isRound && list.elements.size() == 1 && !tokens[next - 2].is(",")))
    return std::move(list.elements.front());
  return makeExpr(location, std::move(list));
}

ExprPtr Parser::parseConditional() {
  Location location = getLocation();
  take();
  llvm::SaveAndRestore inside(bracketDepth, bracketDepth + 1);
  auto parseBranch = [&]() -> ExprPtr {
    if (failed(expect("{")))
      return nullptr;
    ExprPtr value = parseExpression();
    return value && succeeded(expect("}")) ? std::move(value) : nullptr;
  };
  Conditional node;
  if (succeeded(parseInto(node.condition)))
    node.then = parseBranch();
  if (!node.then || failed(expect("else")))
    return nullptr;
  llvm::SaveAndRestore depth(treeDepth);
  if (failed(descend(NestingCost)))
    return nullptr;
  node.otherwise = isAt("if") ? parseConditional() : parseBranch();
  return node.otherwise ? makeExpr(location, std::move(node)) : nullptr;
}

ExprPtr Parser::parsePrimary() {
  Location location = getLocation();
  const Token &token = peek();
  if (token.kind == Token::Integer || token.kind == Token::Float)
    return parseNumber();
  if (token.kind == Token::String)
    return makeExpr(location,
                    Literal{take().text.drop_front().drop_back().str()});
  // In a value, `var` is NumPy's variance.
  if (((token.kind == Token::Name || token.is("var")) && opensCall(1)) ||
      (token.kind == Token::Name && peek(1).is(".") &&
       peek(2).kind == Token::Name && opensCall(3)))
    return parseCall();
  if (token.kind == Token::Name)
    return makeExpr(location, Name{take().text.str()});
  if (token.is("(") || token.is("["))
    return parseBrackets();
  if (token.is("if"))
    return parseConditional();
  (void)(token.is("'")
             ? fail(location,
                    "a string takes double quotes, and a transpose is .T")
             : failExpecting("a value"));
  return nullptr;
}
