//===- ArrayBuilder.h - Typed, shaped values and operations on them -------===//
//
// NumPy's rules for types and shapes, apart from any syntax. Sizes are SSA
// values. A rule that constants break is an error now; any other becomes a
// `host.require`. Failures are reported at the emitter's location.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_ARRAYBUILDER_H
#define INGOT_FRONTEND_SEMANTICS_ARRAYBUILDER_H

#include "dialects/array/Functions.h"
#include "frontend/semantics/Types.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ingot::frontend {

using Shape = llvm::SmallVector<mlir::Value, 4>;

/// A number or an array.
struct Operand {
  /// Not a tensor, so at kernel level the host knows it. An array without axes
  /// is not a scalar in this sense.
  bool isScalar() const {
    return !llvm::isa<mlir::TensorType>(value.getType());
  }
  bool isSparse() const { return array::isSparse(value.getType()); }
  Category getCategory() const { return frontend::getCategory(element.type); }

  /// Its elements have the compute type of `element`.
  mlir::Value value;
  ElementType element;
  Shape shape;
};

/// The type of their sum. A weak integer array, whose range nothing can
/// check, does not give way to a narrower integer.
ElementType promote(llvm::ArrayRef<Operand> operands);

/// One entry between an index's brackets.
struct Subscript {
  enum Kind : uint8_t { Position, Slice, NewAxis, Gather };

  Kind kind;
  mlir::Location location;
  /// Of type `index`, and null if left out. A position is in `start`.
  mlir::Value start, stop, step;
  /// For `Gather`, a dense array of integers.
  Operand indices;
};

/// The elements of an array that some subscripts pick.
struct Selection {
  void assume(Val holds) {
    isInRange = isInRange.isNull() ? holds : isInRange & holds;
  }

  array::Window window;
  Shape shape;
  /// If set, whether the positions are in range, which no check has ensured.
  Val isInRange;
  /// Empty, or for each axis of the array a tensor or null. A tensor holds the
  /// positions along that axis, with -1 for one that is out of range, and its
  /// axes are those of `shape` from `firstGathered` on.
  llvm::SmallVector<mlir::Value> gathered;
  size_t firstGathered = 0;
};

inline constexpr llvm::StringLiteral OutOfRangeMessage =
    "index {} is out of range for an axis of size {}";

class ArrayBuilder {
public:
  explicit ArrayBuilder(Emitter &e) : e(e) {}

  Emitter &getEmitter() const { return e; }
  mlir::LogicalResult fail(const llvm::Twine &message) const;
  /// Each `{}` in `message` stands for one of `values`.
  mlir::LogicalResult require(Val condition, const llvm::Twine &message,
                              llvm::ArrayRef<mlir::Value> values = {});

  /// Like `require`, but only if the value being computed is chosen. It must be
  /// safe to go on either way.
  mlir::LogicalResult requireIfChosen(Val condition, const llvm::Twine &message,
                                      llvm::ArrayRef<mlir::Value> values);
  /// While the result lives, values are chosen only if `condition` holds.
  [[nodiscard]] llvm::SaveAndRestore<Val> assume(Val condition) {
    if (array::getConstant(condition).value_or(0) != 0)
      return {isChosen};
    return {isChosen, isChosen.isNull() ? condition : isChosen & condition};
  }

  /// Likewise for an array of rank 0, which the host would have to wait for. So
  /// only the device's checks heed it.
  [[nodiscard]] llvm::SaveAndRestore<Val> assumeOnDevice(Val condition);
  /// For the body of a `generate`: whether all of those conditions hold.
  Val readChosenOnDevice() const {
    return isChosenOnDevice.isNull() ? e.boolean(true)
                                     : e.load(isChosenOnDevice, {});
  }

  /// Whether the value being computed is chosen.
  Val getChosen() const {
    return isChosen.isNull() ? e.boolean(true) : isChosen;
  }

  /// Who runs the code that is being emitted.
  enum class Context : uint8_t {
    Host,
    /// One thread, for one element of a comprehension or one trajectory.
    Thread
  };
  Context getContext() const { return context; }

  /// While this lives, code goes into a region, whose values must not be used
  /// after it.
  class Scope {
  public:
    /// `isAlwaysChosen` if the region runs only where its values are chosen.
    Scope(ArrayBuilder &arrays, Context context, bool isAlwaysChosen = false)
        : context(arrays.context, context), trimmedSizes(arrays.trimmedSizes),
          limits(arrays.limits),
          isChosen(arrays.isChosen, isAlwaysChosen ? Val() : arrays.isChosen) {}

  private:
    llvm::SaveAndRestore<Context> context;
    llvm::SaveAndRestore<
        llvm::DenseMap<std::pair<mlir::Value, int64_t>, mlir::Value>>
        trimmedSizes;
    llvm::SaveAndRestore<llvm::DenseMap<mlir::Value, mlir::Value>> limits;
    llvm::SaveAndRestore<Val> isChosen;
  };
  /// Records that `0 <= index < limit`.
  void assumeBelow(mlir::Value index, mlir::Value limit) {
    limits[index] = limit;
  }

