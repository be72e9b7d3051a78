//===- Expressions.cpp - Evaluating everything but calls ------------------===//

#include "frontend/semantics/Translator.h"

#include "frontend/Diagnostics.h"
#include "frontend/semantics/Builtins.h"
#include "frontend/semantics/SparseMatrices.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

/// Inlining can nest and multiply expressions beyond what the parser saw.
constexpr unsigned DeepestEvaluation = 2000;
constexpr size_t MostEvaluations = 200'000;

std::optional<Constant> Translator::getConstant(const Item &item) {
  if (const auto *text = item.getIf<std::string>())
    return *text;
  const auto *operand = item.getIf<Operand>();
  std::optional<double> number;
  if (operand && operand->element.isWeak)
    number = array::getConstant(operand->value);
  if (!number)
    return std::nullopt;
  if (operand->getCategory() == Category::Integer)
    return *getConstantIntValue(operand->value);
  return operand->getCategory() == Category::Float ? Constant(*number)
                                                   : Constant(*number != 0);
}

LogicalResult Translator::countStep() {
  if (evaluations > MostEvaluations)
    return failure();
  if (++evaluations <= MostEvaluations && depth <= DeepestEvaluation)
    return success();
  giveUp("with its functions inlined, this kernel has more than " +
         Twine(MostEvaluations) + " operations or " + Twine(DeepestEvaluation) +
         " levels of them");
  return failure();
}

void Translator::giveUp(const Twine &message) {
  evaluations = MostEvaluations + 1;
  fail(message);
}

Item Translator::evaluate(const ast::Expr &expr) {
  Place place(*this, expr.location);
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (failed(countStep()))
    return {};
  Item item =
      std::visit([&](const auto &node) { return evaluate(node); }, expr.node);
  const auto *operand = item.getIf<Operand>();
  if (!operand || operand->isScalar())
    return item;
  // A thread can read any memory, so to it an array without axes is a scalar.
  if (isIn(ArrayBuilder::Context::Thread) && operand->shape.empty())
    return Operand{e.load(operand->value, {}), operand->element};
  return item;
}

Item Translator::failUnknownName(StringRef name) {
  auto isNamed = [&](const auto &declaration) {
    return declaration.name.text == name;
  };
  if (llvm::any_of(getModule().functions, isNamed) ||
      llvm::any_of(getModule().models, isNamed) || findBuiltin(name))
    return fail("'" + name + "' must be called, as " + name + "(...)");
  auto candidates = llvm::to_vector(llvm::make_first_range(frame->names));
  llvm::append_range(candidates, getBuiltinConstantNames());
  return fail("unknown name '" + name + "'" + suggest(name, candidates));
}

Item Translator::evaluate(const ast::Name &node) {
  if (auto *found = frame->names.find(node.text); found != frame->names.end()) {
    if (!found->second.isAssigned)
      return fail("'" + node.text +
                  "' is 'out', and has no value until all of "
                  "it is assigned; to use the caller's, make it 'inout'");
    return read(found->second);
  }
  std::optional<Item> constant = getBuiltinConstant(arrays, node.text);
  if (constant)
    return *constant;
  std::optional<Item> named = findFunction("", node.text);
  return named ? *named : failUnknownName(node.text);
}

Item Translator::evaluate(const ast::Literal &node) {
  if (const auto *whole = std::get_if<int64_t>(&node.value))
    return arrays.weakInteger(*whole);
  if (const auto *real = std::get_if<double>(&node.value))
    return arrays.weakReal(*real);
  return std::get<std::string>(node.value);
}

/// Whether two items are equal, if their kinds or their texts tell.
static std::optional<bool> compareAtOnce(const Item &a, const Item &b) {
  if (a.is<Unknown>() || b.is<Unknown>())
    return std::nullopt;
  if (a.is<NoneItem>() || b.is<NoneItem>())
    return a.is<NoneItem>() && b.is<NoneItem>();
  const auto *left = a.getIf<std::string>();
  const auto *right = b.getIf<std::string>();
  if (left && right)
    return *left == *right;
  if ((left || right) && (left ? b : a).is<const ast::Function *>())
    return false;
  return std::nullopt;
}

