//===- Bufferize.cpp - Writing in place where that is right ---------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {
#define GEN_PASS_DEF_BUFFERIZE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace mlir::bufferization;
using namespace ingot;
using fuse::MapOp;

/// The result that `operand` is the destination of, or null.
static OpResult getTiedResult(OpOperand &operand) {
  Operation *map = operand.getOwner();
  unsigned first = map->getNumOperands() - map->getNumResults();
  unsigned number = operand.getOperandNumber();
  return number < first ? OpResult() : map->getResult(number - first);
}

namespace {
struct MapModel : BufferizableOpInterface::ExternalModel<MapModel, MapOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    OpResult result = getTiedResult(operand);
    return !result || !cast<MapOp>(op).isOut(result);
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &operand,
                               const AnalysisState &) const {
    return static_cast<bool>(getTiedResult(operand));
  }

  AliasingValueList getAliasingValues(Operation *, OpOperand &operand,
                                      const AnalysisState &) const {
    if (OpResult result = getTiedResult(operand))
      return {{result, BufferRelation::Equivalent}};
    return {};
  }

  bool isRepetitiveRegion(Operation *, unsigned) const { return true; }
  bool isParallelRegion(Operation *, unsigned) const { return true; }

  bool isNotConflicting(Operation *op, OpOperand *read, OpOperand *write,
                        const AnalysisState &) const {
    auto extract = dyn_cast<tensor::ExtractOp>(read->getOwner());
    return extract && write->getOwner() == op && op->isAncestor(extract) &&
           read->get() == write->get() &&
           cast<MapOp>(op).readsOwnElement(extract, *write);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto map = cast<MapOp>(op);
    SmallVector<Value> buffers;
    for (Value operand :
         map->getOperands().drop_front(map.getExtents().size())) {
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    ArrayRef<Value> results = ArrayRef(buffers).take_back(map.getNumResults());
    fuse::Space space = map.getSpace();
    space.pattern.assign(buffers.begin(), buffers.end() - results.size());

    auto bufferized = MapOp::create(rewriter, map.getLoc(), space, ValueRange(),
                                    ValueRange());
    bufferized.setApartAttr(map.getApartAttr());
    fuse::YieldOp yield = map.getYield();
    rewriter.mergeBlocks(map.getBody(), bufferized.getBody(),
                         bufferized.getPoint());
    bufferized.walk([&](fuse::StoreOp store) {
      rewriter.setInsertionPoint(store);
      rewriter.replaceOpWithNewOp<memref::StoreOp>(
          store, store.getValue(),
          results[map.getOuts().size() + store.getUpdate()],
          store.getIndices());
    });
    rewriter.setInsertionPoint(yield);
    for (auto [element, buffer] : llvm::zip(yield.getValues(), results))
      memref::StoreOp::create(rewriter, yield.getLoc(), element, buffer,
                              bufferized.getPoint());
    rewriter.modifyOpInPlace(yield, [&] { yield->setOperands({}); });
    replaceOpWithBufferizedValues(rewriter, map, results);
    return success();
  }
};
} // namespace

void ingot::registerMapBufferization(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, fuse::FuseDialect *) {
    MapOp::attachInterface<MapModel>(*context);
  });
}

/// Gives every use of a `tensor.empty` an allocation of its own, so that
/// sharing one is never mistaken for a conflict.
static void allocateEmptyTensors(func::FuncOp kernel) {
  for (auto empty :
       llvm::make_early_inc_range(kernel.getOps<tensor::EmptyOp>())) {
    OpBuilder builder(empty);
    for (OpOperand &use : llvm::make_early_inc_range(empty->getUses()))
      use.set(AllocTensorOp::create(builder, empty.getLoc(), empty.getType(),
                                    empty.getDynamicSizes()));
    empty.erase();
  }
}

static void convertToMap(memref::CopyOp copy) {
  if (copy.getSource() != copy.getTarget()) {
    Emitter e(copy.getLoc(), copy);
    fuse::Space space{getValueOrCreateConstantIndexOp(
        e, e.getLoc(), memref::getMixedSizes(e, e.getLoc(), copy.getTarget()))};
    MapOp map = fuse::emitMap(e, space, {}, {}, [&](ArrayRef<Val> point) {
      memref::StoreOp::create(e, e.load(copy.getSource(), point).get(),
                              copy.getTarget(), toValues(point));
      return Vals();
    });
    map.setApart("it copies an array that could not be changed in place");
  }
  copy.erase();
}

namespace {
struct BufferizePass : ingot::impl::BufferizeBase<BufferizePass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!host::isKernel(kernel))
      return;
    allocateEmptyTensors(kernel);
    OneShotBufferizationOptions options;
    BufferizationState state;
    if (failed(runOneShotBufferize(kernel, options, state)))
      return signalPassFailure();
    simplify(kernel);
    kernel.walk(convertToMap);
    simplify(kernel);
  }
};
} // namespace
