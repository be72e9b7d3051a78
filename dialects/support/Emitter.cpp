//===- Emitter.cpp - Writing IR as if it were C++ -------------------------===//

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

#include "dialects/support/Loops.h"

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace ingot {

static Type withElements(Type type, Type element) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(element);
  return element;
}

static bool isUnsigned(Type element) {
  return element.isInteger(1) || element.isInteger(8);
}

/// Splats `value` if it is a scalar and `model` is a vector.
static Val splatLike(Val value, Val model) {
  if (isa<VectorType>(value.getType()) || !isa<VectorType>(model.getType()))
    return value;
  return value.getEmitter().make<vector::BroadcastOp>(
      withElements(model.getType(), value.getType()), value);
}

int64_t getElementBytes(Type type) {
  return llvm::divideCeilSigned(
      int64_t{getElementTypeOrSelf(type).getIntOrFloatBitWidth()}, 8);
}

Val Val::to(Type elementType) const {
  Type from = getElementType();
  if (from == elementType)
    return *this;
  Emitter &e = *emitter;
  Type type = withElements(getType(), elementType);
  bool toFloat = isa<FloatType>(elementType);
  if ((from.isIndex() && toFloat) || (isFloat() && elementType.isIndex()))
    return to(e.getI64Type()).to(elementType);
  if (isUnsigned(from) && elementType.isIndex())
    return e.make<arith::IndexCastUIOp>(type, value);
  if (from.isIndex() || elementType.isIndex())
    return e.make<arith::IndexCastOp>(type, value);
  if (isFloat() && !toFloat)
    return isUnsigned(elementType) ? e.make<arith::FPToUIOp>(type, value)
                                   : e.make<arith::FPToSIOp>(type, value);
  if (!isFloat() && toFloat)
    return isUnsigned(from) ? e.make<arith::UIToFPOp>(type, value)
                            : e.make<arith::SIToFPOp>(type, value);
  bool widens =
      from.getIntOrFloatBitWidth() < elementType.getIntOrFloatBitWidth();
  if (toFloat)
    return widens ? e.make<arith::ExtFOp>(type, value)
                  : e.make<arith::TruncFOp>(type, value);
  if (!widens)
    return e.make<arith::TruncIOp>(type, value);
  return isUnsigned(from) ? e.make<arith::ExtUIOp>(type, value)
                          : e.make<arith::ExtSIOp>(type, value);
}

Val Val::bitcast(Type elementType) const {
  return emitter->make<arith::BitcastOp>(withElements(getType(), elementType),
                                         value);
}

SmallVector<Value> toValues(ArrayRef<Val> vals) {
  return {vals.begin(), vals.end()};
}

Vals Emitter::wrap(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value v) { return Val(*this, v); });
}

static Val makeConstant(Emitter &e, Type type, TypedAttr element) {
  if (auto vector = dyn_cast<VectorType>(type))
    element = DenseElementsAttr::get(vector, element);
  return e(arith::ConstantOp::create(e, element));
}

Val Emitter::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return real(type, static_cast<double>(value));
  return makeConstant(*this, type, getIntegerAttr(element, value));
}

Val Emitter::real(Type type, double value) {
  return makeConstant(*this, type,
                      getFloatAttr(getElementTypeOrSelf(type), value));
}

Val Emitter::index(OpFoldResult value) {
  if (auto attribute = dyn_cast<Attribute>(value))
    return index(cast<IntegerAttr>(attribute).getInt());
  return {*this, cast<Value>(value)};
}

Val Emitter::load(Value array, ArrayRef<Val> indices) {
  if (isa<TensorType>(array.getType()))
    return {*this, tensor::ExtractOp::create(*this, array, toValues(indices))};
  return {*this, memref::LoadOp::create(*this, array, toValues(indices))};
}