Item Translator::applyOperator(StringRef function,
                               ArrayRef<Argument> operands) {
  if (function == "equal" || function == "not_equal")
    if (std::optional<bool> areEqual =
            compareAtOnce(operands.front().item, operands.back().item))
      return arrays.weak(e.boolean(*areEqual == (function == "equal")));
  // An unknown operand may be a string too.
  if (llvm::any_of(operands, [](const Argument &operand) {
        return operand.item.is<Unknown>();
      }))
    return {};
  return findBuiltin(function)->call(
      arrays, Arguments(operands.begin(), operands.end()));
}

Item Translator::evaluate(const ast::Operator &node) {
  std::vector<Argument> operands;
  operands.reserve(node.operands.size());
  for (const ast::ExprPtr &operand : node.operands) {
    // As in `i < n and x[i] > 0`, what cannot matter may be out of range.
    bool isAnd = node.function == "logical_and";
    operands.push_back(
        !operands.empty() && (isAnd || node.function == "logical_or")
            ? evaluateSide(*operand, operands.front().item, isAnd)
            : evaluateArgument(*operand));
  }
  return applyOperator(node.function, operands);
}

Item Translator::evaluate(const ast::Comparison &node) {
  Argument left = evaluateArgument(*node.operands.front());
  std::optional<Argument> all;
  for (auto [function, operand] :
       llvm::zip_equal(node.functions, llvm::drop_begin(node.operands))) {
    Argument right = evaluateArgument(*operand);
    Place place(*this, function.location);
    Argument holds{applyOperator(function.text, {left, right}), e.getLoc()};
    if (all)
      holds.item = applyOperator("logical_and", {*all, holds});
    all = holds;
    left = right;
  }
  return all->item;
}

Item Translator::evaluate(const ast::Member &node) {
  if (const auto *prefix = std::get_if<ast::Name>(&node.base->node);
      prefix && !frame->names.contains(prefix->text) &&
      llvm::is_contained(
          llvm::map_range(getModule().imports, std::mem_fn(&ast::Import::name)),
          prefix->text)) {
    std::optional<Item> named = findFunction(prefix->text, node.name);
    return named ? *named
                 : fail("'" + node.name + "' must be called, as " +
                        prefix->text + "." + node.name + "(...)");
  }
  Argument base = evaluateArgument(*node.base);
  if (const auto *record = base.item.getIf<Record>()) {
    if (const Item *field = record->find(node.name))
      return *field;
    if (auto reason = record->missing.find(node.name);
        reason != record->missing.end())
      return fail(reason->second);
    return fail("there is no field '" + node.name + "'" +
                suggestOrList(node.name,
                              llvm::to_vector_of<StringRef>(record->names),
                              "the fields are"));
  }
  FailureOr<Operand> operand = toOperand(arrays, base);
  if (failed(operand))
    return {};
  if (node.name == "T")
    return arrays.transpose(*operand);
  return fail("an array has no field '" + node.name +
              "'; it has .T, and shape(x, 0) is a size");
}

FailureOr<SmallVector<Subscript>>
Translator::evaluateSubscripts(const ast::Index &node) {
  bool hasFailed = false;
  auto evaluateEntry = [&](const ast::ExprPtr &expr) {
    Argument argument =
        expr ? evaluateArgument(*expr) : Argument{NoneItem(), e.getLoc()};
    if (argument.item.is<Tuple>())
      argument.item = toOperand(arrays, argument);
    if (const auto *operand = argument.item.getIf<Operand>();
        operand && operand->getCategory() == Category::Boolean) {
      emitError(argument.location,
                "a mask cannot be an index, since the result's size "
                "would depend on data; use where(mask, a, b)");
      argument.item = Item();
    }
    return argument;
  };
  auto toIndex = [&](const Argument &argument, StringRef what) -> Value {
    if (argument.item.is<NoneItem>())
      return {};
    FailureOr<Val> index = toScalar(arrays, argument, Category::Integer, what);
    hasFailed |= failed(index);
    return failed(index) ? Value() : frontend::toIndex(*index);
  };

  SmallVector<Subscript> subscripts;
  for (const ast::Subscript &written : node.subscripts) {
    Subscript &subscript = subscripts.emplace_back(
        Subscript{Subscript::Slice, locate(written.location)});
    Argument start = evaluateEntry(written.start);
    const auto *indices = start.item.getIf<Operand>();
    if (written.isSlice) {
      subscript.start = toIndex(start, "a slice");
      subscript.stop = toIndex(evaluateEntry(written.stop), "a slice");
      subscript.step = toIndex(evaluateEntry(written.step), "a slice");
    } else if (indices && !indices->isScalar()) {
      if (indices->isSparse() || indices->getCategory() != Category::Integer)
        hasFailed = failed(
            failExpecting(start, "a dense array of integers for an index"));
      subscript.kind = Subscript::Gather;
      subscript.indices = *indices;
    } else {
      subscript.start = toIndex(start, "an index");
      subscript.kind =
          subscript.start ? Subscript::Position : Subscript::NewAxis;
    }
  }
  if (hasFailed)
    return frame->subscripts[&node] = failure();
  return frame->subscripts[&node] = subscripts;
}

