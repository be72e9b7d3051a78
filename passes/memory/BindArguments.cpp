//===- BindArguments.cpp - From a function of tensors to a call's memory --===//

#include "passes/Passes.h"

#include "dialects/array/Functions.h"
#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "passes/fusion/Destinations.h"

namespace ingot {
#define GEN_PASS_DEF_BINDARGUMENTS
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using host::Access;
using host::Part;

namespace {
class Binder {
public:
  explicit Binder(func::FuncOp kernel)
      : kernel(kernel), e(kernel.getLoc(), kernel.getContext()) {}

  LogicalResult bind();

private:
  void bindScalar(unsigned slot, Value argument);
  /// Reads an input's sizes, and checks those that its type states.
  SmallVector<Value> bindSizes(unsigned slot, StringRef name, Value argument);
  /// These return the caller's buffer, which for a matrix is that of its
  /// values.
  FailureOr<Value> bindSparse(unsigned slot, Value argument, ValueRange sizes,
                              bool isWritable);
  Value bindInput(unsigned slot, Part part, Value tensor, ValueRange sizes,
                  bool isWritable);
  /// `emitBuffer` takes the sizes. Null if no map writes `result`.
  Value bindOutput(Value result, function_ref<Value(ValueRange)> emitBuffer);
  /// `buffer` is null unless the parameter is `inout`.
  LogicalResult bindResult(unsigned slot, Value result, Value buffer);
  Value toTensor(Value buffer, Type type, bool isWritable);