void Emitter::ifThen(Val condition, function_ref<void()> then) {
  auto branch = scf::IfOp::create(*this, condition.get(),
                                  /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  then();
}

Vals Emitter::ifElse(Val condition, function_ref<Vals()> then,
                     function_ref<Vals()> otherwise) {
  auto fill = [&](function_ref<Vals()> body) {
    // The callback is handed this very builder.
    return [this, body](OpBuilder &, Location) {
      scf::YieldOp::create(*this, toValues(body()));
    };
  };
  return wrap(
      scf::IfOp::create(*this, condition.get(), fill(then), fill(otherwise))
          .getResults());
}

void Emitter::forRange(Val begin, Val end, int64_t step,
                       function_ref<void(Val)> body) {
  auto loop = scf::ForOp::create(*this, begin.get(), end.get(),
                                 integer(begin.getType(), step).get());
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body({*this, loop.getInductionVar()});
}

Vals Emitter::forRange(Val begin, Val end, Val step, ArrayRef<Val> state,
                       function_ref<Vals(Val, ArrayRef<Val>)> body) {
  // The callback is handed this very builder.
  auto fill = [&](OpBuilder &, Location, Value index, ValueRange now) {
    scf::YieldOp::create(*this, toValues(body({*this, index}, wrap(now))));
  };
  return wrap(scf::ForOp::create(*this, begin.get(), end.get(), step.get(),
                                 toValues(state), fill)
                  .getResults());
}

Vals Emitter::loop(ArrayRef<Val> state, function_ref<Vals(ArrayRef<Val>)> head,
                   function_ref<Vals(ArrayRef<Val>)> tail) {
  // The loop's result types are known only once its head has been emitted.
  OperationState op(getLoc(), scf::WhileOp::getOperationName());
  op.addOperands(toValues(state));
  auto enterRegion = [&](ValueRange model) {
    SmallVector<Location> locations(model.size(), getLoc());
    return wrap(createBlock(op.addRegion(), {}, model.getTypes(), locations)
                    ->getArguments());
  };
  {
    InsertionGuard guard(*this);
    SmallVector<Value> tested = toValues(head(enterRegion(op.operands)));
    ValueRange results = ValueRange(tested).drop_front();
    scf::ConditionOp::create(*this, tested.front(), results);
    llvm::append_range(op.types, results.getTypes());
    scf::YieldOp::create(*this, toValues(tail(enterRegion(results))));
  }
  return wrap(OpBuilder::create(op)->getResults());
}

Vals Emitter::whileLoop(ArrayRef<Val> state,
                        function_ref<Val(ArrayRef<Val>)> condition,
                        function_ref<Vals(ArrayRef<Val>)> body) {
  auto head = [&](ArrayRef<Val> current) {
    Vals tested{condition(current)};
    llvm::append_range(tested, current);
    return tested;
  };
  return loop(state, head, body);
}

Val Emitter::search(Val begin, Val end, function_ref<Val(Val)> isPast) {
  Val found = whileLoop(
      {begin, end}, [](ArrayRef<Val> range) { return range[0] < range[1]; },
      [&](ArrayRef<Val> range) -> Vals {
        Val middle = (range[0] + range[1]) >> 1;
        Val past = isPast(middle);
        return {select(past, range[0], middle + 1),
                select(past, middle, range[1])};
      })[0];
  markFinite(found.get().getDefiningOp());
  return found;
}

bool Emitter::hoist(Value value, Block &block) {
  if (value.getParentBlock() != &block)
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || !isPure(op) || op->getNumRegions() != 0 ||
      isa<tensor::ExtractOp>(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return hoist(operand, block); }))
    return false;
  op->moveBefore(getInsertionBlock(), getInsertionPoint());
  return true;
}

Vals Emitter::inlineBlock(Block &block, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    clone(op, mapping);
  return llvm::map_to_vector(
      block.getTerminator()->getOperands(),
      [&](Value v) { return Val(*this, mapping.lookupOrDefault(v)); });
}

Val Term::like(Val other) const {
  if (!value.isNull())
    return splatLike(value, other);
  Emitter &e = other.getEmitter();
  return whole ? e.integer(other.getType(), *whole)
               : e.real(other.getType(), fraction);
}

std::pair<Val, Val> Term::unify(const Term &left, const Term &right) {
  Val first = right.value.isNull() ? left.value : left.like(right.value);
  return {first, right.like(first)};
}