Item Translator::evaluate(const ast::Index &node) {
  Argument base = evaluateArgument(*node.base);
  FailureOr<SmallVector<Subscript>> subscripts = evaluateSubscripts(node);
  if (failed(subscripts))
    return {};

  // A tuple's elements may differ in kind, so a constant picks one as it is.
  const auto *tuple = base.item.getIf<Tuple>();
  if (tuple && subscripts->size() == 1 &&
      subscripts->front().kind == Subscript::Position)
    if (std::optional<int64_t> at =
            getConstantIntValue(subscripts->front().start)) {
      int64_t size = std::ssize(tuple->elements);
      if (*at < -size || *at >= size)
        return fail("index " + Twine(*at) + " is out of range for " +
                    Twine(size) + " values");
      return tuple->elements[*at < 0 ? *at + size : *at];
    }

  FailureOr<Operand> operand = toOperand(arrays, base);
  if (failed(operand))
    return {};
  if (operand->isSparse())
    return takeLines(arrays, *operand, *subscripts);
  FailureOr<Selection> selection = arrays.select(*operand, *subscripts);
  return failed(selection) ? Item() : arrays.view(*operand, *selection);
}

Item Translator::evaluate(const ast::List &node) {
  Tuple tuple;
  for (const ast::ExprPtr &element : node.elements)
    tuple.elements.push_back(evaluate(*element));
  return tuple;
}

Argument Translator::evaluateSide(const ast::Expr &side, const Item &condition,
                                  bool taken) {
  const auto *test = condition.getIf<Operand>();
  if (!test || !test->shape.empty())
    return evaluateArgument(side);
  Val holds = array::convert(e(test->value), e.getI1Type());
  auto assumption =
      test->isScalar()
          ? arrays.assume(taken ? holds : !holds)
          : arrays.assumeOnDevice(
                taken ? holds : array::apply(array::Function::Invert, {holds}));
  return evaluateArgument(side);
}

Item Translator::choose(const Argument &condition, const Argument &then,
                        const Argument &otherwise) {
  const auto *first = then.item.getIf<Tuple>();
  const auto *second = otherwise.item.getIf<Tuple>();
  if (!first || !second || first->elements.size() != second->elements.size())
    return applyOperator("where", {condition, then, otherwise});
  // As an array, a tuple's elements would have to share a type.
  Tuple chosen;
  for (auto [a, b] : llvm::zip_equal(first->elements, second->elements))
    chosen.elements.push_back(
        choose(condition, {a, then.location}, {b, otherwise.location}));
  return chosen;
}

Item Translator::evaluate(const ast::Conditional &node) {
  Argument condition = evaluateArgument(*node.condition);
  const auto *test = condition.item.getIf<Operand>();
  if (test && test->getCategory() == Category::Boolean)
    if (std::optional<double> known = array::getConstant(test->value))
      return evaluate(*known != 0 ? *node.then : *node.otherwise);

  // Both sides are computed, so neither may assign.
  llvm::SaveAndRestore frozen(
      frozenPlace, StringRef("under a condition that is not constant"));
  Argument branches[] = {evaluateSide(*node.then, condition.item, true),
                         evaluateSide(*node.otherwise, condition.item, false)};
  if (!test || test->getCategory() != Category::Boolean || !test->shape.empty())
    return FailureOr<Operand>(failExpecting(
        condition,
        "one bool for the condition (where() chooses at each position)"));
  for (const Argument &side : branches)
    if (!side.item.is<Operand>() && !side.item.is<Tuple>())
      return FailureOr<Operand>(failExpecting(
          side, "a number or an array, as the condition is not a constant"));
  return choose(condition, branches[0], branches[1]);
}
