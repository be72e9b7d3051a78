//===- Importer.cpp - Writing a function of upstream ops out as a kernel --===//

#include "passes/import/Importer.h"

#include "dialects/host/HostOps.h"
#include "passes/import/Scalars.h"
#include "passes/import/SparseTensors.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::upstream;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Item upstream::toItem(Val scalar) { return {scalar, scalar.getType()}; }

Items upstream::toItems(ArrayRef<Val> scalars) {
  return llvm::map_to_vector<1>(scalars, toItem);
}

Items Importer::get(ValueRange values) const {
  return llvm::map_to_vector<1>(values,
                                [&](Value value) { return get(value); });
}

Val Importer::getScalar(OpFoldResult value) {
  return isa<Value>(value) ? tensors.read(get(cast<Value>(value)))
                           : e.index(value);
}

Vals Importer::getScalars(ArrayRef<OpFoldResult> values) {
  return llvm::map_to_vector(
      values, [&](OpFoldResult value) { return getScalar(value); });
}

void Importer::bind(Value value, Item item) {
  if (auto type = dyn_cast<TensorType>(value.getType()))
    for (auto [axis, size] : llvm::enumerate(item.shape))
      if (!type.isDynamicDim(axis))
        tensors.onHost([&] {
          size = tensors.requireEqual(size, e.index(type.getDimSize(axis)),
                                      "axis " + Twine(axis) +
                                          " has size {}, but its type says {}");
        });
  items[value] = std::move(item);
}

void Importer::bind(ValueRange values, ArrayRef<Item> results) {
  for (auto [value, item] : llvm::zip_equal(values, results))
    bind(value, item);
}

void Importer::bind(Value value, Val scalar) { bind(value, toItem(scalar)); }

Items Importer::compute(ArrayRef<Item> operands, function_ref<Vals()> body) {
  bool needsDevice = llvm::any_of(operands, [](const Item &operand) {
    return operand.isTensor() && operand.known.size() != 1;
  });
  if (tensors.isOnDevice() || !needsDevice)
    return toItems(body());
  return tensors.generate({}, [&](ArrayRef<Val>) { return body(); });
}

//===----------------------------------------------------------------------===//
// Operations
//===----------------------------------------------------------------------===//

Vals Importer::requireSameShape(Operation *op, ArrayRef<Item> operands) {
  Vals shape = operands.back().shape;
  for (const Item &operand : operands.drop_back())
    for (auto [axis, size] : llvm::enumerate(operand.shape))
      shape[axis] = tensors.requireEqual(
          size, shape[axis],
          "the operands of '" + op->getName().getStringRef() +
              "' have sizes {} and {} along axis " + Twine(axis));
  return shape;
}

void Importer::importArithmetic(Operation *op) {
  Items operands = get(op->getOperands());
  auto emitAt = [&](ArrayRef<Val> point) {
    Vals scalars = llvm::map_to_vector(operands, [&](const Item &operand) {
      return tensors.read(operand, point);
    });
    // What the host knows can be a size, or have its range checked there.
    if (!llvm::all_of(scalars, [&](Val x) { return tensors.isFromHost(x); }))
      return emitArithmetic(e, op, scalars);
    tensors.onHost([&] { scalars = emitArithmetic(e, op, scalars); });
    return scalars;
  };
  if (!isa<TensorType>(op->getResult(0).getType()))
    return bind(op->getResults(),
                compute(operands, [&] { return emitAt({}); }));

  bind(op->getResults(),
       tensors.generate(requireSameShape(op, operands), emitAt));
}

void Importer::importAffine(Operation *op, AffineMap map) {
  bind(op->getResults(), compute(get(op->getOperands()), [&] {
         Vals operands =
             getScalars(llvm::to_vector_of<OpFoldResult>(op->getOperands()));
         Val best;
         for (AffineExpr expr : map.getResults()) {
           Val next =
               emitAffine(e, expr, operands,
                          ArrayRef(operands).drop_front(map.getNumDims()));
           best = best.isNull()                  ? next
                  : isa<affine::AffineMinOp>(op) ? minimum(best, next)
                                                 : maximum(best, next);
         }
         return Vals{best};
       }));
}

void Importer::importCall(func::CallOp call) {
  Items results;
  {
    llvm::SaveAndRestore saved(caller, LocationAttr(e.getLoc()));
    results = import(symbols.lookup<func::FuncOp>(call.getCallee()).front(),
                     get(call.getOperands()));
  }
  bind(call.getResults(), results);
}

