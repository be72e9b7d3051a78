//===- Parser.h - Tokens to a syntax tree ---------------------------------===//
//
// Recursive descent. A parse function that fails has reported why, and returns
// null or failure; the parser then skips to the next statement or declaration,
// so that one run reports several errors.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_FRONTEND_SYNTAX_PARSER_H
#define INGOT_FRONTEND_SYNTAX_PARSER_H

#include "frontend/syntax/Ast.h"
#include "frontend/syntax/Lexer.h"

namespace ingot::frontend {

class Parser {
public:
  Parser(mlir::MLIRContext *context, const Source &source)
      : context(context), source(source), tokens(tokenize(context, source)) {}

  // Each of these parses the whole source.
  mlir::FailureOr<ast::Module> parseModule();
  ast::ExprPtr parseLoneExpression();
  mlir::FailureOr<ast::TypeDeclaration> parseTypeDeclaration();

private:
  using Element = llvm::function_ref<mlir::LogicalResult()>;

  // Tokens (Parser.cpp).
  const Token &peek(size_t ahead = 0) const {
    return tokens[std::min(next + ahead, tokens.size() - 1)];
  }
  const Token &take();
  mlir::Location getLocation() const { return locate(peek().text.begin()); }
  mlir::Location locate(const char *at) const;
  /// Whether a line break ends the statement before the next token.
  bool isAtBreak() const { return peek().startsLine && bracketDepth == 0; }
  /// Whether the statement goes on with `spelling`.
  bool isAt(llvm::StringRef spelling) const {
    return peek().is(spelling) && !isAtBreak();
  }
  bool takeIf(llvm::StringRef spelling);
  mlir::LogicalResult expect(llvm::StringRef spelling);
  mlir::LogicalResult expectEnd();
  mlir::FailureOr<ast::Identifier> expectName(llvm::StringRef what);
  mlir::LogicalResult fail(mlir::Location location, const llvm::Twine &message);
  /// Reports that `what` should stand where the next token does.
  mlir::LogicalResult failExpecting(const llvm::Twine &what);
  /// Parses elements and commas up to and including `close`.
  mlir::LogicalResult parseList(llvm::StringRef close, Element element);
  /// Parses `{`, statements or members, and `}`.
  mlir::LogicalResult parseBlock(Element statement);
  void skipStatement(size_t start);

  // Expressions (ParseExpressions.cpp).
  ast::ExprPtr parseExpression();
  mlir::LogicalResult parseInto(ast::ExprPtr &slot) {
    slot = parseExpression();
    return mlir::success(slot != nullptr);
  }
  ast::ExprPtr parseBinary(unsigned level);
  ast::ExprPtr parseComparison();
  ast::ExprPtr parseUnary();
  ast::ExprPtr parsePostfix();
  ast::ExprPtr parsePrimary();
  ast::ExprPtr parseNumber();
  /// Whether the token `ahead` opens the arguments of a call.
  bool opensCall(size_t ahead) const;
  ast::ExprPtr parseCall();
  void noteDifferentiated(const ast::Call &call);
  ast::ExprPtr parseBrackets();
  ast::ExprPtr parseConditional();
  mlir::FailureOr<ast::Range> parseRange();
  ast::ExprPtr parseComprehension(mlir::Location location,
                                  ast::ExprPtr element);
  mlir::LogicalResult parseSubscript(ast::Index &index);
  /// Counts a level of the tree, and fails if there are too many.
  mlir::LogicalResult descend(unsigned cost);

  // Statements (ParseStatements.cpp).
  mlir::LogicalResult parseBody(ast::Function &function);
  mlir::LogicalResult parseNested(ast::Block &inner);
  mlir::LogicalResult parseStatement(std::vector<ast::Statement> &statements);
  mlir::LogicalResult parseReturn(ast::Function &function);
  mlir::FailureOr<ast::Definition> parseDefinition();
  mlir::FailureOr<ast::If> parseIf();
  mlir::FailureOr<ast::Loop> parseLoop();
  mlir::FailureOr<ast::OnPattern> parseOnPattern();
  mlir::FailureOr<ast::Assertion> parseAssertion();
  /// Whether the next token is `word`, and a whole statement.
  bool isAtLone(llvm::StringRef word) const;
  /// Notes that the variable of `expr`, if it has one, may be changed.
  void noteTarget(const ast::Expr &expr);

  // Declarations (ParseDeclarations.cpp).
  bool isAtDeclaration() const;
  mlir::LogicalResult parseDeclaration(ast::Module &module);
  mlir::LogicalResult parseImport(ast::Module &module);
  mlir::LogicalResult parseParameter(ast::Function &function);
  mlir::FailureOr<ast::TypeName> parseType();
  /// Parses `[3, N]`, if it is next.
  mlir::LogicalResult parseSizes(ast::TypeName &type);

  // Models (ParseModels.cpp).
  mlir::LogicalResult parseMember(ast::Model &model);
  mlir::LogicalResult parseInputs(ast::Model &model,
                                  ast::ModelMember::Kind kind);
  mlir::LogicalResult parseDerivative(ast::Model &model);
  mlir::LogicalResult parseAlgebraic(ast::Model &model);
  mlir::LogicalResult parseEvent(ast::Model &model);
  mlir::LogicalResult parseCrossing(ast::Event &event);

  mlir::MLIRContext *context;
  const Source &source;
  std::vector<Token> tokens;
  size_t next = 0;
  unsigned bracketDepth = 0;
  unsigned treeDepth = 0;
  /// The innermost block of an `if` or a loop.
  ast::Block *block = nullptr;
  /// That of the declaration being parsed.
  ast::Differentiated *differentiated = nullptr;
  bool isInLoop = false;
  bool isInHandler = false;
  bool hasFailed = false;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_PARSER_H
