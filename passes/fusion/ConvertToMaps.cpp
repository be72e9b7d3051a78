//===- ConvertToMaps.cpp - From array ops to maps -------------------------===//

#include "passes/Passes.h"

#include "dialects/array/Functions.h"
#include "dialects/host/HostOps.h"
#include "passes/fusion/SparseElements.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTTOMAPS
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

namespace {
class Converter {
public:
  explicit Converter(func::FuncOp kernel)
      : kernel(kernel), e(kernel.getLoc(), kernel.getContext()) {}

  void convertOps();
  /// Gives each result a chain of destinations that no other result shares, and
  /// that starts from its own parameter if it is `inout`.
  void assignDestinations();

private:
  using Sizes = SmallVector<Value>;

  Sizes getSizes(Value tensor);
  Sizes computeSizes(Operation *op);

  ValueRange convert(ApplyOp op);
  ValueRange convert(ConvertOp op);
  ValueRange convert(ViewOp op);
  ValueRange convert(UpdateOp op);
  ValueRange convert(GenerateOp op);
  /// Converts `D + S`, `S + D` or `D - S` to a map over the entries of `S`.
  std::optional<ValueRange> convertToEntryUpdate(ApplyOp op);

  Value emitEmpty(const Sizes &sizes, Type type);
  /// A map whose results are new tensors of `types`.
  ValueRange emitDense(const Sizes &sizes, TypeRange types,
                       function_ref<Vals(ArrayRef<Val>)> body);

  func::FuncOp kernel;
  Emitter e;
  DenseMap<Value, Sizes> knownSizes;
};
} // namespace

Converter::Sizes Converter::getSizes(Value tensor) {
  if (auto found = knownSizes.find(tensor); found != knownSizes.end())
    return found->second;
  return getValueOrCreateConstantIndexOp(
      e, e.getLoc(), tensor::getMixedSizes(e, e.getLoc(), tensor));
}

Converter::Sizes Converter::computeSizes(Operation *op) {
  if (auto generate = dyn_cast<GenerateOp>(op))
    return generate.getSizes();
  if (auto view = dyn_cast<ViewOp>(op))
    return getValueOrCreateConstantIndexOp(
        e, e.getLoc(),
        getMixedValues(view.getStaticSizes(), view.getSizes(), e.getContext()));
  return getSizes(*llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  }));
}

Value Converter::emitEmpty(const Sizes &sizes, Type type) {
  Sizes dynamic;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (cast<TensorType>(type).isDynamicDim(axis))
      dynamic.push_back(size);
  return tensor::EmptyOp::create(e, type, dynamic);
}

ValueRange Converter::emitDense(const Sizes &sizes, TypeRange types,
                                function_ref<Vals(ArrayRef<Val>)> body) {
  auto outs = llvm::map_to_vector(
      types, [&](Type type) { return emitEmpty(sizes, type); });
  return fuse::emitMap(e, {sizes}, outs, {}, body).getResults();
}

std::optional<ValueRange> Converter::convertToEntryUpdate(ApplyOp op) {
  Value dense = op.getInputs().front();
  Value sparse = op.getInputs().back();
  if (op.getFunction() == Function::Add && isSparse(dense.getType()))
    std::swap(dense, sparse);
  else if (op.getFunction() != Function::Add &&
           op.getFunction() != Function::Subtract)
    return std::nullopt;
  if (!isa<TensorType>(dense.getType()) || !isSparse(sparse.getType()))
    return std::nullopt;
  std::optional<PatternSource> source = findCoveringPattern(sparse);
  if (!source)
    return std::nullopt;

  auto body = [&](ArrayRef<Val> entry) {
    ElementReader reader(e, *source, entry);
    fuse::StoreOp::create(e, reader.compute(op).value.get(), 0,
                          toValues(reader.getIndex()));
    return Vals();
  };
  return fuse::emitMap(e, getEntrySpace(e, source->matrix), {}, dense, body)
      .getResults();
}

ValueRange Converter::convert(ApplyOp op) {
  if (std::optional<ValueRange> updated = convertToEntryUpdate(op))
    return *updated;
  return emitDense(getSizes(op), op.getType(), [&](ArrayRef<Val> point) {
    return Vals{ElementReader(e, point).compute(op).value};
  });
}

ValueRange Converter::convert(ConvertOp op) {
  return emitDense(getSizes(op), op.getType(), [&](ArrayRef<Val> point) {
    Val source = ElementReader(e, point).read(op.getSource()).value;
    return Vals{array::convert(source, op.getType().getElementType())};
  });
}

