//===- Derivatives.cpp - Code for each `array.derivative` -----------------===//

#include "dialects/tangent/Derivatives.h"

#include "dialects/array/Elements.h"
#include "dialects/array/Sizes.h"
#include "dialects/ode/OdeOps.h"
#include "dialects/tangent/Differentiator.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

#include "dialects/tangent/Mixing.h"

using namespace mlir;
using namespace ingot::array;

namespace ingot::tangent {

/// More directions than this would not fit a thread's registers together, and
/// are taken one after another.
constexpr int64_t MostDirections = 16;

namespace {
/// All that some values are computed from, back to a variable.
struct Slice {
  Slice(ValueRange roots, VariableOp variable);

  /// Each comes after those that it uses.
  SmallVector<Operation *> ops;
  SetVector<Value> values;
  bool hasVariable = false;
};
} // namespace

Slice::Slice(ValueRange roots, VariableOp variable) {
  DenseSet<Operation *> seen;
  // An op is listed when it comes to the top again, above none of its inputs.
  SmallVector<llvm::PointerUnion<Operation *, Value>> stack(roots.begin(),
                                                            roots.end());
  while (!stack.empty()) {
    auto top = stack.pop_back_val();
    if (auto *finished = dyn_cast<Operation *>(top)) {
      ops.push_back(finished);
      continue;
    }
    values.insert(cast<Value>(top));
    Operation *op = cast<Value>(top).getDefiningOp();
    if (!op || !seen.insert(op).second)
      continue;
    stack.push_back(op);
    op->walk([&](VariableOp other) {
      hasVariable |= isSameVariable(variable, other);
    });
    if (isSameVariable(variable, op))
      continue;
    llvm::append_range(stack, op->getOperands());
    visitUsedValuesDefinedAbove(
        op->getRegions(), [&](OpOperand *use) { stack.push_back(use->get()); });
  }
}

//===----------------------------------------------------------------------===//
// Derivatives that would not be what they seem
//===----------------------------------------------------------------------===//

/// Tangents are emitted where they are asked for, so a loop around that place
/// does not carry them.
static bool dependsThroughEarlierPass(Slice slice, VariableOp variable) {
  for (size_t next = 0; next < slice.values.size(); ++next) {
    auto carried = dyn_cast<BlockArgument>(slice.values[next]);
    Operation *loop = carried ? carried.getOwner()->getParentOp() : nullptr;
    if (!isa_and_present<scf::ForOp, scf::WhileOp>(loop) ||
        !isa<FloatType>(getElementTypeOrSelf(carried)) ||
        loop->isAncestor(variable.getSource().getParentBlock()->getParentOp()))
      continue;
    size_t place = carried.getArgNumber() - (isa<scf::ForOp>(loop) ? 1 : 0);
    Slice earlier({cast<LoopLikeOpInterface>(loop).getInits()[place],
                   loop->getRegions().back().front().back().getOperand(place)},
                  variable);
    if (earlier.hasVariable)
      return true;
    slice.values.insert_range(earlier.values);
  }
  return false;
}

/// The array that `value` is a slice or a reshaping of, or null.
static Value findWhole(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto generate = dyn_cast_if_present<GenerateOp>(op))
    op = generate.getBody()
             .front()
             .getTerminator()
             ->getOperand(0)
             .getDefiningOp();
  return isa_and_present<ViewOp, VariableOp, tensor::CastOp, tensor::ExtractOp>(
             op)
             ? op->getOperand(0)
             : Value();
}

/// Whether `slice` reads the elements of `x` through the array that `x` was
/// taken from. Other parts of that array do not count.
static bool readsWholeOf(const Slice &slice, Value x) {
  bool isReshaped = false;
  for (Value whole = findWhole(x); whole; whole = findWhole(x = whole)) {
    isReshaped |= isa<GenerateOp>(x.getDefiningOp());
    if (llvm::any_of(slice.ops, [&](Operation *op) {
          return llvm::is_contained(op->getOperands(), whole) &&
                 !isa<tensor::DimOp>(op) &&
                 (isReshaped || !findWhole(op->getResult(0)));
        }))
      return true;
  }
  return false;
}

