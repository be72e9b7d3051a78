//===- ExpandGpuModule.cpp - Upstream's ops in terms of simpler ones ------===//

#include "codegen/lower/Lowering.h"

#include "dialects/support/Emitter.h"
#include "passes/support/Threads.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace ingot {
#define GEN_PASS_DEF_EXPANDGPUMODULE
#include "codegen/lower/Lowering.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Upstream would call its run-time library, which a GPU does not have.
static void expandCopy(memref::CopyOp copy) {
  if (!isa<MemRefType>(copy.getSource().getType()) ||
      !isa<MemRefType>(copy.getTarget().getType()))
    return;
  Emitter e(copy.getLoc(), copy);
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      e, e.getLoc(), memref::getMixedSizes(e, e.getLoc(), copy.getSource()));
  SmallVector<Value> zeros(sizes.size(), e.index(0));
  SmallVector<Value> ones(sizes.size(), e.index(1));
  scf::buildLoopNest(
      e, e.getLoc(), zeros, sizes, ones,
      [&](OpBuilder &b, Location location, ValueRange index) {
        Value element =
            memref::LoadOp::create(b, location, copy.getSource(), index);
        memref::StoreOp::create(b, location, element, copy.getTarget(), index);
      });
  copy.erase();
}

static void addVectorPatterns(RewritePatternSet &patterns) {
  using namespace vector;
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorRankReducingFMAPattern(patterns);
}

namespace {
struct ExpandGpuModulePass
    : ingot::impl::ExpandGpuModuleBase<ExpandGpuModulePass> {
  void runOnOperation() override {
    getOperation().walk(expandCopy);
    RewritePatternSet patterns(&getContext());
    populateGpuRewritePatterns(patterns);
    populateGpuBreakDownSubgroupReducePatterns(patterns);
    populateGpuLowerSubgroupReduceToShufflePatterns(patterns, WarpSize);
    memref::populateExpandStridedMetadataPatterns(patterns);
    populateAffineToStdConversionPatterns(patterns);
    addVectorPatterns(patterns);
    // Whatever is left over, lowering reports.
    std::ignore = applyPatternsGreedily(
        getOperation(), std::move(patterns),
        GreedyRewriteConfig().setRegionSimplificationLevel(
            GreedySimplifyRegionLevel::Normal));
  }
};
} // namespace
