//===- SparseTensors.cpp - Importing ops on sparse_tensor matrices --------===//

#include "passes/import/SparseTensors.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Support.h"
#include "passes/import/Scalars.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::upstream;
using array::Function;

array::StoredAttr upstream::findStorage(Type type) {
  using namespace sparse_tensor;
  SparseTensorEncodingAttr encoding = getSparseTensorEncoding(type);
  if (!encoding || encoding.getLvlRank() != 2 || !encoding.isPermutation() ||
      encoding.isSlice() || !encoding.isAllOrdered() ||
      encoding.getExplicitVal() || encoding.getImplicitVal() ||
      !encoding.isUniqueLvl(1))
    return {};
  array::Format format = array::Format::Coo;
  if (encoding.isDenseLvl(0) && encoding.isCompressedLvl(1))
    format = encoding.isIdentity() ? array::Format::Csr : array::Format::Csc;
  else if (!encoding.isCompressedLvl(0) || !encoding.isSingletonLvl(1) ||
           !encoding.isIdentity())
    return {};
  // A width of 0 is that of `index`.
  auto getIndexType = [&](unsigned width) {
    return IntegerType::get(type.getContext(),
                            width == 0 || width == 64 ? 64 : 32);
  };
  IntegerType minor = getIndexType(encoding.getCrdWidth());
  return array::StoredAttr::get(type.getContext(), format,
                                format == array::Format::Coo
                                    ? minor
                                    : getIndexType(encoding.getPosWidth()),
                                minor);
}

bool upstream::hasSparseTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), findStorage) ||
         llvm::any_of(op->getResultTypes(), findStorage);
}

bool upstream::mayHaveSparseTensors(Operation *op) {
  return isArithmetic(op) ||
         isa<linalg::LinalgOp, sparse_tensor::ConvertOp,
             sparse_tensor::NumberOfEntriesOp, tensor::CastOp, tensor::DimOp,
             tensor::EmptyOp, func::CallOp, func::ReturnOp>(op);
}

/// The function that `op` is, among those that can leave an entry absent.
static std::optional<Function> findFunction(Operation *op) {
  using enum Function;
  auto is = [](Function function) {
    return [function](auto) { return function; };
  };
  return TypeSwitch<Operation *, std::optional<Function>>(op)
      .Case<arith::AddFOp, arith::AddIOp>(is(Add))
      .Case<arith::SubFOp, arith::SubIOp>(is(Subtract))
      .Case<arith::MulFOp, arith::MulIOp>(is(Multiply))
      .Case<arith::DivFOp>(is(Divide))
      .Case<arith::NegFOp>(is(Negative))
      .Case<arith::AndIOp>(is(BitwiseAnd))
      .Case<arith::OrIOp>(is(BitwiseOr))
      .Case<arith::XOrIOp>(is(BitwiseXor))
      .Case<arith::MaximumFOp, arith::MaxSIOp>(is(Maximum))
      .Case<arith::MinimumFOp, arith::MinSIOp>(is(Minimum))
      .Case<math::AbsFOp, math::AbsIOp>(is(Abs))
      .Case<math::CeilOp>(is(Ceil))
      .Case<math::FloorOp>(is(Floor))
      .Case<math::SqrtOp>(is(Sqrt))
      .Case<math::ExpM1Op>(is(Expm1))
      .Case<math::Log1pOp>(is(Log1p))
      .Case<math::SinOp>(is(Sin))
      .Case<math::TanhOp>(is(Tanh))
      .Default(std::nullopt);
}

Item upstream::toDense(Importer &importer, const Item &matrix) {
  if (!isSparse(matrix))
    return matrix;
  auto type = cast<RankedTensorType>(matrix.value.getType());
  return {importer.e.make<array::ConvertOp>(type.dropEncoding(), matrix.value),
          matrix.element, matrix.shape};
}

Item upstream::applyToMatrices(Importer &importer, Operation *op,
                               ArrayRef<Item> operands, ArrayRef<Val> shape) {
  Emitter &e = importer.e;
  Type element = getElementTypeOrSelf(op->getResult(0));
  // `array` ops read narrow integers as unsigned, and only store halves.
  auto isPlain = [](Type type) {
    return isa<FloatType>(type) || type.isInteger(32) || type.isInteger(64);
  };
  if (llvm::any_of(operands, isSparse) && isPlain(element) &&
      isPlain(operands[0].element)) {
    if (isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::TruncIOp,
            arith::SIToFPOp, arith::FPToSIOp>(op))
      return {array::convert(operands[0].value, element), element, Vals(shape)};
    if (std::optional<Function> function = findFunction(op)) {
      Vals wide = llvm::map_to_vector(operands, [&](const Item &operand) {
        Val value =
            operand.known.size() == 1 ? operand.known.front() : operand.value;
        return array::convert(value,
                              isHalf(element) ? e.getF32Type() : element);
      });
      return {array::convert(array::apply(*function, wide), element), element,
              Vals(shape)};
    }
  }
  Items dense = llvm::map_to_vector<1>(operands, [&](const Item &operand) {
    return toDense(importer, operand);
  });
  return importer.tensors.generateOne(shape, [&](ArrayRef<Val> point) {
    return emitArithmetic(e, op,
                          llvm::map_to_vector(dense, [&](const Item &operand) {
                            return importer.tensors.read(operand, point);
                          }))[0];
  });
}

void upstream::bindMatrix(Importer &importer, Value result, Item matrix) {
  array::StoredAttr storage = findStorage(result.getType());
  if (!storage)
    matrix = toDense(importer, matrix);
  else if (!isSparse(matrix))
    matrix = {
        importer.e(array::store(importer.e, matrix.value, storage.getFormat())),
        matrix.element, matrix.shape};
  importer.bind(result, matrix);
}

static Item countEntries(Importer &importer, const Item &matrix) {
  Emitter &e = importer.e;
  Type i64 = e.getI64Type();
  if (!isSparse(matrix))
    return toItem(e.index(0));
  auto type =
      RankedTensorType::get(cast<ShapedType>(matrix.value.getType()).getShape(),
                            i64, array::SparseAttr::get(e.getContext()));
  return {e.make<array::ReduceEntriesOp>(
              RankedTensorType::get({}, i64), array::Reduction::Sum,
              e.make<array::PatternOp>(type, matrix.value), Value()),
          e.getIndexType()};
}

void upstream::importSparseOp(Importer &importer, Operation *op) {
  if (isa<tensor::CastOp, tensor::DimOp, tensor::EmptyOp>(op))
    return importTensorOp(importer, op);
  if (isa<linalg::LinalgOp>(op))
    return importSparseLoops(importer, op);
  Items operands = importer.get(op->getOperands());
  if (isa<sparse_tensor::NumberOfEntriesOp>(op))
    return importer.bind(op->getResult(0), countEntries(importer, operands[0]));
  if (isa<sparse_tensor::ConvertOp>(op)) {
    Type element = getElementTypeOrSelf(op->getResult(0));
    operands[0] = {array::convert(operands[0].value, getStoredType(element)),
                   element, operands[0].shape};
    return bindMatrix(importer, op->getResult(0), operands[0]);
  }
  bindMatrix(importer, op->getResult(0),
             applyToMatrices(importer, op, operands,
                             importer.requireSameShape(op, operands)));
}