bool Importer::makesTensors(Operation *op) const {
  WalkResult result = op->walk([&](Operation *inner) {
    auto call = dyn_cast<func::CallOp>(inner);
    return llvm::any_of(inner->getResultTypes(), llvm::IsaPred<TensorType>) ||
                   (call && makesTensors(symbols.lookup(call.getCallee())))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return result.wasInterrupted();
}

/// `text` as a message that takes no values.
static std::string escapeMessage(StringRef text) {
  std::string message;
  for (char c : text) {
    if (c == '}' && StringRef(message).ends_with("{"))
      message += ' ';
    message += c == '\0' ? ' ' : c;
  }
  return message;
}

void Importer::import(Operation *op) {
  Location outer = e.getLoc();
  e.setLoc(caller ? CallSiteLoc::get(op->getLoc(), caller) : op->getLoc());
  if (hasSparseTensors(op) && !isa<func::CallOp>(op)) {
    importSparseOp(*this, op);
    return e.setLoc(outer);
  }
  TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) {
        tensors.onHost([&] { importConstant(*this, constant); });
      })
      .Case([&](func::CallOp call) { importCall(call); })
      .Case([&](cf::AssertOp check) {
        tensors.require(getScalar(check.getArg()),
                        escapeMessage(check.getMsg()));
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          [&](auto affine) { importAffine(op, affine.getMap()); })
      .Case([&](linalg::IndexOp index) {
        bind(index.getResult(), loopIndices[index.getDim()]);
      })
      .Case([&](linalg::LinalgOp) { importLinalgOp(*this, op); })
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp>(
          [&](auto) { importControlFlow(*this, op); })
      .Default([&](Operation *) {
        if (isArithmetic(op))
          importArithmetic(op);
        else
          importTensorOp(*this, op);
      });
  e.setLoc(outer);
}

Items Importer::import(Block &block, ArrayRef<Item> arguments) {
  bind(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    import(&op);
  return get(block.getTerminator()->getOperands());
}

Vals Importer::importScalars(Block &block, ArrayRef<Val> arguments) {
  return llvm::map_to_vector(
      import(block, toItems(arguments)),
      [&](const Item &result) { return tensors.read(result); });
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

OwningOpRef<func::FuncOp> Importer::importKernel(func::FuncOp input) {
  OwningOpRef<func::FuncOp> kernel = func::FuncOp::create(
      input.getLoc(), input.getName(), e.getFunctionType({}, {}));
  Block *body = kernel->addEntryBlock();
  tensors.enter(body);
  SmallVector<host::ParameterAttr> parameters;
  auto declare = [&](host::Access access, const Twine &name, Val value) {
    parameters.push_back(host::ParameterAttr::get(
        e.getContext(), access, name.str(), value.getType(), {}));
  };

  Items arguments;
  for (BlockArgument given : input.getArguments()) {
    e.setLoc(given.getLoc());
    Type element = getElementTypeOrSelf(given);
    Type stored = getStoredType(element);
    auto tensor = dyn_cast<TensorType>(given.getType());
    Val value = e(body->addArgument(
        tensor ? RankedTensorType::get(tensor.getShape(), stored,
                                       findStorage(tensor))
               : stored,
        given.getLoc()));
    declare(host::Access::In, "arg" + Twine(given.getArgNumber()), value);
    arguments.push_back({tensor ? value : value.to(element), element});
    for (int64_t axis = 0; tensor && axis < tensor.getRank(); ++axis) {
      arguments.back().shape.push_back(e.make<tensor::DimOp>(value, axis));
      tensors.assumeSize(arguments.back().shape.back());
    }
  }

  e.setLoc(input.front().getTerminator()->getLoc());
  SmallVector<Value> results;
  Items returned = import(input.front(), arguments);
  for (auto [result, type] :
       llvm::zip_equal(returned, input.getResultTypes())) {
    Val tensor = (result.isTensor() ? result : tensors.fill({}, result)).value;
    if (array::StoredAttr storage = findStorage(type))
      tensor = e.make<array::StoreOp>(
          cast<RankedTensorType>(tensor.getType()).cloneWithEncoding(storage),
          tensor);
    declare(host::Access::Out, "result" + Twine(results.size()), tensor);
    results.push_back(tensor);
  }
  func::ReturnOp::create(e, results);
  kernel->setType(e.getFunctionType(body->getArgumentTypes(),
                                    ValueRange(results).getTypes()));
  host::setParameters(*kernel, parameters);
  return tensors.hasFailed() ? nullptr : std::move(kernel);
}
