//===- Ast.h - The syntax tree --------------------------------------------===//

#ifndef INGOT_FRONTEND_SYNTAX_AST_H
#define INGOT_FRONTEND_SYNTAX_AST_H

#include "dialects/array/ArrayOps.h"
#include "dialects/host/HostOps.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace ingot::frontend::ast {

struct Identifier {
  std::string text;
  mlir::Location location;
};

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

struct Expr;
using ExprPtr = std::unique_ptr<Expr>;

struct Name {
  std::string text;
};

struct Literal {
  std::variant<int64_t, double, std::string> value;
};

/// An operator, as the elementwise function that it stands for.
struct Operator {
  llvm::StringRef function;
  std::vector<ExprPtr> operands;
};

/// `a < b <= c`, which means `a < b and b <= c`.
struct Comparison {
  /// The function of each comparison.
  std::vector<Identifier> functions;
  std::vector<ExprPtr> operands;
};

struct Argument {
  std::optional<Identifier> keyword;
  ExprPtr value;
};

struct Call {
  /// The `optim` of `optim.adam(...)`, or empty.
  std::string module;
  std::string callee;
  std::vector<Argument> arguments;
};

struct Member {
  ExprPtr base;
  std::string name;
};

/// One index, in `start`, or a slice, any part of which may be null.
struct Subscript {
  mlir::Location location;
  bool isSlice = false;
  ExprPtr start, stop, step;
};

struct Index {
  ExprPtr base;
  std::vector<Subscript> subscripts;
};

/// `[a, b]` or `(a, b)`.
struct List {
  std::vector<ExprPtr> elements;
};

struct Conditional {
  ExprPtr condition, then, otherwise;
};

/// `index in begin..end`.
struct Range {
  Identifier index;
  ExprPtr begin, end;
};

struct Comprehension {
  ExprPtr element;
  std::vector<Range> ranges;
};

struct Expr {
  using Node = std::variant<Name, Literal, Operator, Comparison, Call, Member,
                            Index, List, Conditional, Comprehension>;
  mlir::Location location;
  Node node;
};

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

/// `let` or `var`.
struct Definition {
  bool isMutable = false;
  /// Whether the names are in parentheses, and take a tuple apart.
  bool unpacks = false;
  std::vector<Identifier> names;
  ExprPtr value;
};

struct Assignment {
  ExprPtr target;
  /// The function of a compound assignment, such as "add" for `+=`.
  llvm::StringRef function;
  ExprPtr value;
};

/// A call made for its `inout` arguments.
struct CallStatement {
  ExprPtr call;
};

struct Statement;

struct Block {
  std::vector<Statement> statements;
  /// The names that it assigns to, or passes where a function may.
  llvm::StringSet<> targets;
  /// Whether it has a `break` of the loop that it is in.
  bool breaks = false;
};

struct If {
  ExprPtr condition;
  Block then, otherwise;
};

/// A `for` has a range, and a `while` a condition.
struct Loop {
  std::optional<Range> range;
  ExprPtr condition;
  Block body;
};

/// `on pattern(matrix) { body }`.
struct OnPattern {
  ExprPtr matrix;
  Block body;
};

struct Break {};

/// Ends a trajectory once the handler that it is in has run.
struct Stop {
  /// The hidden variable that it sets.
  static constexpr llvm::StringLiteral Flag = "(stop)";
};

struct Assertion {
  ExprPtr condition;
  std::string message;
};

struct Statement {
  using Node = std::variant<Definition, Assignment, CallStatement, If, Loop,
                            OnPattern, Break, Stop, Assertion>;

  mlir::Location location;
  Node node;
};

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

struct TypeName {
  /// A size's name, or a number.
  using Size = std::variant<Identifier, int64_t>;

  mlir::Type element;
  std::optional<array::Format> format;
  std::vector<Size> sizes;
  /// If not, it is from `--type`, and the kernel does not see its names.
  bool isInSource = true;
};

struct Parameter {
  Identifier name;
  host::Access access = host::Access::In;
  std::optional<TypeName> type;
  ExprPtr defaultValue;
};

struct Module;

/// The names that some code takes derivatives by, each with the function that
/// it calls for that.
using Differentiated = std::map<std::string, std::string, std::less<>>;

/// A `kernel` or a `fn`.
struct Function {
  bool hasInOut() const {
    return llvm::any_of(parameters, [](const Parameter &parameter) {
      return parameter.access == host::Access::InOut;
    });
  }

  Identifier name;
  bool isKernel = false;
  std::vector<Parameter> parameters;
  std::vector<Statement> body;
  /// What a `fn` returns, if anything.
  ExprPtr result;
  /// The module that it was imported from, if it was.
  const Module *home = nullptr;
  Differentiated differentiated;
};

struct ModelMember {
  /// An `Algebraic` one is `0 = value`.
  enum Kind : uint8_t { Parameter, State, Noise, Code, Derivative, Algebraic };

  bool isInput() const { return kind == Parameter || kind == State; }

  Kind kind;
  Identifier name;
  /// Null for code, and for an input without a default.
  ExprPtr value;
  /// An input's sizes. It has no element type.
  TypeName type;
  std::vector<Statement> code;
};

struct Event {
  /// `when a > b`, `when crosses(a)`, `after step if a` and `at a`.
  enum Kind : uint8_t { Exceeds, Crosses, AfterStep, At };

  Kind kind;
  mlir::Location location;
  ExprPtr a, b;
  /// The `i` of `at i in times`.
  std::optional<Identifier> index;
  Block handler;
};

struct Model {
  bool has(ModelMember::Kind kind) const {
    return llvm::any_of(members, [&](const ModelMember &member) {
      return member.kind == kind;
    });
  }

  Identifier name;
  std::vector<ModelMember> members;
  std::vector<Event> events;
  const Module *home = nullptr;
  Differentiated differentiated;
};

struct Import {
  /// A library's name, or a file's path.
  Identifier source;
  bool isFile = false;
  /// These are set when it is loaded.
  std::string name;
  std::shared_ptr<const Module> module;
};

struct Module {
  std::vector<Import> imports;
  std::vector<Function> functions;
  std::vector<Model> models;
  bool isLibrary = false;
};

/// `w,m=f32[N]`, as given to `--type`.
struct TypeDeclaration {
  std::vector<Identifier> names;
  TypeName type;
};

} // namespace ingot::frontend::ast

#endif // INGOT_FRONTEND_SYNTAX_AST_H
