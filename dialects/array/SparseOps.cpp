//===- SparseOps.cpp - The ops that are for sparse matrices alone ---------===//

#include "dialects/array/ArrayOps.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

static SmallVector<Type> getPartTypes(Type matrix) {
  StoredAttr storage = getStorage(matrix);
  auto vectorOf = [](Type element) -> Type {
    return RankedTensorType::get({ShapedType::kDynamic}, element);
  };
  return {vectorOf(storage.getMajorType()), vectorOf(storage.getMinorType()),
          vectorOf(getElementTypeOrSelf(matrix))};
}

void UnpackOp::build(OpBuilder &builder, OperationState &state, Value source) {
  build(builder, state, getPartTypes(source.getType()), source);
}

LogicalResult UnpackOp::verify() {
  if (!getStorage(getSource().getType()))
    return emitOpError("expects an #array.stored operand");
  if (!llvm::equal(getResultTypes(), getPartTypes(getSource().getType())))
    return emitOpError("results do not match the operand's encoding");
  return success();
}

static LogicalResult verifySparseSource(Operation *op) {
  auto source = cast<RankedTensorType>(op->getOperand(0).getType());
  if (!isSparse(source) || source.getRank() != 2)
    return op->emitOpError("expects a sparse matrix");
  return success();
}

LogicalResult PatternOp::verify() {
  return success(succeeded(verifySparseSource(*this)) &&
                 succeeded(verifyEncoding(*this, true)));
}

LogicalResult KeepOp::verify() {
  for (Type type : getOperandTypes())
    if (isa<TensorType>(type) && failed(verifyCompatibleShape(type, getType())))
      return emitOpError("operand of type ")
             << type << " does not have the result's shape";
  return success(succeeded(verifySparseSource(*this)) &&
                 succeeded(verifyEncoding(*this, true)));
}

LogicalResult ReduceEntriesOp::verify() {
  if (failed(verifySparseSource(*this)) || failed(verifyEncoding(*this, false)))
    return failure();
  Type element = getType().getElementType();
  if (findsPosition(getKind()) || !canMerge(Merge::Add, element))
    return emitOpError("must find no position, in elements of 32 or 64 bits");

  int64_t rank = getType().getRank();
  SmallVector<int64_t> shape(
      getSource().getType().getShape().take_front(rank == 0 ? 0 : 1));
  if (getFactor()) {
    RankedTensorType factor = getFactor().getType();
    if (isSparse(factor) || factor.getElementType() != element ||
        factor.getRank() != rank || rank == 0)
      return emitOpError(
          "expects a dense factor of the result's rank and element type");
    llvm::append_range(shape, factor.getShape().drop_front());
  }
  if (failed(verifyCompatibleShape(shape, getType().getShape())))
    return emitOpError("must have a result for each row, or one in all");
  return success();
}

LogicalResult OverlayOp::verify() {
  if (getDests().empty() ||
      !llvm::equal(getDests().getTypes(), getResultTypes()))
    return emitOpError("needs destinations, and results of their types");
  for (auto [source, dest] : llvm::zip(getSources(), getDests()))
    if (getElementTypeOrSelf(source) != getElementTypeOrSelf(dest))
      return emitOpError("cannot change the element type");
  return success();
}

static LogicalResult verifyFormat(Operation *op, Format format) {
  if (getStorage(op->getResult(0).getType()).getFormat() != format)
    return op->emitOpError("must have a result in ") << stringifyFormat(format);
  return success();
}

LogicalResult CollectOp::verify() { return verifyFormat(*this, Format::Coo); }

LogicalResult TakeRowsOp::verify() { return verifyFormat(*this, Format::Csr); }

LogicalResult SampleOp::verify() {
  if (std::optional<StringRef> complaint = getComplaint();
      complaint && (complaint->count("{}") != 2 || complaint->contains('\0') ||
                    !isSparse(getSource().getType())))
    return emitOpError(
        "needs a sparse source, and a complaint with two {} and no NUL");
  return success();
}

LogicalResult ProductOp::verify() {
  if (getKind() == Reduction::Prod || findsPosition(getKind()) ||
      (getTimes() != Function::Multiply && getTimes() != Function::Add) ||
      !canMerge(Merge::Add, getType().getElementType()))
    return emitOpError(
        "must take sums or extremes of products or sums, of 32 or 64 bits");
  return verifyFormat(*this, Format::Csr);
}
