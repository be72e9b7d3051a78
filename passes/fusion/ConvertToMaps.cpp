//===- ConvertToMaps.cpp - From array ops to maps -------------------------===//

#include "passes/Passes.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"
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

  void convertEntryUpdates();
  ValueRange convert(ApplyOp op);
  ValueRange convert(ConvertOp op);
  ValueRange convert(ViewOp op);
  ValueRange convert(UpdateOp op);
  ValueRange convert(ReduceOp op);
  ValueRange convert(GenerateOp op);
  /// Converts `D + S`, `S + D` or `D - S`, as `element`s, to a map over the
  /// entries of `S`, if `D` holds `element`s or is widened from an array that
  /// does.
  Value convertToEntryUpdate(ApplyOp op, Type element);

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
  if (auto map = tensor.getDefiningOp<fuse::MapOp>())
    return getSizes(
        map.getDestinations()[cast<OpResult>(tensor).getResultNumber()].get());
  return getValueOrCreateConstantIndexOp(
      e, e.getLoc(), tensor::getMixedSizes(e, e.getLoc(), tensor));
}

Converter::Sizes Converter::computeSizes(Operation *op) {
  if (auto generate = dyn_cast<GenerateOp>(op))
    return generate.getSizes();
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    Sizes kept = getSizes(reduce.getSource());
    for (int64_t axis : llvm::reverse(reduce.getAxes()))
      kept.erase(kept.begin() + axis);
    return kept;
  }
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

/// The array of `element`s of which `value` is an exact widening, if any.
static Value findNarrowSource(Value value, Type element) {
  while (getElementTypeOrSelf(value) != element) {
    auto widening = value.getDefiningOp<ConvertOp>();
    if (!widening || isSparse(widening.getSource().getType()))
      return {};
    value = widening.getSource();
    Type from = getElementTypeOrSelf(value);
    Type to = widening.getType().getElementType();
    if (from.isInteger() != to.isInteger() ||
        from.getIntOrFloatBitWidth() >= to.getIntOrFloatBitWidth())
      return {};
  }
  return value;
}

Value Converter::convertToEntryUpdate(ApplyOp op, Type element) {
  Value dense = op.getInputs().front();
  Value sparse = op.getInputs().back();
  if (op.getFunction() == Function::Add && isSparse(dense.getType()))
    std::swap(dense, sparse);
  else if (op.getFunction() != Function::Add &&
           op.getFunction() != Function::Subtract)
    return {};
  if (!isa<TensorType>(dense.getType()) || isSparse(dense.getType()) ||
      !isSparse(sparse.getType()))
    return {};
  std::optional<PatternSource> source = findCoveringPattern(sparse);
  Value updated = findNarrowSource(dense, element);
  if (!source || !updated)
    return {};

  auto body = [&](ArrayRef<Val> entry) {
    ElementReader reader(e, *source, entry);
    fuse::StoreOp::create(
        e, array::convert(reader.compute(op).value, element).get(), 0,
        toValues(reader.getIndex()));
    return Vals();
  };
  return fuse::emitMap(e, getEntrySpace(e, source->matrix), {}, updated, body)
      .getResult(0);
}

void Converter::convertEntryUpdates() {
  // Last to first, so that a conversion is met before the sum that it narrows.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(kernel.front()))) {
    auto sum = dyn_cast<ApplyOp>(op);
    if (auto narrowing = dyn_cast<ConvertOp>(op))
      sum = narrowing.getSource().getDefiningOp<ApplyOp>();
    if (!sum || isSparse(sum.getType()) || op.use_empty())
      continue;
    e.setInsertionPointAfter(&op);
    e.setLoc(op.getLoc());
    if (Value updated =
            convertToEntryUpdate(sum, getElementTypeOrSelf(op.getResult(0))))
      op.getResult(0).replaceAllUsesWith(updated);
  }
}

ValueRange Converter::convert(ApplyOp op) {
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

ValueRange Converter::convert(ReduceOp op) {
  Sizes sizes = getSizes(op.getSource());
  auto isSwept = [&](int64_t axis) {
    return op.isReduced(axis) && !isOneInteger(sizes[axis]);
  };
  Sizes extents;
  for (int64_t axis : llvm::make_filter_range(op.getAxes(), isSwept))
    extents.push_back(sizes[axis]);
  Reduction kind = op.getKind();
  Vals identities =
      getIdentities(e, kind, getElementTypeOrSelf(op.getSource()));

  return emitDense(getSizes(op), op.getType(), [&](ArrayRef<Val> point) {
    auto terms = [&](ArrayRef<Val> swept) {
      Vals index;
      Val position = e.integer(e.getI64Type(), 0);
      for (auto [axis, size] : llvm::enumerate(sizes)) {
        if (!op.isReduced(axis))
          index.push_back(point.consume_front());
        else
          index.push_back(isSwept(axis) ? swept.consume_front() : e.index(0));
        if (isSwept(axis))
          position = position * e(size).to(e.getI64Type()) +
                     index.back().to(e.getI64Type());
      }
      Val element = e.load(op.getSource(), index);
      return findsPosition(kind) ? Vals{element, position} : Vals{element};
    };
    auto merge = [&](ArrayRef<Val> a, ArrayRef<Val> b) {
      return combine(kind, a, b);
    };
    return Vals{(extents.empty()
                     ? terms({})
                     : fuse::emitReduce(e, extents, identities, terms, merge))
                    .back()};
  });
}

ValueRange Converter::convert(GenerateOp op) {
  return emitDense(
      op.getSizes(), op.getResultTypes(), [&](ArrayRef<Val> point) {
        return e.inlineBlock(op.getBody().front(), toValues(point));
      });
}

void Converter::convertOps() {
  kernel.walk([](ExtentOp op) {
    Emitter here(op.getLoc(), op);
    op.replaceAllUsesWith(here(op.getSize()).to(op.getType()).get());
    op.erase();
  });
  convertEntryUpdates();
  for (Operation &op : llvm::make_early_inc_range(kernel.front())) {
    if (auto cast = dyn_cast<tensor::CastOp>(op)) {
      cast.replaceAllUsesWith(cast.getSource());
      cast.erase();
      continue;
    }
    if (!isa<ApplyOp, ConvertOp, ViewOp, UpdateOp, ReduceOp, GenerateOp>(op) ||
        op.getNumResults() == 0)
      continue;
    e.setInsertionPoint(&op);
    e.setLoc(op.getLoc());
    Sizes sizes = computeSizes(&op);
    knownSizes[op.getResult(0)] = sizes;
    // A sparse value's users evaluate it for themselves, and then it is dead.
    if (isSparse(op.getResult(0).getType()) || op.use_empty())
      continue;

    ValueRange results =
        TypeSwitch<Operation *, ValueRange>(&op)
            .Case<ApplyOp, ConvertOp, ViewOp, UpdateOp, ReduceOp, GenerateOp>(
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
    if (!host::isKernel(kernel) || host::isBound(kernel))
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