static LogicalResult check(DerivativeOp op, const Slice &slice,
                           VariableOp variable) {
  if (dependsThroughEarlierPass(slice, variable))
    return emitError(op.getLoc(),
                     "this depends on the variable through an earlier pass of "
                     "the loop around it; take the derivative after the loop");
  if (!slice.hasVariable && slice.values.contains(variable.getSource()) &&
      !matchPattern(variable.getSource(), m_Constant()))
    return emitError(
        op.getLoc(),
        "this was computed from the variable's value under another name; "
        "compute it from the name that the derivative is taken by");
  if (!slice.hasVariable && readsWholeOf(slice, variable.getSource()))
    return emitError(
        op.getLoc(),
        "this was computed from the array that the variable was taken from; "
        "compute it from the name that the derivative is taken by");
  if (!slice.hasVariable && llvm::any_of(slice.ops, [&](Operation *step) {
        auto earlier = dyn_cast<VariableOp>(step);
        return earlier && earlier.getId() == variable.getId();
      }))
    return emitError(op.getLoc(),
                     "this was computed from an earlier value of the variable; "
                     "take the derivative before the variable changes");
  Operation *mixing = findMixing(slice.ops, variable, op.getJacobian());
  if (!mixing)
    return success();
  InFlightDiagnostic error =
      emitError(op.getLoc())
      << (op.getJacobian()
              ? "each element may depend on only one row of the "
                "variable; compute it from a variable that has one axis"
              : "each element may depend on only one element of "
                "the variable; use jacobian() for more");
  error.attachNote(mixing->getLoc()) << "this combines several";
  return error;
}

//===----------------------------------------------------------------------===//
// Expansion
//===----------------------------------------------------------------------===//

static LogicalResult expand(DerivativeOp op) {
  auto variable = op.getVariable().getDefiningOp<VariableOp>();
  Slice slice(op.getValue(), variable);
  if (failed(check(op, slice, variable)))
    return failure();

  Emitter e(op.getLoc(), op);
  Val x = e(variable.getSource());
  Val f = e(op.getValue());
  bool hasFailed = false;
  auto differentiate = [&](const Vals &rates) {
    Differentiator differentiator(e, rates.size());
    differentiator.follow(variable, rates);
    for (Operation *step : slice.ops)
      if (differentiator.isAffected(*step))
        differentiator.emit(*step);
    hasFailed |= differentiator.hasFailed();
    Dual result = differentiator.get(f);
    return llvm::map_to_vector(llvm::seq(rates.size()), [&](size_t direction) {
      return result.getOrZeros(direction);
    });
  };
  auto getUnit = [&](Val place) {
    return generate(e, getSizes(x), [&](ArrayRef<Val> index) {
      return Vals{equal(index.back(), place).to(x.getElementType())};
    })[0];
  };
  auto read = [&](Val column, ArrayRef<Val> index) {
    return isa<TensorType>(column.getType()) ? e.load(column, index) : column;
  };

  Val result;
  if (!op.getJacobian()) {
    result = differentiate({e.real(x.getElementType(), 1)})[0];
  } else {
    SmallVector<Value> sizes = getSizes(f);
    sizes.push_back(getSizes(x).back());
    int64_t count = getConstantIntValue(sizes.back()).value_or(0);
    if (count > 0 && count <= MostDirections) {
      Vals columns = differentiate(
          llvm::map_to_vector(llvm::seq(count), [&](int64_t place) {
            return getUnit(e.index(place));
          }));
      result = generate(e, sizes, [&](ArrayRef<Val> index) {
        return Vals{pick(llvm::map_to_vector(columns,
                                             [&](Val column) {
                                               return read(column,
                                                           index.drop_back());
                                             }),
                         index.back())};
      })[0];
    } else {
      Vals zeros = generate(e, sizes, [&](ArrayRef<Val>) {
        return Vals{e.real(f.getElementType(), 0)};
      });
      result =
          e.forRange(e.index(0), e(sizes.back()), e.index(1), zeros,
                     [&](Val place, ArrayRef<Val> sofar) {
                       Val column = differentiate({getUnit(place)})[0];
                       if (!isa<TensorType>(column.getType()))
                         column = generate(e, {}, [&](ArrayRef<Val>) {
                           return Vals{column};
                         })[0];
                       Window window = getWholeWindow(e, std::ssize(sizes) - 1);
                       window.push_back(
                           {WindowAxis::Fixed, place.get(), e.getIndexAttr(0)});
                       return Vals{e.make<UpdateOp>(sofar[0], window, column)};
                     })[0];
    }
  }
  op.replaceAllUsesWith(castTo(result, op.getType()).get());
  op.erase();
  return failure(hasFailed);
}

LogicalResult expandDerivatives(Operation *root) {
  SmallVector<DerivativeOp> derivatives;
  root->walk([&](DerivativeOp op) { derivatives.push_back(op); });
  for (DerivativeOp op : derivatives)
    if (failed(expand(op)))
      return failure();
  root->walk([](VariableOp op) {
    op.replaceAllUsesWith(op.getSource());
    op.erase();
  });
  return success();
}

} // namespace ingot::tangent
