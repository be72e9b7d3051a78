//===- ArrayOps.cpp - Whole-array operations, dense and sparse ------------===//

#include "dialects/array/ArrayOps.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Sparsity.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

#include "dialects/array/ArrayEnums.cpp.inc"
#include "dialects/array/ArrayOpsDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/array/ArrayOpsAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/array/ArrayOps.cpp.inc"

void ArrayDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/array/ArrayOpsAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/array/ArrayOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

LogicalResult
StoredAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (shape.size() != 2)
    return emitError() << "a sparse tensor must have rank 2";
  for (IntegerType type : {getMajorType(), getMinorType()})
    if (!type.isSignlessInteger(32) && !type.isSignlessInteger(64))
      return emitError() << "sparse indices must be i32 or i64";
  return success();
}

RankedTensorType array::getTensorType(ArrayRef<OpFoldResult> sizes,
                                      Type element, Attribute encoding) {
  auto shape = llvm::map_to_vector(sizes, [](OpFoldResult size) {
    // A negative size is left for the run-time check that precedes its use.
    int64_t known = getConstantIntValue(size).value_or(-1);
    return known < 0 ? ShapedType::kDynamic : known;
  });
  return RankedTensorType::get(shape, element, encoding);
}

static Attribute getEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getEncoding() : Attribute();
}

bool array::isSparse(Type type) {
  return isa_and_present<StoredAttr, SparseAttr>(getEncoding(type));
}

StoredAttr array::getStorage(Type type) {
  return dyn_cast_if_present<StoredAttr>(getEncoding(type));
}

bool array::differOnlyInElements(Type a, Type b) {
  return cast<ShapedType>(a).clone(getElementTypeOrSelf(b)) == b;
}

LogicalResult array::verifyEncoding(Operation *op, bool sparse) {
  Attribute expected = sparse ? SparseAttr::get(op->getContext()) : Attribute();
  for (Type type : op->getResultTypes())
    if (getEncoding(type) != expected)
      return op->emitOpError("must have a ")
             << (sparse ? "#array.sparse" : "dense") << " result";
  return success();
}

//===----------------------------------------------------------------------===//
// Elementwise operations
//===----------------------------------------------------------------------===//

LogicalResult ApplyOp::verify() {
  Function function = getFunction();
  if (getInputs().size() != getArity(function))
    return emitOpError("expects ") << getArity(function) << " operands for '"
                                   << stringifyFunction(function) << "'";

  auto isTensor = [](Type type) { return isa<TensorType>(type); };
  if (llvm::none_of(getInputs().getTypes(), isTensor))
    return emitOpError("needs a tensor operand");
  for (Type type : llvm::make_filter_range(getInputs().getTypes(), isTensor))
    if (failed(verifyCompatibleShape(type, getType())))
      return emitOpError("operand of type ")
             << type << " does not have the result's shape";

  ValueRange values = getInputs();
  if (function == Function::Where) {
    if (!getElementTypeOrSelf(values.front()).isInteger(1))
      return emitOpError("expects a condition of i1");
    values = values.drop_front();
  }
  Type element = getElementTypeOrSelf(values.front());
  if (element != getElementTypeOrSelf(values.back()))
    return emitOpError("operands have different element types");
  if (!isDefinedOn(function, element))
    return emitOpError("cannot apply '")
           << stringifyFunction(function) << "' to " << element;
  if (Type expected = getResultType(function, element);
      getType().getElementType() != expected)
    return emitOpError("result must have elements of ") << expected;
  ValueRange patterns = getInputs();
  if (getAbsence(*this) == Absence::InFirst)
    patterns = patterns.take_front(1);
  return verifyEncoding(*this, isSparse(getType()) &&
                                   llvm::any_of(patterns.getTypes(), isSparse));
}

LogicalResult SizedOp::verify() {
  if (getSizes().size() != getType().getShape().size() || isSparse(getType()))
    return emitOpError("needs a dense operand, and one size for each axis");
  return success();
}

