//===- Translator.h - Checking a syntax tree while emitting its IR --------===//
//
// Functions are generic, so they can only be checked in full for given argument
// types. The translator therefore interprets the tree: names stand for SSA
// values, assignment rebinds them, and calls are inlined. Run with unknown
// arguments, the same code finds whatever is wrong for all types.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_TRANSLATOR_H
#define INGOT_FRONTEND_SEMANTICS_TRANSLATOR_H

#include "frontend/Signature.h"
#include "frontend/semantics/Item.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PointerUnion.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ingot::frontend {

class Translator {
public:
  /// Emits functions into `target`. Errors go to the context's diagnostics, and
  /// leave IR that is fit only to be thrown away.
  Translator(const ast::Module &module, mlir::ModuleOp target)
      : module(module), target(target), e(target.getLoc(), target.getContext()),
        arrays(e) {}

  void translateKernel(const ast::Function &kernel, const Signature &signature);
  /// Emits a kernel whose one `out` parameter, `name`, is `expr`, and returns
  /// its value.
  Item translateExpression(const ast::Expr &expr, llvm::StringRef name);
  /// These check what does not depend on the arguments.
  void checkFunction(const ast::Function &function);
  void checkModel(const ast::Model &model);

  /// The value of `item` if it is a string, or a weak scalar that is known now.
  static std::optional<Constant> getConstant(const Item &item);

private:
  struct Binding {
    enum Kind : uint8_t { Let, Input, ModelInput, Size, Variable, Output };

    Item item;
    Kind kind;
    mlir::Location location;
    /// For an `Output` that has yet to be assigned, what it must then be.
    bool isAssigned = true;
    const ast::TypeName *declared = nullptr;
    mlir::Type element;
    /// For a sparse parameter that the caller supplies: the matrix, whose
    /// pattern it must keep.
    mlir::Value supplied;
    /// Whether it is from outside the `on pattern` block that is running.
    bool isMasked = false;
    /// If a derivative is taken by it, the `id` of its `array.variable` ops.
    std::optional<int64_t> variable;
  };

  /// The names of one kernel, or one call of a function or a model.
  struct Frame {
    llvm::MapVector<llvm::StringRef, Binding> names;
    /// The sizes that types name, including those of `--type`.
    llvm::StringMap<mlir::Value> sizes;
    const ast::Function *function = nullptr;
    /// The imported module whose code this is, if any.
    const ast::Module *home = nullptr;
    const ast::Differentiated *differentiated = nullptr;
    Frame *caller = nullptr;
    mlir::LocationAttr callSite;
    /// In an `on pattern` block, its matrix, which has a stored one's pattern.
    std::optional<Operand> mask;
    /// What each index last evaluated to.
    llvm::DenseMap<const ast::Index *,
                   mlir::FailureOr<llvm::SmallVector<Subscript>>>
        subscripts;
  };

  /// Where errors are reported and new ops come from, while this lives.
  class Place {
  public:
    Place(Translator &translator, mlir::Location location)
        : e(translator.e), saved(e.getLoc()) {
      e.setLoc(translator.locate(location));
    }
    ~Place() { e.setLoc(saved); }

  private:
    Emitter &e;
    mlir::Location saved;
  };

  mlir::Location locate(mlir::Location location) const {
    return frame->callSite ? mlir::CallSiteLoc::get(location, frame->callSite)
                           : location;
  }
  bool isIn(ArrayBuilder::Context context) const {
    return arrays.getContext() == context;
  }
  Item fail(const llvm::Twine &message) {
    return mlir::FailureOr<Operand>(arrays.fail(message));
  }