  func::FuncOp kernel;
  Emitter e;
};
} // namespace

/// A caller's dense array can have any strides; a sparse one's parts have none.
static MemRefType getBufferType(Type tensor, bool isStrided) {
  auto type = cast<RankedTensorType>(tensor);
  MemRefLayoutAttrInterface layout;
  if (isStrided && type.getRank() != 0)
    layout = StridedLayoutAttr::get(
        type.getContext(), 0,
        SmallVector(type.getRank(), ShapedType::kDynamic));
  return MemRefType::get(type.getShape(), type.getElementType(), layout);
}

/// Replaces each `tensor.dim` of `tensor` whose axis is constant.
static void replaceDims(Value tensor, ValueRange sizes) {
  for (Operation *user : llvm::make_early_inc_range(tensor.getUsers()))
    if (auto dim = dyn_cast<tensor::DimOp>(user))
      if (std::optional<int64_t> axis = dim.getConstantIndex();
          axis && static_cast<size_t>(*axis) < sizes.size()) {
        dim.replaceAllUsesWith(sizes[*axis]);
        dim.erase();
      }
}

Value Binder::toTensor(Value buffer, Type type, bool isWritable) {
  return bufferization::ToTensorOp::create(e, type, buffer, /*restrict=*/true,
                                           isWritable);
}

void Binder::bindScalar(unsigned slot, Value argument) {
  Type type = argument.getType();
  Type passed = isa<FloatType>(type) ? Type(e.getF64Type()) : e.getI64Type();
  argument.replaceAllUsesWith(
      array::convert(e.make<host::ScalarOp>(passed, slot), type));
}

SmallVector<Value> Binder::bindSizes(unsigned slot, StringRef name,
                                     Value argument) {
  SmallVector<Value> sizes;
  for (auto [axis, stated] :
       llvm::enumerate(cast<RankedTensorType>(argument.getType()).getShape())) {
    Val size =
        e.make<host::SizeOp>(e.getIndexType(), slot,
                             e.getI32IntegerAttr(static_cast<int32_t>(axis)));
    if (ShapedType::isStatic(stated)) {
      host::RequireOp::create(e, equal(size, stated).get(),
                              ("axis " + Twine(axis) + " of '" + name +
                               "' must have size " + Twine(stated) + ", not {}")
                                  .str(),
                              size.get());
      size = e.index(stated);
    }
    sizes.push_back(size);
  }
  return sizes;
}

Value Binder::bindInput(unsigned slot, Part part, Value tensor,
                        ValueRange sizes, bool isWritable) {
  Value buffer = host::InputOp::create(
      e, getBufferType(tensor.getType(), part == Part::Dense), slot, part,
      sizes);
  Value bound = toTensor(buffer, tensor.getType(), isWritable);
  replaceDims(tensor, sizes);
  tensor.replaceAllUsesWith(bound);
  return buffer;
}

FailureOr<Value> Binder::bindSparse(unsigned slot, Value argument,
                                    ValueRange sizes, bool isWritable) {
  Val entries = e.make<host::SizeOp>(e.getIndexType(), slot, IntegerAttr());
  array::Format format = array::getStorage(argument.getType()).getFormat();
  Val majorSize = format == array::Format::Coo
                      ? entries
                      : e(sizes[format == array::Format::Csr ? 0 : 1]) + 1;
  replaceDims(argument, sizes);
  Value values;
  for (Operation *user : llvm::make_early_inc_range(argument.getUsers())) {
    auto parts = dyn_cast<array::UnpackOp>(user);
    if (!parts)
      return user->emitOpError("cannot take a sparse matrix");
    bindInput(slot, Part::Major, parts.getMajor(), majorSize.get(), false);
    bindInput(slot, Part::Minor, parts.getMinor(), entries.get(), false);
    values = bindInput(slot, Part::Values, parts.getValues(), entries.get(),
                       isWritable);
    parts.erase();
  }
  return values;
}

Value Binder::bindOutput(Value result,
                         function_ref<Value(ValueRange)> emitBuffer) {
  // The op that first writes the result's storage does so in the caller's.
  while (OpOperand *destination = getDestination(result)) {
    auto empty = destination->get().getDefiningOp<tensor::EmptyOp>();
    if (!empty) {
      result = destination->get();
      continue;
    }
    e.setInsertionPoint(destination->getOwner());
    SmallVector<Value> sizes =
        startsChain(result)
            ? SmallVector<Value>(
                  result.getDefiningOp<fuse::MapOp>().getExtents())
            : getValueOrCreateConstantIndexOp(e, e.getLoc(),
                                              empty.getMixedSizes());
    Value buffer = emitBuffer(sizes);
    destination->set(toTensor(buffer, result.getType(), /*isWritable=*/true));
    return buffer;
  }
  return {};
}

LogicalResult Binder::bindResult(unsigned slot, Value result, Value buffer) {
  auto materialize = [&](Value tensor, Value into) {
    // This copies only if bufferization has to put the result elsewhere.
    e.setInsertionPoint(kernel.front().getTerminator());
    if (into)
      bufferization::MaterializeInDestinationOp::create(e, tensor, into)
          .setWritable(true);
    return success(static_cast<bool>(into));
  };
  auto matrix = result.getDefiningOp<array::AssembleOp>();
  if (buffer)
    return materialize(matrix ? matrix.getValues() : result, buffer);
  if (!matrix)
    return materialize(
        result, bindOutput(result, [&](ValueRange sizes) {
          return host::OutputOp::create(
              e, getBufferType(result.getType(), /*isStrided=*/true), slot,
              sizes);
        }));
  auto bindPart = [&](Part part, Value array) {
    return succeeded(materialize(
        array, bindOutput(array, [&](ValueRange sizes) {
          return host::OutputPartOp::create(
              e, getBufferType(array.getType(), /*isStrided=*/false), slot,
              part, sizes[0], matrix.getRows(), matrix.getColumns());
        })));
  };
  return success(bindPart(Part::Major, matrix.getMajor()) &&
                 bindPart(Part::Minor, matrix.getMinor()) &&
                 bindPart(Part::Values, matrix.getValues()));
}

LogicalResult Binder::bind() {
  Block &body = kernel.front();
  SmallVector<host::ParameterAttr> parameters = host::getParameters(kernel);
  SmallVector<Value> buffers(parameters.size());

  // A placeholder keeps the insertion point valid while ops are erased.
  e.setInsertionPointToStart(&body);
  e.setInsertionPoint(e.index(0).get().getDefiningOp());
  unsigned nextArgument = 0;
  for (auto [slot, parameter] : llvm::enumerate(parameters)) {
    if (parameter.getAccess() == Access::Out)
      continue;
    Value argument = body.getArgument(nextArgument++);
    e.setLoc(argument.getLoc());
    if (!isa<TensorType>(argument.getType())) {
      bindScalar(slot, argument);
      continue;
    }
    SmallVector<Value> sizes = bindSizes(slot, parameter.getName(), argument);
    bool isWritable = parameter.getAccess() == Access::InOut;
    FailureOr<Value> buffer =
        array::isSparse(argument.getType())
            ? bindSparse(slot, argument, sizes, isWritable)
            : bindInput(slot, Part::Dense, argument, sizes, isWritable);
    if (failed(buffer))
      return failure();
    buffers[slot] = *buffer;
  }

  Operation *terminator = body.getTerminator();
  e.setLoc(terminator->getLoc());
  unsigned nextResult = 0;
  for (auto [slot, parameter] : llvm::enumerate(parameters)) {
    if (parameter.getAccess() == Access::In)
      continue;
    if (failed(bindResult(slot, terminator->getOperand(nextResult++),
                          buffers[slot])))
      return terminator->emitOpError("must return the result of a map for '")
             << parameter.getName() << "'";
  }

  terminator->setOperands({});
  body.eraseArguments(0, body.getNumArguments());
  kernel.setType(e.getFunctionType({}, {}));
  kernel.removeArgAttrsAttr();
  kernel.removeResAttrsAttr();
  hoistPrologue(body);
  simplify(kernel);
  return success();
}

namespace {
struct BindArgumentsPass : ingot::impl::BindArgumentsBase<BindArgumentsPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (host::isKernel(kernel) && !host::isBound(kernel) &&
        failed(Binder(kernel).bind()))
      signalPassFailure();
  }
};
} // namespace