LogicalResult ConvertOp::verify() {
  return verifyEncoding(*this,
                        isSparse(getSource().getType()) && isSparse(getType()));
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

Vals array::mapIndex(Emitter &e, const Window &window, ArrayRef<Val> index) {
  return llvm::map_to_vector(window, [&](const WindowAxis &entry) {
    Val offset = e.index(entry.offset);
    if (entry.axis == WindowAxis::Fixed)
      return offset;
    return index[entry.axis] * e.index(entry.step) + offset;
  });
}

namespace {
/// A list of indices as an op stores it.
struct MixedList {
  void append(OpFoldResult value) {
    std::optional<int64_t> known = getConstantIntValue(value);
    // The marker for a dynamic entry is itself a possible index.
    if (ShapedType::isDynamic(known.value_or(ShapedType::kDynamic)))
      values.push_back(cast<Value>(value));
    constants.push_back(known.value_or(ShapedType::kDynamic));
  }

  SmallVector<Value> values;
  SmallVector<int64_t> constants;
};

struct WindowLists {
  explicit WindowLists(const Window &window) {
    for (const WindowAxis &entry : window) {
      axes.push_back(entry.axis);
      offsets.append(entry.offset);
      steps.append(entry.step);
    }
  }

  SmallVector<int64_t> axes;
  MixedList offsets, steps;
};
} // namespace

template <typename Op> static Window readWindow(Op op) {
  MLIRContext *context = op.getContext();
  Window window;
  for (auto [axis, offset, step] : llvm::zip_equal(
           op.getAxes(),
           getMixedValues(op.getStaticOffsets(), op.getOffsets(), context),
           getMixedValues(op.getStaticSteps(), op.getSteps(), context)))
    window.push_back({axis, offset, step});
  return window;
}

template <typename Op>
static LogicalResult verifyWindow(Op op, RankedTensorType whole,
                                  RankedTensorType part) {
  if (whole.getElementType() != part.getElementType())
    return op.emitOpError("cannot change the element type");
  auto rank = static_cast<unsigned>(whole.getRank());
  if (op.getAxes().size() != rank)
    return op.emitOpError("expects ") << rank << " axes";
  for (int64_t axis : op.getAxes())
    if (axis < WindowAxis::Fixed || axis >= part.getRank())
      return op.emitOpError("axis ") << axis << " is out of range";
  if (failed(verifyListOfOperandsOrIntegers(
          op, "offset", rank, op.getStaticOffsets(), op.getOffsets())))
    return failure();
  return verifyListOfOperandsOrIntegers(op, "step", rank, op.getStaticSteps(),
                                        op.getSteps());
}

void ViewOp::build(OpBuilder &builder, OperationState &state, Value source,
                   const Window &window, ArrayRef<OpFoldResult> sizes) {
  WindowLists lists(window);
  MixedList sizeList;
  for (OpFoldResult size : sizes)
    sizeList.append(size);
  Attribute encoding = isSparse(source.getType())
                           ? SparseAttr::get(builder.getContext())
                           : Attribute();
  build(builder, state,
        getTensorType(sizes, getElementTypeOrSelf(source), encoding), source,
        lists.axes, lists.offsets.values, lists.offsets.constants,
        lists.steps.values, lists.steps.constants, sizeList.values,
        sizeList.constants);
}

Window ViewOp::getWindow() { return readWindow(*this); }

LogicalResult ViewOp::verify() {
  if (failed(verifyWindow(*this, getSource().getType(), getType())) ||
      failed(verifyListOfOperandsOrIntegers(*this, "size", getType().getRank(),
                                            getStaticSizes(), getSizes())))
    return failure();
  bool sparse = isSparse(getSource().getType());
  auto is = [](ArrayRef<int64_t> list, int64_t first, int64_t second) {
    return list == ArrayRef<int64_t>({first, second});
  };
  if (sparse && !(getType().getRank() == 2 && is(getAxes(), 1, 0) &&
                  is(getStaticOffsets(), 0, 0) && is(getStaticSteps(), 1, 1)))
    return emitOpError("of a sparse tensor must be a transpose");
  return verifyEncoding(*this, sparse);
}

void UpdateOp::build(OpBuilder &builder, OperationState &state, Value dest,
                     const Window &window, Value source) {
  WindowLists lists(window);
  build(builder, state, dest.getType(), dest, lists.axes, lists.offsets.values,
        lists.offsets.constants, lists.steps.values, lists.steps.constants,
        source);
}

Window UpdateOp::getWindow() { return readWindow(*this); }

LogicalResult UpdateOp::verify() {
  if (isSparse(getSource().getType()) || isSparse(getType()))
    return emitOpError("expects dense operands");
  return verifyWindow(*this, getType(), getSource().getType());
}

//===----------------------------------------------------------------------===//
// ReduceOp
//===----------------------------------------------------------------------===//

static Type getReducedType(Reduction kind, Type source,
                           ArrayRef<int64_t> axes) {
  auto type = cast<RankedTensorType>(source);
  SmallVector<int64_t> shape;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (!llvm::is_contained(axes, axis))
      shape.push_back(type.getDimSize(axis));
  return RankedTensorType::get(
      shape, findsPosition(kind) ? IntegerType::get(type.getContext(), 64)
                                 : type.getElementType());
}

void ReduceOp::build(OpBuilder &builder, OperationState &state, Reduction kind,
                     Value source, ArrayRef<int64_t> axes) {
  build(builder, state, getReducedType(kind, source.getType(), axes), kind,
        source, axes);
}

LogicalResult ReduceOp::verify() {
  RankedTensorType source = getSource().getType();
  if (isSparse(source) || !isDefinedOn(Function::Add, source.getElementType()))
    return emitOpError("cannot reduce ") << source;
  int64_t previous = -1;
  for (int64_t axis : getAxes())
    if (axis <= std::exchange(previous, axis) || axis >= source.getRank())
      return emitOpError("expects axes that are in range and ascend");
  if (Type expected = getReducedType(getKind(), source, getAxes());
      getType() != expected)
    return emitOpError("must have a result of ") << expected;
  return success();
}

LogicalResult ArgsortOp::verify() {
  if (isSparse(getSource().getType()) || isSparse(getType()) ||
      getType().getRank() == 0)
    return emitOpError("expects dense tensors that have an axis");
  return success();
}

LogicalResult ScanOp::verify() {
  if (getKind() != Reduction::Sum && getKind() != Reduction::Prod)
    return emitOpError("must be a sum or a product");
  if (isSparse(getType()) ||
      !isDefinedOn(Function::Subtract, getType().getElementType()))
    return emitOpError("cannot scan ") << getType();
  if (getAxis() >= getType().getShape().size())
    return emitOpError("expects an axis that is in range");
  return success();
}

//===----------------------------------------------------------------------===//
// Indices from data
//===----------------------------------------------------------------------===//

static LogicalResult verifyDenseAlike(Operation *op, Value model,
                                      ValueRange others) {
  if (llvm::any_of(op->getOperandTypes(), isSparse))
    return op->emitOpError("expects dense operands");
  for (Type type : others.getTypes())
    if (failed(verifyCompatibleShape(type, model.getType())))
      return op->emitOpError("operand of type ")
             << type << " must have the shape of " << model.getType();
  return success();
}

bool array::canMerge(Merge merge, Type element) {
  return merge == Merge::Replace ||
         (element.getIntOrFloatBitWidth() >= 32 &&
          (merge == Merge::Add || element.isInteger()));
}

LogicalResult ScatterOp::verify() {
  Type element = getType().getElementType();
  if (getIndices().empty() ||
      getIndices().size() != getType().getShape().size())
    return emitOpError("needs indices for each axis");
  if (getValues().getType().getElementType() != element ||
      !canMerge(getMerge(), element))
    return emitOpError("cannot merge ")
           << getValues().getType() << " into " << getType();
  return verifyDenseAlike(*this, getValues(), getIndices());
}

LogicalResult CheckOp::verify() {
  if (getMessage().count("{}") != 2 || getMessage().contains('\0'))
    return emitOpError("needs a message with two {} and no NUL");
  return verifyDenseAlike(*this, getSource(), getFaults());
}

//===----------------------------------------------------------------------===//
// GenerateOp
//===----------------------------------------------------------------------===//

Vals array::generate(Emitter &e, ValueRange sizes,
                     function_ref<Vals(ArrayRef<Val>)> body) {
  OperationState state(e.getLoc(), GenerateOp::getOperationName());
  state.addOperands(sizes);
  {
    OpBuilder::InsertionGuard guard(e);
    Block *block = e.createBlock(state.addRegion(), {}, sizes.getTypes(),
                                 SmallVector(sizes.size(), e.getLoc()));
    Vals elements = body(e.wrap(block->getArguments()));
    YieldOp::create(e, toValues(elements));
    for (Val element : elements)
      state.addTypes(
          getTensorType(getAsOpFoldResult(sizes), element.getType()));
  }
  return e.wrap(e.OpBuilder::create(state)->getResults());
}

LogicalResult GenerateOp::verifyRegions() {
  Block &block = getBody().front();
  if (!llvm::equal(block.getArgumentTypes(), getSizes().getTypes()))
    return emitOpError("body must take one index for each size");
  auto yield = dyn_cast<YieldOp>(block.back());
  if (!yield || yield.getValues().size() != getNumResults())
    return emitOpError("body must yield one element for each result");
  for (auto [element, type] :
       llvm::zip_equal(yield.getValues(), getResultTypes())) {
    auto tensor = cast<RankedTensorType>(type);
    if (tensor.getShape().size() != getSizes().size() ||
        tensor.getElementType() != element.getType())
      return emitOpError("result of type ")
             << type << " does not match the sizes and the yielded element";
  }
  return verifyEncoding(*this, /*sparse=*/false);
}
