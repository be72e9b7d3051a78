//===- ConvertToMaps.cpp - From array ops to maps -------------------------===//

#include "passes/Passes.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"
#include "dialects/host/HostOps.h"
#include "passes/sparse/SparseElements.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "passes/fusion/Destinations.h"
#include "passes/fusion/Scatters.h"
#include "passes/sort/Argsort.h"
#include "passes/sparse/Lowering.h"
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
  Converter(func::FuncOp kernel, ConvertToMapsOptions options)
      : options(options), e(kernel.getLoc(), kernel.getContext()) {}

  using Sizes = SmallVector<Value>;

  void convertBlock(Block &block);
  Sizes getSizes(Value tensor);

  bool hasFailed = false;

private:
  Sizes computeSizes(Operation *op);

  void convertArrayOp(Operation *op);
  /// The sizes of an `scf.if`'s result, as values from before it.
  Sizes findBranchSizes(OpResult result);
  ValueRange convert(ApplyOp op);
  ValueRange convert(ConvertOp op);
  ValueRange convert(ViewOp op);
  ValueRange convert(UpdateOp op);
  ValueRange convert(ReduceOp op);
  ValueRange convert(GenerateOp op);
  ValueRange convert(ScanOp op);
  ValueRange convert(ScatterOp op);
  ValueRange convert(CheckOp op);

  /// A map whose results are new tensors of `types`.
  ValueRange emitDense(const Sizes &sizes, TypeRange types,
                       function_ref<Vals(ArrayRef<Val>)> body);

  ConvertToMapsOptions options;
  Emitter e;
  DenseMap<Value, Sizes> knownSizes;
};
} // namespace

Converter::Sizes Converter::getSizes(Value tensor) {
  if (auto found = knownSizes.find(tensor); found != knownSizes.end())
    return found->second;
  if (tensor.getDefiningOp<scf::IfOp>())
    return knownSizes[tensor] = findBranchSizes(cast<OpResult>(tensor));
  if (OpOperand *destination = getDestination(tensor))
    return getSizes(destination->get());
  // What a loop carries keeps its shape.
  if (auto carried = dyn_cast<BlockArgument>(tensor))
    if (Operation *loop = carried.getOwner()->getParentOp();
        isa<scf::ForOp, scf::WhileOp>(loop))
      return getSizes(loop->getResult(carried.getArgNumber() +
                                      loop->getNumResults() -
                                      carried.getOwner()->getNumArguments()));

  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointAfterValue(tensor);
  auto empty = tensor.getDefiningOp<tensor::EmptyOp>();
  return knownSizes[tensor] = getValueOrCreateConstantIndexOp(
             e, e.getLoc(),
             empty ? empty.getMixedSizes()
                   : tensor::getMixedSizes(e, e.getLoc(), tensor));
}

Converter::Sizes Converter::findBranchSizes(OpResult result) {
  auto branch = cast<scf::IfOp>(result.getOwner());
  Sizes sizes =
      getSizes(branch.thenYield().getOperand(result.getResultNumber()));
  Sizes others =
      getSizes(branch.elseYield().getOperand(result.getResultNumber()));
  Emitter before(branch.getLoc(), branch);
  for (auto [size, other] : llvm::zip_equal(sizes, others)) {
    if (!before.hoist(size, *branch.thenBlock()) ||
        !before.hoist(other, *branch.elseBlock())) {
      if (!std::exchange(hasFailed, true))
        branch.emitError(
            "the size of a result must be known before this branch");
      size = before.index(0);
    } else if (!isEqualConstantIntOrValue(size, other)) {
      size = select(before(branch.getCondition()), before(size), before(other));
    }
  }
  return sizes;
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
  if (auto matrix = dyn_cast<AssembleOp>(op))
    return {matrix.getRows(), matrix.getColumns()};
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return getSizes(scatter.getDest());
  if (auto view = dyn_cast<ViewOp>(op))
    return getValueOrCreateConstantIndexOp(
        e, e.getLoc(),
        getMixedValues(view.getStaticSizes(), view.getSizes(), e.getContext()));
  return getSizes(*llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  }));
}

ValueRange Converter::emitDense(const Sizes &sizes, TypeRange types,
                                function_ref<Vals(ArrayRef<Val>)> body) {
  auto outs = llvm::map_to_vector(
      types, [&](Type type) { return fuse::emitEmpty(e, sizes, type); });
  return fuse::emitMap(e, sizes, outs, {}, body).getResults();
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
                          toValues(mapIndex(e, op.getWindow(), point)),
                          /*run=*/nullptr);
    return Vals();
  };
  return fuse::emitMap(e, getSizes(op.getSource()), {}, op.getDest(), body)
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
  Block *body = nullptr;
  ValueRange results =
      emitDense(op.getSizes(), op.getResultTypes(), [&](ArrayRef<Val> point) {
        body = e.getBlock();
        return e.inlineBlock(op.getBody().front(), toValues(point));
      });
  if (options.isUnchecked)
    body->walk([](host::RequireOp require) { require.erase(); });
  // An assertion of the host's guards nothing in its own map, so it need not
  // end its point, and fuses freely.
  if (auto last =
          dyn_cast_if_present<host::RequireOp>(body->back().getPrevNode());
      last && results.empty() && !op->getParentOfType<fuse::MapOp>() &&
      last.getValues().size() <= fuse::MostCheckValues) {
    Emitter here(last.getLoc(), last);
    fuse::CheckOp::create(
        here, last.getCondition(), last.getMessage(),
        llvm::map_to_vector(last.getValues(), [&](Value value) {
          return here(value).to(here.getI64Type()).get();
        }));
    last.erase();
  }
  convertBlock(*body);
  return results;
}