  // Expressions (Expressions.cpp).
  /// Fails once the kernel has grown too large or too deep.
  mlir::LogicalResult countStep();
  Item evaluate(const ast::Expr &expr);
  Argument evaluateArgument(const ast::Expr &expr) {
    return {evaluate(expr), locate(expr.location), &expr};
  }
  Item evaluate(const ast::Name &node);
  Item evaluate(const ast::Literal &node);
  Item evaluate(const ast::Operator &node);
  Item evaluate(const ast::Comparison &node);
  Item evaluate(const ast::Member &node);
  Item evaluate(const ast::Index &node);
  Item evaluate(const ast::List &node);
  Item evaluate(const ast::Conditional &node);
  Item choose(const Argument &condition, const Argument &then,
              const Argument &otherwise);
  /// Evaluates the side of a choice that is taken if `condition` is `taken`.
  Argument evaluateSide(const ast::Expr &side, const Item &condition,
                        bool taken);
  Item applyOperator(llvm::StringRef function,
                     llvm::ArrayRef<Argument> operands);
  mlir::FailureOr<llvm::SmallVector<Subscript>>
  evaluateSubscripts(const ast::Index &node);
  /// Reports an error, and evaluates nothing more.
  void giveUp(const llvm::Twine &message);
  Item failUnknownName(llvm::StringRef name);

  // Calls (Calls.cpp).
  const ast::Module &getModule() const {
    return frame->home ? *frame->home : module;
  }
  /// What a call names in the source, if it names a function or a model.
  using Callee = llvm::PointerUnion<const ast::Function *, const ast::Model *>;
  mlir::FailureOr<Callee> findCallee(const ast::Call &node);
  /// The `fn` that a name stands for where it is not called, if there is one.
  std::optional<Item> findFunction(llvm::StringRef module,
                                   llvm::StringRef name);
  Item evaluate(const ast::Call &node);
  mlir::FailureOr<Arguments>
  bindArguments(const ast::Call &node,
                llvm::ArrayRef<llvm::StringRef> parameters,
                llvm::function_ref<bool(size_t)> isRequired,
                size_t positional = SIZE_MAX);
  Item callFunction(const ast::Function &function, const ast::Call &node);
  Item inlineFunction(const ast::Function &function, Arguments &arguments);
  /// The caller's variable, if all of it is the `inout` argument.
  static Binding *findPassed(const ast::Parameter &parameter,
                             const Argument &argument, Frame *caller);
  void writeBack(const ast::Parameter &parameter, const Argument &argument);
  Item conform(const Argument &argument, const ast::Parameter &parameter);
  Item failUnknownFunction(const ast::Call &node);

  // Statements (Statements.cpp).
  void execute(llvm::ArrayRef<ast::Statement> body);
  /// Leaves it to the caller to commit the last masked assignments.
  void executeUncommitted(llvm::ArrayRef<ast::Statement> body);
  void execute(const ast::Definition &node);
  void execute(const ast::Assignment &node);
  void execute(const ast::CallStatement &node);
  Binding *declare(const ast::Identifier &name, Item item, Binding::Kind kind);
  /// Stores what `compute` makes of the target's value, which it may ask for.
  using Update = llvm::function_ref<Argument(llvm::function_ref<Item()> read)>;
  void assign(const ast::Expr &target, Update compute);
  void assignName(llvm::StringRef name, Update compute);
  /// A scatter cannot do `+=` and `-=` by `compute`, and needs their right
  /// side.
  struct Increment {
    Argument amount;
    bool isNegative;
  };
  void assignPart(const ast::Index &node, Update compute,
                  const std::optional<Increment> &increment = std::nullopt);
  /// The new value of a variable or a parameter of any kind.
  mlir::FailureOr<Operand> store(const Binding &binding, const Operand &value,
                                 llvm::StringRef name);
  mlir::FailureOr<Operand> store(const Operand &value, const Operand &old,
                                 llvm::StringRef name);

  // Assignments that involve patterns (SparseStatements.cpp).
  static bool takesSparse(const Binding &binding, const Operand &value);
  mlir::FailureOr<Operand> storeSparse(const Binding &binding,
                                       const Operand &value,
                                       llvm::StringRef name);
  mlir::LogicalResult failAsDense(const Operand &value, llvm::StringRef name);

