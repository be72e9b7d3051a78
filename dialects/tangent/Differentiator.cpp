//===- Differentiator.cpp - Forward-mode differentiation ------------------===//

#include "dialects/tangent/Differentiator.h"

#include "dialects/array/Sizes.h"
#include "dialects/tangent/Rules.h"
#include "dialects/tangent/Sensitivity.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using ingot::array::Function;

namespace ingot::tangent {

constexpr StringLiteral SparseMessage =
    "a derivative passes through a sparse matrix only in sums and products; "
    "use dense() here";

static bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

Val Dual::getOrZeros(size_t direction) const {
  return tangents[direction].isNull() ? array::zerosLike(value)
                                      : tangents[direction];
}

Differentiator Differentiator::fork(size_t count) const {
  Differentiator other(e, count);
  other.copies = copies;
  other.isBroken = isBroken;
  return other;
}

void Differentiator::follow(array::VariableOp variable, const Vals &rates) {
  followed = variable;
  followedRates = rates;
}

bool Differentiator::isFollowed(Operation *op) const {
  return followed && isSameVariable(followed, op);
}

void Differentiator::fail(Location location, const Twine &message) {
  if (!std::exchange(*isBroken, true))
    emitError(location, message);
}

Dual Differentiator::get(Value old) const {
  Dual dual{e(copies.lookupOrDefault(old)), tangents.lookup(old)};
  dual.tangents.resize(directions);
  return dual;
}

void Differentiator::set(Value old, const Dual &dual) {
  copies.map(old, dual.value.get());
  Type type = dual.value.getType();
  Vals own = dual.tangents;
  for (Val &tangent : own) {
    if (tangent.isNull() || tangent.getType() == type)
      continue;
    if (array::isSparse(type)) {
      if (!array::isSparse(tangent.getType())) {
        fail(old.getLoc(), SparseMessage);
        tangent = {};
      }
    } else if (array::isSparse(tangent.getType())) {
      tangent = e.make<array::ConvertOp>(type, tangent);
    } else {
      tangent = isa<TensorType>(tangent.getType())
                    ? array::castTo(tangent, type)
                    : array::fillLike(dual.value, tangent);
    }
  }
  tangents[old] = std::move(own);
}

bool Differentiator::isAffected(Operation &op) const {
  return op
      .walk([&](Operation *inner) {
        bool isHit = isFollowed(inner) ||
                     llvm::any_of(inner->getOperands(), [&](Value operand) {
                       return copies.contains(operand);
                     });
        return isHit ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

Duals Differentiator::call(Block &block, ArrayRef<Dual> arguments) {
  for (auto [argument, dual] : llvm::zip_equal(block.getArguments(), arguments))
    set(argument, dual);
  for (Operation &op : block.without_terminator())
    emit(op);
  Duals results;
  for (Value result : block.back().getOperands())
    results.push_back(get(result));
  return results;
}

void Differentiator::emit(Operation &op) {
  Location outer = e.getLoc();
  e.setLoc(op.getLoc());
  if (auto solve = dyn_cast<ode::SolveOp>(op))
    emitSensitivities(*this, solve);
  else if (op.getNumRegions() != 0)
    emitWithRegions(op);
  else
    emitSimple(op);
  e.setLoc(outer);
}

void Differentiator::emitSimple(Operation &op) {
  Duals operands;
  for (Value operand : op.getOperands())
    operands.push_back(get(operand));
  Operation *copy = e.clone(op, copies);
  bool moves = llvm::any_of(operands, std::mem_fn(&Dual::moves));
  bool takesBits = llvm::any_of(op.getOperands(), [&](Value operand) {
    return movingBits.contains(operand);
  });

  for (auto [old, result] :
       llvm::zip_equal(op.getResults(), copy->getResults())) {
    Dual dual = holdStill(e(result));
    if (!holdsFloats(old)) {
      if (!old.getType().isInteger(1) &&
          (takesBits || (moves && isa<arith::BitcastOp>(op))))
        movingBits.insert(old);
    } else if (takesBits) {
      fail(op.getLoc(),
           "this works on the bits of a number, so it has no derivative");
    } else if (isFollowed(&op)) {
      dual.tangents = followedRates;
    } else {
      for (auto [direction, tangent] : llvm::enumerate(dual.tangents))
        if (llvm::any_of(operands,
                         [direction = direction](const Dual &operand) {
                           return !operand.tangents[direction].isNull();
                         }))
          tangent = emitTangent(op, operands, dual.value, direction);
    }
    set(old, dual);
  }
}

Val Differentiator::emitLinear(Operation &op, ArrayRef<Dual> operands,
                               size_t direction) {
  auto inputs =
      llvm::map_to_vector(operands, [&](const Dual &operand) -> Value {
        return holdsFloats(operand.value) ? operand.getOrZeros(direction)
                                          : operand.value;
      });
  Operation *copy = e.clone(op);
  copy->setOperands(inputs);
  return e(copy->getResult(0));
}

/// Whether `op` sums sparse entries or their products, and so is linear in each
/// operand.
static bool isSparseSum(Operation &op) {
  if (auto product = dyn_cast<array::ProductOp>(op))
    return product.getKind() == array::Reduction::Sum &&
           product.getTimes() == Function::Multiply;
  auto reduce = dyn_cast<array::ReduceEntriesOp>(op);
  return reduce && reduce.getKind() == array::Reduction::Sum;
}

Val Differentiator::emitTangent(Operation &op, ArrayRef<Dual> operands,
                                Val result, size_t direction) {
  Vals values, rates;
  for (const Dual &operand : operands) {
    values.push_back(operand.value);
    rates.push_back(operand.tangents[direction]);
  }
  auto reduce = dyn_cast<array::ReduceOp>(op);
  auto scan = dyn_cast<array::ScanOp>(op);
  if (isa<array::VariableOp>(op))
    return rates[0];
  if (isa<arith::ExtFOp, arith::TruncFOp, tensor::ExtractOp, tensor::CastOp,
          array::SizedOp, array::ConvertOp, array::ViewOp, array::UpdateOp,
          array::ScatterOp, array::CheckOp, array::StoreOp, array::TakeRowsOp>(
          op) ||
      (reduce && reduce.getKind() == array::Reduction::Sum) ||
      (scan && scan.getKind() == array::Reduction::Sum))
    return emitLinear(op, operands, direction);
  if (isSparseSum(op)) {
    Val sum;
    for (auto [place, rate] : llvm::enumerate(rates)) {
      if (rate.isNull())
        continue;
      Operation *term = e.clone(op);
      term->setOperands(toValues(values));
      term->setOperand(place, rate);
      sum = add(sum, e(term->getResult(0)));
    }
    return sum;
  }
  if (isa<math::FmaOp>(op))
    return add(
        add(multiply(rates[0], values[1]), multiply(values[0], rates[1])),
        rates[2]);

  auto applied = dyn_cast<array::ApplyOp>(op);
  std::optional<Function> function =
      applied ? applied.getFunction() : getFunction(&op);
  if (llvm::any_of(op.getOperandTypes(), array::isSparse) ||
      array::isSparse(result.getType()))
    if (!function || !llvm::is_contained({Function::Negative, Function::Add,
                                          Function::Subtract,
                                          Function::Multiply, Function::Divide},
                                         *function)) {
      fail(op.getLoc(), SparseMessage);
      return {};
    }
  if (function)
    return differentiate(*function, values, result, rates);
  if (reduce)
    return differentiate(reduce, values[0], result, rates[0]);
  if (scan)
    return differentiate(scan, values[0], rates[0]);
  fail(op.getLoc(), "'" + op.getName().getStringRef() + "' has no derivative");
  return {};
}

} // namespace ingot::tangent
