//===- Item.h - What an expression or a name stands for -------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_ITEM_H
#define INGOT_FRONTEND_SEMANTICS_ITEM_H

#include "frontend/semantics/ArrayBuilder.h"
#include "frontend/syntax/Ast.h"

#include <map>

namespace ingot::frontend {

struct Item;

/// The result of an error that has been reported, or an untyped parameter that
/// has no argument yet. Whatever uses it is unknown too, without complaint.
struct Unknown {};

struct NoneItem {};

/// Becomes an array when it is used as one.
struct Tuple {
  std::vector<Item> elements;
};

struct Record {
  void add(llvm::StringRef name, Item field);
  /// Null if there is no such field.
  const Item *find(llvm::StringRef name) const;
  Item *find(llvm::StringRef name) {
    return const_cast<Item *>(std::as_const(*this).find(name));
  }

  std::vector<std::string> names;
  std::vector<Item> fields;
  /// Why there is no field of some name that one might look for.
  std::map<std::string, std::string> missing;
};

/// A model that has been called.
struct Problem {
  const ast::Model *model;
  /// The inputs that were passed.
  Record inputs;
};

struct Item {
  Item() = default;
  template <typename T>
    requires(!std::is_same_v<T, Item>)
  Item(T value) : value(std::move(value)) {}
  Item(mlir::FailureOr<Operand> operand) {
    if (mlir::succeeded(operand))
      value = std::move(*operand);
  }

  template <typename T> const T *getIf() const {
    return std::get_if<T>(&value);
  }
  template <typename T> bool is() const { return getIf<T>() != nullptr; }

  /// A tuple's elements, or else this item alone.
  llvm::ArrayRef<Item> asList() const;
  /// "a string", and so on.
  std::string describe() const;

  std::variant<Unknown, NoneItem, Operand, std::string, mlir::Type, Tuple,
               Record, Problem, const ast::Function *>
      value;
};

/// An evaluated argument of a call.
struct Argument {
  Item item;
  mlir::Location location;
  const ast::Expr *expr = nullptr;
};

/// A call's arguments in the order of the callee's parameters, where those that
/// were left out are empty.
using Arguments = llvm::SmallVector<std::optional<Argument>>;

inline bool isGiven(const std::optional<Argument> &argument) {
  return argument && !argument->item.is<NoneItem>();
}

/// An `i64` as an `index`.
mlir::Value toIndex(Val number);

// Each of these reports why it fails, unless the item is unknown.

/// A number or an array. A tuple of numbers becomes an array.
mlir::FailureOr<Operand> toOperand(ArrayBuilder &arrays,
                                   const Argument &argument);
/// A scalar number: an integer as an `i64`, or for `Float` any as an `f64`.
mlir::FailureOr<Val> toScalar(ArrayBuilder &arrays, const Argument &argument,
                              Category category, llvm::StringRef what);
/// A size or a tuple of sizes.
mlir::FailureOr<Shape> toShape(ArrayBuilder &arrays, const Argument &argument);
/// An axis that is known now, counted from the front.
mlir::FailureOr<size_t> toAxis(ArrayBuilder &arrays, const Argument &argument,
                               size_t rank);
/// One or several of those, or all if none is given.
mlir::FailureOr<llvm::SmallVector<int64_t>>
toAxes(ArrayBuilder &arrays, const std::optional<Argument> &argument,
       size_t rank);
/// A `bool` that is known now.
mlir::FailureOr<bool> toFlag(const Argument &argument, llvm::StringRef what);
/// Reports that `argument` is not `expected`.
mlir::LogicalResult failExpecting(const Argument &argument,
                                  const llvm::Twine &expected);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_ITEM_H