template <typename Op, typename... Flags>
static Val binary(const Term &left, const Term &right, Flags... flags) {
  auto [a, b] = Term::unify(left, right);
  return a.getEmitter().make<Op>(a, b, flags...);
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
static Val byType(const Term &left, const Term &right,
                  arith::FastMathFlags flags = arith::FastMathFlags::none) {
  auto [a, b] = Term::unify(left, right);
  if (a.isFloat())
    return binary<FloatOp>(a, b, flags);
  return isUnsigned(a.getElementType()) ? binary<UnsignedOp>(a, b)
                                        : binary<SignedOp>(a, b);
}

static Val compare(const Term &left, const Term &right, CmpFPredicate onFloats,
                   CmpIPredicate onSigned, CmpIPredicate onUnsigned) {
  auto [a, b] = Term::unify(left, right);
  Emitter &e = a.getEmitter();
  if (a.isFloat())
    return e.make<arith::CmpFOp>(onFloats, a, b);
  return e.make<arith::CmpIOp>(
      isUnsigned(a.getElementType()) ? onUnsigned : onSigned, a, b);
}

constexpr arith::FastMathFlags Contract = arith::FastMathFlags::contract;

Val operator+(const Term &left, const Term &right) {
  return byType<arith::AddFOp, arith::AddIOp>(left, right, Contract);
}
Val operator-(const Term &left, const Term &right) {
  return byType<arith::SubFOp, arith::SubIOp>(left, right, Contract);
}
Val operator*(const Term &left, const Term &right) {
  return byType<arith::MulFOp, arith::MulIOp>(left, right, Contract);
}
Val operator/(const Term &left, const Term &right) {
  return byType<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(left, right);
}
Val operator%(const Term &left, const Term &right) {
  return byType<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(left, right);
}
Val operator&(const Term &left, const Term &right) {
  return binary<arith::AndIOp>(left, right);
}
Val operator|(const Term &left, const Term &right) {
  return binary<arith::OrIOp>(left, right);
}
Val operator^(const Term &left, const Term &right) {
  return binary<arith::XOrIOp>(left, right);
}
Val operator<<(const Term &left, const Term &right) {
  return binary<arith::ShLIOp>(left, right);
}
Val operator>>(const Term &left, const Term &right) {
  return binary<arith::ShRUIOp>(left, right);
}
Val operator-(Val value) {
  return value.isFloat() ? value.getEmitter().make<arith::NegFOp>(value)
                         : 0 - value;
}
Val operator!(Val value) { return value ^ 1; }

Val operator<(const Term &left, const Term &right) {
  return compare(left, right, CmpFPredicate::OLT, CmpIPredicate::slt,
                 CmpIPredicate::ult);
}
Val operator<=(const Term &left, const Term &right) {
  return compare(left, right, CmpFPredicate::OLE, CmpIPredicate::sle,
                 CmpIPredicate::ule);
}
Val operator>(const Term &left, const Term &right) { return right < left; }
Val operator>=(const Term &left, const Term &right) { return right <= left; }
Val equal(const Term &left, const Term &right) {
  return compare(left, right, CmpFPredicate::OEQ, CmpIPredicate::eq,
                 CmpIPredicate::eq);
}
Val notEqual(const Term &left, const Term &right) {
  return compare(left, right, CmpFPredicate::UNE, CmpIPredicate::ne,
                 CmpIPredicate::ne);
}

Val minimum(const Term &left, const Term &right) {
  return byType<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(left, right);
}
Val maximum(const Term &left, const Term &right) {
  return byType<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(left, right);
}

Val abs(Val value) {
  if (value.isFloat())
    return value.getEmitter().make<math::AbsFOp>(value);
  return isUnsigned(value.getElementType()) ? value : maximum(value, -value);
}

Val select(Val condition, const Term &then, const Term &otherwise) {
  auto [a, b] = Term::unify(then, otherwise);
  return condition.getEmitter().make<arith::SelectOp>(
      condition, splatLike(a, condition), splatLike(b, condition));
}

Vals selectEach(Val condition, ArrayRef<Val> then, ArrayRef<Val> otherwise) {
  Vals chosen;
  for (auto [a, b] : llvm::zip_equal(then, otherwise))
    chosen.push_back(select(condition, a, b));
  return chosen;
}

Val ceilDiv(const Term &left, const Term &right) {
  auto [a, b] = Term::unify(left, right);
  return binary<arith::DivUIOp>(a + (b - 1), b);
}

Val addAll(ArrayRef<Val> terms) {
  Val sum = terms.front();
  for (Val term : terms.drop_front())
    sum = sum + term;
  return sum;
}

Val multiplyAll(Emitter &e, ArrayRef<Val> factors) {
  Val product = e.index(1);
  for (Val factor : factors)
    product = factor * product;
  return product;
}

Vals splitLanes(Val vector) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type)
    return {vector};
  return llvm::map_to_vector(
      llvm::seq(type.getNumElements()), [&](int64_t lane) {
        return vector.getEmitter().make<vector::ExtractOp>(vector, lane);
      });
}

Val joinLanes(ArrayRef<Val> lanes) {
  if (lanes.size() == 1)
    return lanes.front();
  return lanes.front().getEmitter().make<vector::FromElementsOp>(
      VectorType::get(std::ssize(lanes), lanes.front().getType()),
      toValues(lanes));
}

Val spreadLanes(Val first, int64_t lanes, int64_t step) {
  if (lanes == 1)
    return first;
  auto offsets = DenseIntElementsAttr::get(
      VectorType::get(lanes, first.getType()),
      llvm::map_to_vector(llvm::seq(lanes),
                          [&](int64_t lane) { return lane * step; }));
  return first.getEmitter().make<arith::ConstantOp>(offsets) + first;
}

} // namespace ingot