ValueRange Converter::convert(ScanOp op) {
  return emitDense(getSizes(op), op.getType(), [&](ArrayRef<Val> point) {
    return Vals{e.make<fuse::ScanOp>(
        op.getType().getElementType(), op.getKind(),
        e.load(op.getSource(), point), point[op.getAxis()])};
  });
}

ValueRange Converter::convert(ScatterOp op) {
  Value result = emitScatter(e, op, getSizes(op.getValues()), getSizes(op),
                             options.isDeterministic);
  return result.getDefiningOp()->getResults();
}

ValueRange Converter::convert(CheckOp op) {
  return emitDense(getSizes(op), op.getType(), [&](ArrayRef<Val> point) {
    if (!options.isUnchecked) {
      Val fault = e.load(op.getFaults(), point);
      SmallVector<Value> values{fault, op.getLimit()};
      // A thread's own code might loop for ever on what is read instead.
      if (op->getParentOfType<fuse::MapOp>())
        host::RequireOp::create(e, equal(fault, 0).get(), op.getMessage(),
                                values);
      else
        fuse::CheckOp::create(e, equal(fault, 0).get(), op.getMessage(),
                              values);
    }
    return Vals{e.load(op.getSource(), point)};
  });
}

void Converter::convertArrayOp(Operation *op) {
  e.setInsertionPoint(op);
  e.setLoc(op->getLoc());
  Sizes sizes = computeSizes(op);
  for (Value result : op->getResults())
    knownSizes[result] = sizes;
  // A sparse value's users evaluate it for themselves, and then it is dead.
  if (llvm::any_of(op->getResultTypes(), isSparse) || isOpTriviallyDead(op))
    return;
  ValueRange results = TypeSwitch<Operation *, ValueRange>(op)
                           .Case<ApplyOp, ConvertOp, ViewOp, UpdateOp, ReduceOp,
                                 GenerateOp, ScanOp, ScatterOp, CheckOp>(
                               [&](auto arrayOp) { return convert(arrayOp); });
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
    knownSizes[result] = sizes;
    knownSizes.erase(old);
  }
  op->replaceAllUsesWith(results);
  op->erase();
}

void Converter::convertBlock(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (auto cast = dyn_cast<tensor::CastOp>(op)) {
      cast.replaceAllUsesWith(cast.getSource());
      cast.erase();
    } else if (auto sized = dyn_cast<SizedOp>(op)) {
      knownSizes[sized.getSource()] = sized.getSizes();
      sized.replaceAllUsesWith(sized.getSource());
      sized.erase();
    } else if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      if (std::optional<int64_t> axis = dim.getConstantIndex())
        if (Value size = getSizes(dim.getSource())[*axis];
            !size.getDefiningOp<tensor::DimOp>() ||
            size.getDefiningOp<tensor::DimOp>().getSource() != dim.getSource())
          dim.replaceAllUsesWith(size);
    } else if (isa_and_present<ArrayDialect>(op->getDialect()) &&
               !isa<UnpackOp>(op)) {
      convertArrayOp(op);
    } else {
      if (options.isUnchecked && isa<fuse::MapOp>(op))
        op->walk([](host::RequireOp require) { require.erase(); });

      for (Region &region : op->getRegions())
        for (Block &inner : region)
          convertBlock(inner);
    }
  }
}

/// Whether the passes can find storage for the tensors that `op` gives.
static bool isConvertible(Operation *op) {
  if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
      isa_and_present<ArrayDialect, fuse::FuseDialect>(op->getDialect()))
    return true;
  if (llvm::any_of(op->getResultTypes(), isSparse))
    return false;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return llvm::equal(loop.getConditionOp().getArgs(),
                       loop.getBeforeArguments());
  return isa<tensor::CastOp, tensor::EmptyOp, scf::ForOp, scf::IfOp>(op);
}

namespace {
struct ConvertToMapsPass : ingot::impl::ConvertToMapsBase<ConvertToMapsPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!host::isKernel(kernel) || host::isBound(kernel))
      return;
    WalkResult checked = kernel.walk([](Operation *op) -> WalkResult {
      if (!isConvertible(op))
        return op->emitOpError(
            "cannot be compiled here; arrays must come from 'array' ops, and "
            "pass unchanged through the test of a loop");
      return success();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    kernel.walk([](ExtentOp op) {
      Emitter here(op.getLoc(), op);
      op.replaceAllUsesWith(here(op.getSize()).to(op.getType()).get());
      op.erase();
    });
    bool isForCpu = device == DeviceKind::Cpu;
    if (failed(lowerSparseOps(kernel,
                              {isDeterministic, !keepsAssociation, isForCpu})))
      return signalPassFailure();
    kernel.walk([&](ArgsortOp op) { expandArgsort(op, isForCpu); });
    Converter converter(kernel,
                        {isDeterministic, isUnchecked, keepsAssociation});
    converter.convertBlock(kernel.front());
    assignDestinations(
        kernel, [&](Value tensor) { return converter.getSizes(tensor); });
    if (converter.hasFailed)
      return signalPassFailure();
    simplify(kernel);
  }
};
} // namespace
