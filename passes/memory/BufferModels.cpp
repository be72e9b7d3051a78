//===- BufferModels.cpp - How the fuse ops bufferize ----------------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/memory/Links.h"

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

/// `write` is a `fuse.store`, a `fuse.scatter` or a `fuse.advance`.
static void bufferizeWrite(RewriterBase &rewriter, Operation *write,
                           Value buffer) {
  rewriter.setInsertionPoint(write);
  Value value = write->getOperand(0);
  ValueRange indices = write->getOperands().drop_front();
  if (isa<fuse::AdvanceOp>(write)) {
    Value old =
        memref::LoadOp::create(rewriter, write->getLoc(), buffer, indices);
    rewriter.replaceAllOpUsesWith(write, old);
    value = arith::AddIOp::create(rewriter, write->getLoc(), old, value);
  }
  auto scatter = dyn_cast<fuse::ScatterOp>(write);
  if (!scatter || scatter.getMerge() == array::Merge::Replace) {
    auto store = memref::StoreOp::create(rewriter, write->getLoc(), value,
                                         buffer, indices);
    if (auto plain = dyn_cast<fuse::StoreOp>(write); plain && plain.getRun())
      store->setAttr(fuse::RunAttr, plain.getRunAttr());
  } else {
    using enum arith::AtomicRMWKind;
    memref::AtomicRMWOp::create(rewriter, write->getLoc(),
                                scatter.getMerge() == array::Merge::Max ? maxs
                                : value.getType().isInteger()           ? addi
                                                                        : addf,
                                value, buffer, indices);
  }
  rewriter.eraseOp(write);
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
    return getTiedResult(operand) && !isLink(operand);
  }

  AliasingValueList getAliasingValues(Operation *, OpOperand &operand,
                                      const AnalysisState &) const {
    if (OpResult result = getTiedResult(operand); result && !isLink(operand))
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
    SmallVector<Value> results;
    for (Value operand :
         map->getOperands().drop_front(map.getExtents().size())) {
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      results.push_back(*buffer);
    }

    auto bufferized = MapOp::create(rewriter, map.getLoc(), map.getExtents(),
                                    ValueRange(), ValueRange());
    bufferized.setApartAttr(map.getApartAttr());
    bufferized.setAboutAttr(map.getAboutAttr());
    bufferized->setDiscardableAttrs(map->getDiscardableAttrDictionary());
    bufferized.setCrowdAttr(map.getCrowdAttr());
    fuse::YieldOp yield = map.getYield();
    rewriter.mergeBlocks(map.getBody(), bufferized.getBody(),
                         bufferized.getPoint());
    bufferized.walk([&](Operation *write) {
      if (std::optional<unsigned> update = fuse::getWrittenUpdate(write);
          update && write->getParentOfType<MapOp>() == bufferized)
        bufferizeWrite(rewriter, write,
                       results[map.getOuts().size() + *update]);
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

struct OwnModel
    : BufferizableOpInterface::ExternalModel<OwnModel, fuse::OwnOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return true;
  }
  AliasingValueList getAliasingValues(Operation *op, OpOperand &,
                                      const AnalysisState &) const {
    return {{op->getResult(0), BufferRelation::Equivalent}};
  }
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Value> buffer =
        getBuffer(rewriter, op->getOperand(0), options, state);
    if (succeeded(buffer))
      replaceOpWithBufferizedValues(rewriter, op, *buffer);
    return buffer;
  }
};

/// The analysis goes last to first, so it puts a pin in place before any map
/// that might conflict with it.
struct PinModel
    : BufferizableOpInterface::ExternalModel<PinModel, fuse::PinOp> {
  static bool isDest(OpOperand &operand) {
    return operand.getOperandNumber() == 1;
  }
  bool bufferizesToMemoryRead(Operation *, OpOperand &operand,
                              const AnalysisState &) const {
    return !isDest(operand);
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &operand,
                               const AnalysisState &) const {
    return isDest(operand);
  }
  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &) const {
    if (isDest(operand))
      return {{op->getResult(0), BufferRelation::Equivalent}};
    return {};
  }
  /// Two buffers are the same or apart, and either way the copy is right.
  bool isNotConflicting(Operation *op, OpOperand *read, OpOperand *write,
                        const AnalysisState &) const {
    return read->getOwner() == op && write->getOwner() == op;
  }
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Value> source =
        getBuffer(rewriter, op->getOperand(0), options, state);
    FailureOr<Value> dest =
        getBuffer(rewriter, op->getOperand(1), options, state);
    if (failed(source) || failed(dest))
      return failure();
    memref::CopyOp::create(rewriter, op->getLoc(), *source, *dest);
    replaceOpWithBufferizedValues(rewriter, op, *dest);
    return success();
  }
};
} // namespace

void ingot::registerMapBufferization(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, fuse::FuseDialect *) {
    MapOp::attachInterface<MapModel>(*context);
    fuse::OwnOp::attachInterface<OwnModel>(*context);
    fuse::PinOp::attachInterface<PinModel>(*context);
  });
}
