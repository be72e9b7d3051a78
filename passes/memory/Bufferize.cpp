//===- Bufferize.cpp - Writing in place where that is right ---------------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/IR/IRMapping.h"
#include "passes/fusion/Destinations.h"
#include "passes/memory/Links.h"

namespace ingot {
#define GEN_PASS_DEF_BUFFERIZE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace mlir::bufferization;
using namespace ingot;
using fuse::MapOp;

/// Gives every use of a `tensor.empty` an allocation of its own, so that
/// sharing one is never mistaken for a conflict.
static void allocateEmptyTensors(func::FuncOp kernel) {
  kernel.walk([](tensor::EmptyOp empty) {
    for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
      OpBuilder builder(use.getOwner());
      // Errors point at an array, and a merged map has the places of several.
      Location location = use.getOwner()->getLoc();
      if (isa<FusedLoc>(location))
        location = empty.getLoc();
      use.set(AllocTensorOp::create(builder, location, empty.getType(),
                                    empty.getDynamicSizes()));
    }
    empty.erase();
  });
}

/// Has each region leave a tensor in the buffer that it came in, by a copy if
/// need be, so that no loop or branch allocates what outlives it.
static void pinYields(func::FuncOp kernel) {
  SmallVector<std::pair<OpOperand *, Value>> pins;
  kernel.walk([&](scf::YieldOp yield) {
    for (OpOperand &yielded : yield->getOpOperands())
      if (isa<TensorType>(yielded.get().getType()))
        pins.emplace_back(&yielded, findChainStart(yielded));
  });
  for (auto [yielded, start] : pins)
    if (yielded->get() != start) {
      OpBuilder builder(yielded->getOwner());
      yielded->set(fuse::PinOp::create(builder, yielded->get().getLoc(),
                                       start.getType(), yielded->get(), start));
    }
}

/// The analysis is cubic in the number of branches and loops that change one
/// buffer in turn. So after many, the array moves to a new one.
static void cutLongChains(func::FuncOp kernel, const AnalysisState &state) {
  constexpr int LongestChain = 24;
  DenseMap<Operation *, int> lengths;
  kernel.walk([&](fuse::OwnOp own) {
    if (own->getParentOfType<MapOp>())
      return;
    Value source = own->getOperand(0);
    while (isa<OpResult>(source) && !source.getDefiningOp<fuse::OwnOp>()) {
      AliasingOpOperandList aliases = state.getAliasingOpOperands(source);
      if (aliases.getNumAliases() == 0)
        break;
      source = aliases.begin()->opOperand->get();
    }
    int length = lengths.lookup(source.getDefiningOp()) + 1;
    lengths[own] = length % LongestChain;
    if (length < LongestChain)
      return;
    OpBuilder builder(own);
    own->setOperand(0,
                    AllocTensorOp::create(builder, own.getLoc(),
                                          cast<RankedTensorType>(own.getType()),
                                          ValueRange(), own->getOperand(0)));
  });
}

/// Stops `op` from carrying the buffers that come out of it as they went in.
static void dropPinnedBuffers(Operation *op) {
  if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    return;
  BitVector dropped(op->getNumResults());
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  Block &last = op->getRegions().back().empty()
                    ? op->getRegion(0).front()
                    : op->getRegions().back().front();
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    auto getCarried = [&](Region &region) {
      return region.getArguments().take_back(dropped.size())[number];
    };
    if (!isa<MemRefType>(result.getType()) ||
        last.getTerminator()->getOperand(number) !=
            (loop ? getCarried(*last.getParent())
                  : op->getRegion(0).front().getTerminator()->getOperand(
                        number)))
      continue;
    dropped.set(number);
    Value buffer = loop ? loop.getInits()[number]
                        : last.getTerminator()->getOperand(number);
    result.replaceAllUsesWith(buffer);
    for (Region &region : op->getRegions())
      if (loop)
        getCarried(region).replaceAllUsesWith(buffer);
  }
  if (dropped.none())
    return;
  // Each list ends with an entry for each result.
  auto atEndOf = [&](unsigned size) {
    BitVector marks(size);
    for (unsigned number : dropped.set_bits())
      marks.set(size - dropped.size() + number);
    return marks;
  };
  for (Region &region : op->getRegions()) {
    Operation *terminator = region.front().getTerminator();
    terminator->eraseOperands(atEndOf(terminator->getNumOperands()));
    if (loop)
      region.front().eraseArguments(atEndOf(region.getNumArguments()));
  }
  if (loop)
    op->eraseOperands(atEndOf(op->getNumOperands()));
  IRRewriter(op->getContext()).eraseOpResults(op, dropped);
}

static void convertToMap(memref::CopyOp copy) {
  if (copy.getSource() != copy.getTarget()) {
    Emitter e(copy.getLoc(), copy);
    SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
        e, e.getLoc(), memref::getMixedSizes(e, e.getLoc(), copy.getTarget()));
    MapOp map = fuse::emitMap(e, sizes, {}, {}, [&](ArrayRef<Val> point) {
      memref::StoreOp::create(e, e.load(copy.getSource(), point).get(),
                              copy.getTarget(), toValues(point));
      return Vals();
    });
    map.setApart("it copies an array that could not be changed in place");
  }
  copy.erase();
}

/// Makes one map of a nest of loops that have `fuse::ParallelAttr`.
static WalkResult convertParallelLoops(scf::ForOp outer) {
  if (!outer->hasAttr(fuse::ParallelAttr))
    return WalkResult::advance();
  SmallVector<scf::ForOp> nest;
  outer.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (loop->hasAttr(fuse::ParallelAttr))
      nest.push_back(loop);
  });
  Emitter e(outer.getLoc(), outer);
  auto extents = llvm::map_to_vector(
      nest, [](scf::ForOp loop) -> Value { return loop.getUpperBound(); });
  fuse::emitMap(e, extents, {}, {}, [&](ArrayRef<Val> point) {
    IRMapping mapping;
    for (auto [loop, index] : llvm::zip_equal(nest, point)) {
      mapping.map(loop.getInductionVar(), index.get());
      for (Operation &op : loop.getBody()->without_terminator())
        if (!op.hasAttr(fuse::ParallelAttr))
          e.clone(op, mapping);
    }
    return Vals();
  });
  outer.erase();
  return WalkResult::skip();
}

namespace {
struct BufferizePass : ingot::impl::BufferizeBase<BufferizePass> {
  // The models of `tensor` load `linalg`, which a kernel that is found in the
  // cache should not wait for.
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    arith::registerBufferizableOpInterfaceExternalModels(registry);
    scf::registerBufferizableOpInterfaceExternalModels(registry);
    tensor::registerBufferizableOpInterfaceExternalModels(registry);
    registerMapBufferization(registry);
  }
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!host::isKernel(kernel))
      return;
    pinYields(kernel);
    allocateEmptyTensors(kernel);
    OneShotBufferizationOptions options;
    // The workspace aligns its own, and on the stack padding would be waste.
    options.bufferAlignment = 0;
    cutLongChains(kernel, AnalysisState(options));
    markLinks(kernel);
    BufferizationState state;
    if (failed(runOneShotBufferize(kernel, options, state)))
      return signalPassFailure();
    unmarkLinks(kernel);
    simplify(kernel);
    kernel.walk(dropPinnedBuffers);
    kernel.walk(convertToMap);
    kernel.walk<WalkOrder::PreOrder>(convertParallelLoops);
    simplify(kernel);
  }
};
} // namespace
