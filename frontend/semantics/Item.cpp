//===- Item.cpp - Taking an item as the kind of thing that is needed ------===//

#include "frontend/semantics/Item.h"
#include "dialects/array/Elements.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace ingot::frontend {

/// An array literal is computed from its index, at a cost that grows with it.
constexpr size_t LargestLiteral = 4096;

void Record::add(StringRef name, Item field) {
  names.push_back(name.str());
  fields.push_back(std::move(field));
}

const Item *Record::find(StringRef name) const {
  auto found = llvm::find(names, name);
  return found == names.end() ? nullptr : &fields[found - names.begin()];
}

ArrayRef<Item> Item::asList() const {
  const auto *tuple = getIf<Tuple>();
  return tuple ? ArrayRef(tuple->elements) : ArrayRef(*this);
}

std::string Item::describe() const {
  if (const auto *operand = getIf<Operand>()) {
    std::string element = getName(operand->element.type).str();
    if (operand->isScalar())
      return "a scalar of " + element;
    return (operand->isSparse() ? "a sparse matrix of " : "an array of ") +
           element;
  }
  if (is<std::string>())
    return "a string";
  if (is<Type>())
    return "a type";
  if (is<Tuple>())
    return "a tuple";
  if (is<const ast::Function *>())
    return "a function";
  if (is<Record>())
    return "a solution, whose fields are read with '.'";
  return is<Problem>()
             ? "a model, which solve() takes"
             : "None, which is also what a 'fn' without 'return' gives";
}

LogicalResult failExpecting(const Argument &argument, const Twine &expected) {
  if (argument.item.is<Unknown>())
    return failure();
  return emitError(argument.location)
         << "expected " << expected << ", not " << argument.item.describe();
}

/// Appends the numbers of a nested tuple to `leaves`, in row-major order.
static LogicalResult flatten(const Item &item, Location location,
                             ArrayRef<int64_t> sizes,
                             SmallVectorImpl<Operand> &leaves) {
  const auto *tuple = item.getIf<Tuple>();
  const auto *operand = item.getIf<Operand>();
  if (!tuple && (!operand || !operand->shape.empty()))
    return failExpecting({item, location}, "a number in an array literal");
  if (tuple ? sizes.empty() || std::ssize(tuple->elements) != sizes.front()
            : !sizes.empty())
    return emitError(location,
                     "the rows of this array literal differ in length");
  if (!tuple) {
    leaves.push_back(*operand);
    return success();
  }
  return success(llvm::all_of(tuple->elements, [&](const Item &element) {
    return succeeded(flatten(element, location, sizes.drop_front(), leaves));
  }));
}

static FailureOr<Operand> toArray(ArrayBuilder &arrays,
                                  const Argument &literal) {
  SmallVector<int64_t> sizes;
  for (const Tuple *tuple = literal.item.getIf<Tuple>(); tuple;) {
    sizes.push_back(std::ssize(tuple->elements));
    tuple = tuple->elements.empty() ? nullptr
                                    : tuple->elements.front().getIf<Tuple>();
  }
  SmallVector<Operand> leaves;
  if (failed(flatten(literal.item, literal.location, sizes, leaves)))
    return failure();
  if (sizes.size() > array::MaxRank || leaves.size() > LargestLiteral)
    return emitError(literal.location)
           << "an array literal has at most " << array::MaxRank << " axes and "
           << LargestLiteral << " elements; pass a larger array as an argument";

  Emitter &e = arrays.getEmitter();
  if (leaves.empty())
    leaves.push_back(arrays.weakReal(0));
  ElementType element = leaves.front().element;
  for (const Operand &leaf : leaves)
    element = promote(element, leaf.element);
  Shape shape = llvm::map_to_vector<4>(
      sizes, [&](int64_t size) { return e.index(size).get(); });
  return arrays.generate(shape, element, [&](ArrayRef<Val> point) {
    Vals elements = llvm::map_to_vector(leaves, [&](const Operand &leaf) {
      return array::convert(arrays.readAt(leaf.value, point),
                            getComputeType(element.type));
    });
    return array::pick(elements, array::linearize(e, point, e.wrap(shape)));
  });
}