  void execute(const ast::OnPattern &node);
  mlir::FailureOr<Operand> storeMasked(const Binding &binding,
                                       const Operand &value,
                                       llvm::StringRef name);
  mlir::FailureOr<Operand> restrictToMask(const Operand &value,
                                          llvm::StringRef name);
  /// Makes one update of the block's assignments since the last time.
  void commitMasked();

  // Comprehensions (Comprehensions.cpp).
  Item evaluate(const ast::Comprehension &node);
  /// The ends of a range, as indices.
  mlir::FailureOr<std::pair<Val, Val>> evaluateRange(const ast::Range &range);
  /// Runs `body`, and forgets the names that it declares.
  void inScope(llvm::function_ref<void()> body);

  // Branches and loops (Branches.cpp and Loops.cpp).
  using Bindings = llvm::MapVector<llvm::StringRef, Binding>;
  struct Branch;
  void execute(const ast::If &node);
  void execute(const ast::Loop &node);
  void execute(const ast::Break &node);
  void execute(const ast::Assertion &node);
  /// Runs `statements` only if the loop that they are in has not been left.
  void executeUnlessBroken(llvm::ArrayRef<ast::Statement> statements);
  /// Null if it is unknown.
  Val evaluateCondition(const ast::Expr &expr);
  void branch(Val condition, llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise);
  /// Has both branches yield the variable `name`, and returns its type and
  /// shape.
  mlir::FailureOr<Operand> joinBranches(Val condition,
                                        llvm::MutableArrayRef<Branch> branches,
                                        llvm::StringRef name);
  /// Emits a loop that carries `variables`. Returns false, and emits nothing,
  /// if one of them first had to change its type.
  bool tryLoop(const ast::Loop &node, std::pair<Val, Val> range,
               llvm::ArrayRef<llvm::StringRef> variables);
  void executeUnknownLoop(const ast::Loop &node);

  // Kernels (Kernels.cpp).
  void enterFunction(llvm::StringRef name, mlir::Location location);
  /// Checks `shape` against the sizes that `type` states, binding new names.
  /// Sizes that must be equal become one value.
  mlir::LogicalResult bindSizes(const ast::TypeName &type, Shape &shape,
                                llvm::StringRef name);
  void declareUnknownSizes(const ast::TypeName &type);
  /// The value of a size in a type, or null if it is a new name.
  mlir::FailureOr<mlir::Value> findSize(const ast::TypeName::Size &size,
                                        bool isInSource);
  Item evaluateDefault(const ast::Parameter &parameter);
  host::ParameterAttr declareParameter(const ast::Parameter &parameter,
                                       const ArgumentType &argument);
  Operand addArgument(mlir::Type type, bool hasUnitSizes);
  mlir::FailureOr<Operand> initializeOutput(const Binding &output,
                                            const Operand &value,
                                            llvm::StringRef name);
  void finishKernel(llvm::SmallVector<host::ParameterAttr> parameters);

  // Derivatives (Derivatives.cpp).
  /// Readies a new name to have derivatives taken by it, if any is.
  void prepareVariable(llvm::StringRef name, Binding &binding);
  /// The value of a name, marked as a variable if it is one.
  Item read(const Binding &binding);
  Item differentiate(const ast::Call &node);

  // Models, their events and their solution.
  friend class ModelScope;
  friend class SolveBuilder;
  Item callModel(const ast::Model &model, const ast::Call &node);
  Item solve(const ast::Call &node);
  void execute(const ast::Stop &node);

  const ast::Module &module;
  mlir::ModuleOp target;
  Emitter e;
  ArrayBuilder arrays;
  mlir::func::FuncOp function;
  Frame topFrame;
  Frame *frame = &topFrame;

  /// If set, where this is that a call may not change its `inout` arguments.
  llvm::StringRef frozenPlace;
  bool isWritingBack = false;
  bool isInModel = false;
  unsigned depth = 0;
  size_t evaluations = 0;
  int64_t variableCount = 0;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_TRANSLATOR_H
