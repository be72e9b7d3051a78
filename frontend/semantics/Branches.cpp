//===- Branches.cpp - Branches and assertions -----------------------------===//

#include "frontend/semantics/Carried.h"
#include "frontend/semantics/Translator.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

/// A branch takes as much stack as a call.
constexpr unsigned BranchDepthCost = 10;

struct Translator::Branch {
  Block *block;
  Bindings names;
  SmallVector<Value> yielded;
};

Val Translator::evaluateCondition(const ast::Expr &expr) {
  llvm::SaveAndRestore frozen(frozenPlace, StringRef("in a condition"));
  Argument condition = evaluateArgument(expr);
  const auto *test = condition.item.getIf<Operand>();
  if (test && test->getCategory() == Category::Boolean && test->shape.empty())
    return arrays.readAt(test->value, {});
  (void)failExpecting(condition, "one bool for the condition (where() chooses "
                                 "at each position; any() and all() give one)");
  return {};
}

FailureOr<Operand> Translator::joinBranches(Val condition,
                                            MutableArrayRef<Branch> branches,
                                            StringRef name) {
  SmallVector<Operand, 2> values;
  for (Branch &side : branches)
    if (const auto *value = side.names.find(name)->second.item.getIf<Operand>())
      values.push_back(*value);
  if (values.size() != branches.size() ||
      failed(checkPattern(arrays, values[0], values[1], name)))
    return failure();
  Operand model = values[values[0].isScalar() ? 1 : 0];
  model.element = promote(values);

  // Only the first assignment to an `out` parameter can give it another shape.
  if (!frame->names.find(name)->second.isAssigned) {
    if (values[0].shape.size() != values[1].shape.size())
      return arrays.fail("these branches give '" + name + "' different ranks");
    for (auto [size, then, otherwise] :
         llvm::zip_equal(model.shape, values[0].shape, values[1].shape)) {
      if (!e.hoist(then, *branches[0].block) ||
          !e.hoist(otherwise, *branches[1].block))
        return arrays.fail(
            "the size of '" + name +
            "' must be known before this 'if'; assign to it there first");
      size = isEqualConstantIntOrValue(then, otherwise)
                 ? then
                 : select(condition, e(then), e(otherwise));
    }
  }
  for (auto [side, value] : llvm::zip_equal(branches, values)) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToEnd(side.block);
    side.yielded.push_back(pack(arrays, value, model));
  }
  return model;
}

/// `condition` is null if it is unknown.
void Translator::branch(Val condition, function_ref<void()> then,
                        function_ref<void()> otherwise) {
  if (std::optional<double> known =
          condition.isNull() ? std::nullopt : array::getConstant(condition))
    return inScope(*known != 0 ? then : otherwise);

  llvm::SaveAndRestore deeper(depth, depth + BranchDepthCost);
  if (failed(countStep()))
    return;
  OperationState state(e.getLoc(), scf::IfOp::getOperationName());
  SmallVector<Branch, 2> branches;
  for (function_ref<void()> body : {then, otherwise}) {
    OpBuilder::InsertionGuard guard(e);
    ArrayBuilder::Scope scope(arrays, arrays.getContext());
    llvm::SaveAndRestore names(frame->names);
    llvm::SaveAndRestore sizes(frame->sizes);
    Block *block = e.createBlock(state.addRegion());
    inScope(body);
    branches.push_back({block, frame->names});
  }

  SmallVector<std::pair<Binding *, Operand>> changed;
  for (auto &[name, binding] : frame->names) {
    auto getOwn = [&](Branch &side) -> const Binding & {
      return side.names.find(name)->second;
    };
    auto getValue = [](const Binding &version) {
      const auto *operand = version.item.getIf<Operand>();
      return operand ? operand->value : Value();
    };
    if (llvm::all_of(branches, [&](Branch &side) {
          return getOwn(side).isAssigned == binding.isAssigned &&
                 getValue(getOwn(side)) == getValue(binding);
        }))
      continue;
    // An unknown condition may yet be a constant, which takes one branch.
    if (!condition.isNull() && !llvm::all_of(branches, [&](Branch &side) {
          return getOwn(side).isAssigned;
        }))
      fail("only one of these branches assigns to '" + name +
           "', which is 'out'; assign to it in both, or before them");
    FailureOr<Operand> model;
    if (!condition.isNull())
      model = joinBranches(condition, branches, name);
    binding.item = Item();
    binding.isAssigned = true;
    if (succeeded(model))
      changed.emplace_back(&binding, *model);
  }

  for (Branch &side : branches) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToEnd(side.block);
    scf::YieldOp::create(e, side.yielded);
  }
  state.addOperands((condition.isNull() ? e.boolean(true) : condition).get());
  llvm::append_range(state.types,
                     ValueRange(branches.front().yielded).getTypes());
  for (auto [variable, result] :
       llvm::zip_equal(changed, e.OpBuilder::create(state)->getResults()))
    variable.first->item =
        unpack(arrays,
               variable.second.isScalar() || variable.second.isSparse()
                   ? Value(result)
                   : e.make<array::SizedOp>(result.getType(), result,
                                            variable.second.shape)
                         .get(),
               variable.second);
}

void Translator::execute(const ast::If &node) {
  branch(
      evaluateCondition(*node.condition),
      [&] { execute(node.then.statements); },
      [&] { execute(node.otherwise.statements); });
}

void Translator::execute(const ast::Assertion &node) {
  Argument condition = evaluateArgument(*node.condition);
  const auto *test = condition.item.getIf<Operand>();
  if (!test || test->getCategory() != Category::Boolean)
    return (void)failExpecting(condition,
                               "a bool, or an array of them, to assert");
  // A library refuses in its own words what would not compile further on.
  if (getModule().isLibrary && test->isScalar() &&
      array::getConstant(test->value) == 0.0)
    return giveUp(node.message);
  // The text is the user's, in which `{}` stands for nothing.
  std::string message = llvm::join(llvm::split(node.message, "{}"), "{ }");
  Value holds = arrays.densify(*test).value;
  auto require = [&](ArrayRef<Val> point) {
    host::RequireOp::create(
        e, (arrays.readAt(holds, point) | !arrays.getChosen()).get(), message,
        ValueRange());
    return Vals();
  };
  if (test->isScalar())
    require({});
  else
    array::generate(e, test->shape, require);
}