ValueRange Converter::convert(ViewOp op) {
  return emitDense(getSizes(op), op.getType(), [&](ArrayRef<Val> point) {
    return Vals{e.load(op.getSource(), mapIndex(e, op.getWindow(), point))};
  });
}

ValueRange Converter::convert(UpdateOp op) {
  auto body = [&](ArrayRef<Val> point) {
    fuse::StoreOp::create(e, e.load(op.getSource(), point).get(), 0,
                          toValues(mapIndex(e, op.getWindow(), point)));
    return Vals();
  };
  return fuse::emitMap(e, {getSizes(op.getSource())}, {}, op.getDest(), body)
      .getResults();
}

ValueRange Converter::convert(GenerateOp op) {
  return emitDense(
      op.getSizes(), op.getResultTypes(), [&](ArrayRef<Val> point) {
        return e.inlineBlock(op.getBody().front(), toValues(point));
      });
}

void Converter::convertOps() {
  for (Operation &op : llvm::make_early_inc_range(kernel.front())) {
    if (auto cast = dyn_cast<tensor::CastOp>(op)) {
      cast.replaceAllUsesWith(cast.getSource());
      cast.erase();
      continue;
    }
    if (!isa<ApplyOp, ConvertOp, ViewOp, UpdateOp, GenerateOp>(op) ||
        op.getNumResults() == 0)
      continue;
    e.setInsertionPoint(&op);
    e.setLoc(op.getLoc());
    Sizes sizes = computeSizes(&op);
    knownSizes[op.getResult(0)] = sizes;
    // Its users evaluate it for themselves, and then it is dead.
    if (isSparse(op.getResult(0).getType()))
      continue;

    ValueRange results =
        TypeSwitch<Operation *, ValueRange>(&op)
            .Case<ApplyOp, ConvertOp, ViewOp, UpdateOp, GenerateOp>(
                [&](auto arrayOp) { return convert(arrayOp); });
    for (Value result : results)
      knownSizes[result] = sizes;
    knownSizes.erase(op.getResult(0));
    op.replaceAllUsesWith(results);
    op.erase();
  }
}

void Converter::assignDestinations() {
  DenseSet<Value> claimed;
  Operation *terminator = kernel.front().getTerminator();
  for (auto [returned, type, initial] :
       llvm::zip_equal(terminator->getOpOperands(), kernel.getResultTypes(),
                       host::getInitialValues(kernel))) {
    // Follow the updates back to where the result's storage is first written.
    OpOperand *link = &returned;
    while (link->get() != initial) {
      auto map = link->get().getDefiningOp<fuse::MapOp>();
      if (!map || !claimed.insert(link->get()).second) {
        Value source = link->get();
        e.setInsertionPoint(link->getOwner());
        e.setLoc(link->getOwner()->getLoc());
        link->set(emitDense(getSizes(source), source.getType(),
                            [&](ArrayRef<Val> point) {
                              return Vals{e.load(source, point)};
                            })[0]);
        continue;
      }
      auto result = cast<OpResult>(link->get());
      link = &map.getDestinations()[result.getResultNumber()];
      if (map.isOut(result))
        break;
    }

    if (initial) {
      link->set(initial);
    } else if (link->get().getType() != type) {
      auto map = cast<fuse::MapOp>(link->getOwner());
      e.setInsertionPoint(map);
      link->set(emitEmpty(llvm::to_vector_of<Value>(map.getExtents()), type));
    }
  }

  // A destination may know more or less of its shape than the one it replaced.
  for (auto map : kernel.getOps<fuse::MapOp>())
    for (auto [result, destination] :
         llvm::zip_equal(map.getResults(), map.getDestinations()))
      result.setType(destination.get().getType());
}

/// Array ops are converted only at the top level of a kernel.
static LogicalResult checkConvertible(func::FuncOp kernel) {
  WalkResult result = kernel.walk([&](Operation *op) {
    if (op == kernel ||
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>))
      return WalkResult::advance();
    if (op->getParentOp() == kernel &&
        (isa<ArrayDialect, fuse::FuseDialect>(op->getDialect()) ||
         (isa<tensor::CastOp>(op) && !isSparse(op->getResult(0).getType()))))
      return WalkResult::advance();
    if (isa<tensor::EmptyOp>(op) ||
        llvm::all_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
      return WalkResult::advance();
    op->emitOpError("cannot be compiled here; arrays must come from 'array' "
                    "ops at the top level of a kernel");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct ConvertToMapsPass : ingot::impl::ConvertToMapsBase<ConvertToMapsPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!host::isKernel(kernel))
      return;
    if (failed(checkConvertible(kernel)))
      return signalPassFailure();
    Converter converter(kernel);
    converter.convertOps();
    converter.assignDestinations();
    simplify(kernel);
  }
};
} // namespace