  // Scalars and element types (ArrayBuilder.cpp).
  Operand weak(Val scalar) { return {scalar, {scalar.getType(), true}}; }
  Operand weakInteger(int64_t value) {
    return weak(e.integer(e.getI64Type(), value));
  }
  Operand weakReal(double value) { return weak(e.real(e.getF64Type(), value)); }
  Operand fromSize(mlir::Value size) {
    return weak(e.make<array::ExtentOp>(e.getI64Type(), size));
  }
  /// An operand for a value whose elements are as memory holds them.
  Operand fromStorage(mlir::Value value, Shape shape);
  mlir::Value toStorage(const Operand &operand);
  /// Converts as `f32(x)` does, rounding to a half type.
  Operand convert(const Operand &operand, mlir::Type type);
  /// Converts as a store to `name` does, which never drops a fraction.
  mlir::FailureOr<Operand> convertForStore(const Operand &operand,
                                           mlir::Type type,
                                           llvm::StringRef name);
  /// Checks that a weak integer scalar is in the range of `type`.
  mlir::LogicalResult requireFits(const Operand &operand, mlir::Type type);
  Operand densify(const Operand &operand);

  // Shapes (ArrayBuilder.cpp).
  /// Records that an argument's size is not 1, so that it never stretches.
  void assumeNotOne(mlir::Value size) { neverOne.insert(size); }
  mlir::FailureOr<Shape> broadcast(llvm::ArrayRef<Operand> operands);
  /// Stretches `operand`, which is known to fit, to `shape`. A scalar stays
  /// one.
  mlir::Value stretch(const Operand &operand, const Shape &shape);
  /// A dense tensor of `shape` from `operand`, which is to be stored in `name`.
  mlir::FailureOr<mlir::Value> fill(const Operand &operand, const Shape &shape,
                                    llvm::StringRef name);
  /// Checks that `matrix`, which is to be stored in `name`, has exactly
  /// `shape`.
  mlir::LogicalResult requireShape(const Operand &matrix, const Shape &shape,
                                   llvm::StringRef name);
  /// The element of a scalar or of a tensor at a point of an `array.generate`.
  Val readAt(mlir::Value value, llvm::ArrayRef<Val> point);
  Operand generate(const Shape &shape, ElementType element,
                   llvm::function_ref<Val(llvm::ArrayRef<Val>)> body);

  // Elementwise functions (Elementwise.cpp).
  mlir::FailureOr<Operand> apply(array::Function function,
                                 llvm::ArrayRef<Operand> operands);

  /// Lets calls nest: fails, without a word, if an operand has.
  template <typename... Operands>
  mlir::FailureOr<Operand> call(array::Function function,
                                const Operands &...operands) {
    using Result = mlir::FailureOr<Operand>;
    if ((mlir::failed(Result(operands)) || ...))
      return mlir::failure();
    return apply(function, {*Result(operands)...});
  }

  // Views and updates (Indexing.cpp).
  Operand transpose(const Operand &operand);
  /// Axis `i` of the result is axis `order[i]` of `operand`.
  Operand permute(const Operand &operand, llvm::ArrayRef<int64_t> order);
  mlir::FailureOr<Selection> select(const Operand &operand,
                                    llvm::ArrayRef<Subscript> subscripts);
  /// Adds axes of size 1, which are `axes` of the result.
  mlir::FailureOr<Operand> addAxes(const Operand &operand,
                                   llvm::ArrayRef<int64_t> axes);
  Operand view(const Operand &operand, const Selection &selection);
  mlir::FailureOr<Operand> update(const Operand &dest,
                                  const Selection &selection,
                                  const Operand &value, llvm::StringRef name);

  // Indices from data (Gathers.cpp).
  /// Adds `value` into a selection that gathers, once for each time that an
  /// element is selected.
  mlir::FailureOr<Operand> accumulate(const Operand &dest,
                                      const Selection &selection,
                                      const Operand &value,
                                      llvm::StringRef name);

private:
  bool mayBeOne(mlir::Value size) const;
  /// Whether a sparse matrix can stretch from it, which makes a new matrix.
  bool isRepeatable(mlir::Value size) const;
  mlir::FailureOr<Shape> broadcast(const Operand &a, const Operand &b);
  mlir::FailureOr<ElementType> chooseType(array::Function function,
                                          llvm::ArrayRef<Operand> operands);
  mlir::FailureOr<ElementType>
  checkIntegerPower(llvm::ArrayRef<Operand> operands, ElementType type);
  mlir::LogicalResult addSlice(Selection &selection, const Subscript &slice,
                               Val size);

  mlir::LogicalResult addPosition(Selection &selection, Val given, Val size);
  mlir::FailureOr<mlir::Value> prepareUpdate(const Operand &dest,
                                             const Selection &selection,
                                             const Operand &value,
                                             llvm::StringRef name);
  /// The shape of the index arrays together, and the subscript in whose place
  /// it goes.
  mlir::FailureOr<std::pair<Shape, size_t>>
  placeGathered(llvm::ArrayRef<Subscript> subscripts);
  mlir::LogicalResult addGather(Selection &selection, const Operand &indices,
                                const Shape &shape, Val size);
  /// The array's index for a point of `selection`.
  Vals locate(const Selection &selection, llvm::ArrayRef<Val> point);
  mlir::Value scatter(array::Merge merge, mlir::Value dest,
                      const Selection &selection, mlir::Value values);

  Emitter &e;
  Val isChosen, isChosenOnDevice;
  llvm::DenseSet<mlir::Value> neverOne;
  Context context = Context::Host;
  llvm::DenseMap<mlir::Value, mlir::Value> limits;
  /// The size of an axis less some elements, so that `x[1:]` and `x[:-1]` are
  /// seen to agree.
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, mlir::Value> trimmedSizes;
};

/// "[{}, {}]", to be filled in by `require`.
std::string getShapeFormat(const Shape &shape);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_ARRAYBUILDER_H
