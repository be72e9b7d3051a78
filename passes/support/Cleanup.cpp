//===- Cleanup.cpp - Tidying that several passes share --------------------===//

#include "passes/support/Cleanup.h"

#include "dialects/support/Emitter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

void ingot::foldOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (op->getNumRegions() != 0 || op->hasTrait<OpTrait::ConstantLike>())
      return;
    rewriter.setInsertionPoint(op);
    SmallVector<Value> folded;
    if (succeeded(rewriter.tryFold(op, folded)) && !folded.empty())
      rewriter.replaceOp(op, folded);
  });
}

void ingot::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

void ingot::simplify(Operation *root) {
  foldOps(root);
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  eraseDeadOps(root);
}
