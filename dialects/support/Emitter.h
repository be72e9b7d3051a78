//===- Emitter.h - Writing IR as if it were C++ ---------------------------===//
//
// An algorithm that generates code should read like that algorithm:
//
//   Val middle = (low + high) >> 1;
//   Val isAbove = e.load(sorted, {middle}) > key;
//
// Operators choose between the float and the signed integer op by type, turn a
// C++ number into a constant of the other operand's type, splat a scalar that
// meets a vector, and fold constants.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_SUPPORT_EMITTER_H
#define INGOT_DIALECTS_SUPPORT_EMITTER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <type_traits>

namespace ingot {

class Emitter;

/// A value that knows where to emit the operations on it.
class Val {
public:
  Val() = default;
  Val(Emitter &emitter, mlir::Value value) : emitter(&emitter), value(value) {}

  operator mlir::Value() const { return value; }
  mlir::Value get() const { return value; }
  bool isNull() const { return !value; }
  Emitter &getEmitter() const { return *emitter; }
  mlir::Type getType() const { return value.getType(); }
  mlir::Type getElementType() const {
    return mlir::getElementTypeOrSelf(value);
  }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(getElementType()); }

  /// Converts the elements as a C++ cast between signed types would. `i1` and
  /// `i8` are unsigned.
  Val to(mlir::Type elementType) const;
  /// Reinterprets the bits of the elements.
  Val bitcast(mlir::Type elementType) const;

private:
  Emitter *emitter = nullptr;
  mlir::Value value;
};

using Vals = llvm::SmallVector<Val>;

llvm::SmallVector<mlir::Value> toValues(llvm::ArrayRef<Val> vals);

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Val operator()(mlir::Value value) { return {*this, value}; }
  Vals wrap(mlir::ValueRange values);

  /// Creates an op that has one result, or folds it.
  template <typename Op, typename... Args> Val make(Args &&...args) {
    return {*this, OpBuilder::createOrFold<Op>(
                       getLoc(), unwrap(std::forward<Args>(args))...)};
  }

  /// `type` may be any integer, index or float type, or a vector of one.
  Val integer(mlir::Type type, int64_t value);
  Val real(mlir::Type type, double value);
  Val index(int64_t value) { return integer(getIndexType(), value); }
  Val index(mlir::OpFoldResult value);
  Val boolean(bool value) { return integer(getI1Type(), value ? 1 : 0); }

  /// Reads a tensor or a memref.
  Val load(mlir::Value array, llvm::ArrayRef<Val> indices);

  void ifThen(Val condition, llvm::function_ref<void()> then);
  Vals ifElse(Val condition, llvm::function_ref<Vals()> then,
              llvm::function_ref<Vals()> otherwise);
  void forRange(Val begin, Val end, llvm::function_ref<void(Val)> body) {
    forRange(begin, end, 1, body);
  }
  void forRange(Val begin, Val end, int64_t step,
                llvm::function_ref<void(Val)> body);
  /// A loop from `begin` by `step` that carries `state`, and returns the last.
  Vals forRange(Val begin, Val end, Val step, llvm::ArrayRef<Val> state,
                llvm::function_ref<Vals(Val, llvm::ArrayRef<Val>)> body);
  /// `while (condition(state)) state = body(state);` Returns the last state.
  Vals whileLoop(llvm::ArrayRef<Val> state,
                 llvm::function_ref<Val(llvm::ArrayRef<Val>)> condition,
                 llvm::function_ref<Vals(llvm::ArrayRef<Val>)> body);

  /// A loop that is tested in the middle, as `scf.while` is. `head` turns the
  /// state into whether to go on, followed by the values that the loop returns
  /// if not; otherwise `tail` turns those into the next state.
  Vals loop(llvm::ArrayRef<Val> state,
            llvm::function_ref<Vals(llvm::ArrayRef<Val>)> head,
            llvm::function_ref<Vals(llvm::ArrayRef<Val>)> tail);

  /// The first index in [begin, end) at which `isPast` holds, or `end`. Once it
  /// holds, it must hold for all later indices.
  Val search(Val begin, Val end, llvm::function_ref<Val(Val)> isPast);

  /// Moves the arithmetic that computes `value` in `block` to here. Fails if it
  /// is more than arithmetic.
  bool hoist(mlir::Value value, mlir::Block &block);

  /// Clones the ops of `block` for `arguments`, and returns what it yields.
  Vals inlineBlock(mlir::Block &block, mlir::ValueRange arguments);

private:
  template <typename T> static decltype(auto) unwrap(T &&argument) {
    if constexpr (std::is_same_v<std::decay_t<T>, Val>)
      return argument.get();
    else
      return std::forward<T>(argument);
  }
};

/// An operand of the operators below: a value or a C++ number.
class Term {
public:
  Term(Val value) : value(value) {}
  Term(int number) : whole(number) {}
  Term(int64_t number) : whole(number) {}
  Term(double number) : fraction(number) {}

  /// Both terms as values of one type. At least one must be a value.
  static std::pair<Val, Val> unify(const Term &left, const Term &right);

private:
  Val like(Val other) const;

  Val value;
  std::optional<int64_t> whole;
  double fraction = 0;
};

/// Float multiplications and additions may contract to fused multiply-adds.
Val operator+(const Term &left, const Term &right);
Val operator-(const Term &left, const Term &right);
Val operator*(const Term &left, const Term &right);
Val operator/(const Term &left, const Term &right);
Val operator%(const Term &left, const Term &right);
Val operator&(const Term &left, const Term &right);
Val operator|(const Term &left, const Term &right);
Val operator^(const Term &left, const Term &right);
Val operator<<(const Term &left, const Term &right);
/// Shifts zeros in.
Val operator>>(const Term &left, const Term &right);
Val operator-(Val value);
Val operator!(Val value);

/// As in C++, only `notEqual` holds for a NaN.
Val operator<(const Term &left, const Term &right);
Val operator<=(const Term &left, const Term &right);
Val operator>(const Term &left, const Term &right);
Val operator>=(const Term &left, const Term &right);
Val equal(const Term &left, const Term &right);
Val notEqual(const Term &left, const Term &right);

/// These pass a NaN on.
Val minimum(const Term &left, const Term &right);
Val maximum(const Term &left, const Term &right);
Val abs(Val value);
Val select(Val condition, const Term &then, const Term &otherwise);
Vals selectEach(Val condition, llvm::ArrayRef<Val> then,
                llvm::ArrayRef<Val> otherwise);
/// For operands that are not negative.
Val ceilDiv(const Term &left, const Term &right);

/// The sum of at least one value.
Val addAll(llvm::ArrayRef<Val> terms);
/// The product of some indices, which is 1 for none.
Val multiplyAll(Emitter &e, llvm::ArrayRef<Val> factors);

// In these three, a scalar is a vector of one lane.
Vals splitLanes(Val vector);
Val joinLanes(llvm::ArrayRef<Val> lanes);
/// The indices from `first` on, `step` apart.
Val spreadLanes(Val first, int64_t lanes, int64_t step = 1);

inline bool isHalf(mlir::Type type) { return type.isF16() || type.isBF16(); }

/// What a scalar, or an element of a shaped type, takes in memory.
int64_t getElementBytes(mlir::Type type);

} // namespace ingot

#endif // INGOT_DIALECTS_SUPPORT_EMITTER_H