FailureOr<Operand> toOperand(ArrayBuilder &arrays, const Argument &argument) {
  if (const auto *operand = argument.item.getIf<Operand>())
    return *operand;
  if (argument.item.is<Tuple>())
    return toArray(arrays, argument);
  return failExpecting(argument, "a number or an array");
}

FailureOr<Val> toScalar(ArrayBuilder &arrays, const Argument &argument,
                        Category category, StringRef what) {
  const auto *operand = argument.item.getIf<Operand>();
  bool wantsFloat = category == Category::Float;
  if (!operand || !operand->shape.empty() ||
      operand->getCategory() > category ||
      operand->getCategory() == Category::Boolean)
    return failExpecting(argument,
                         Twine(wantsFloat ? "a scalar" : "an integer scalar") +
                             " for " + what);
  Emitter &e = arrays.getEmitter();
  // If it is on the device, the host waits for it.
  return array::convert(arrays.readAt(operand->value, {}),
                        wantsFloat ? Type(e.getF64Type()) : e.getI64Type());
}

Value toIndex(Val number) {
  if (auto extent = number.get().getDefiningOp<array::ExtentOp>())
    return extent.getSize();
  if (auto cast = number.get().getDefiningOp<arith::IndexCastOp>();
      cast && cast.getIn().getType().isIndex())
    return cast.getIn();
  return number.to(number.getEmitter().getIndexType());
}

FailureOr<size_t> toAxis(ArrayBuilder &arrays, const Argument &argument,
                         size_t rank) {
  FailureOr<Val> given =
      toScalar(arrays, argument, Category::Integer, "an axis");
  if (failed(given))
    return failure();
  std::optional<int64_t> axis = getConstantIntValue(given->get());
  auto count = static_cast<int64_t>(rank);
  if (!axis)
    return emitError(
        argument.location,
        "an axis selects the code to compile, so it must be a literal");
  if (*axis < -count || *axis >= count)
    return emitError(argument.location)
           << "an array of rank " << rank << " has no axis " << *axis;
  return static_cast<size_t>(*axis < 0 ? *axis + count : *axis);
}

FailureOr<SmallVector<int64_t>> toAxes(ArrayBuilder &arrays,
                                       const std::optional<Argument> &argument,
                                       size_t rank) {
  if (!isGiven(argument))
    return llvm::to_vector(llvm::seq(static_cast<int64_t>(rank)));
  SmallVector<int64_t> axes;
  for (const Item &item : argument->item.asList()) {
    FailureOr<size_t> axis = toAxis(arrays, {item, argument->location}, rank);
    if (failed(axis))
      return failure();
    if (llvm::is_contained(axes, static_cast<int64_t>(*axis)))
      return emitError(argument->location)
             << "axis " << *axis << " is given twice";
    axes.push_back(static_cast<int64_t>(*axis));
  }
  return axes;
}

FailureOr<Shape> toShape(ArrayBuilder &arrays, const Argument &argument) {
  ArrayRef<Item> sizes = argument.item.asList();
  if (sizes.size() > array::MaxRank)
    return emitError(argument.location)
           << "an array has at most " << array::MaxRank << " axes";
  Shape shape;
  for (const Item &item : sizes) {
    FailureOr<Val> size = toScalar(arrays, {item, argument.location},
                                   Category::Integer, "a size");
    if (failed(size) || failed(arrays.require(*size >= 0, "a size cannot be {}",
                                              {size->get()})))
      return failure();
    shape.push_back(toIndex(*size));
  }
  return shape;
}

FailureOr<bool> toFlag(const Argument &argument, StringRef what) {
  const auto *operand = argument.item.getIf<Operand>();
  if (!operand || operand->getCategory() != Category::Boolean)
    return failExpecting(argument, "true or false for '" + what + "'");
  std::optional<double> known = array::getConstant(operand->value);
  if (!known)
    return emitError(argument.location)
           << "'" << what
           << "' selects the code to compile, so it must be written as true or "
              "false";
  return *known != 0;
}

} // namespace ingot::frontend
