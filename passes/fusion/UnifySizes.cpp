//===- UnifySizes.cpp - One name for sizes that must be equal -------------===//

#include "passes/Passes.h"

#include "dialects/host/HostOps.h"
#include "passes/support/Cleanup.h"

#include "mlir/IR/Matchers.h"

namespace ingot {
#define GEN_PASS_DEF_UNIFYSIZES
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Whether `a` is the better name of two equal sizes.
static bool isPreferred(Value a, Value b) {
  if (matchPattern(a, m_Constant()) || matchPattern(b, m_Constant()))
    return !matchPattern(b, m_Constant());
  Operation *first = a.getDefiningOp();
  Operation *second = b.getDefiningOp();
  return !first || (second && first->isBeforeInBlock(second));
}

/// If `check` makes two sizes equal, uses one for both from there on.
static void unifyAfter(host::RequireOp check) {
  auto compare = check.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq ||
      !compare.getLhs().getType().isIndex())
    return;
  Value kept = compare.getLhs();
  Value dropped = compare.getRhs();
  if (matchPattern(kept, m_Constant()) && matchPattern(dropped, m_Constant()))
    return;
  if (!isPreferred(kept, dropped))
    std::swap(kept, dropped);
  dropped.replaceUsesWithIf(kept, [&](OpOperand &use) {
    return check->isBeforeInBlock(
        check->getBlock()->findAncestorOpInBlock(*use.getOwner()));
  });
}

namespace {
struct UnifySizesPass : ingot::impl::UnifySizesBase<UnifySizesPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!host::isKernel(kernel))
      return;
    Block &body = kernel.front();
    hoistPrologue(body);
    simplify(kernel);
    for (auto check : body.getOps<host::RequireOp>())
      unifyAfter(check);
    simplify(kernel);

    DenseSet<Value> checked;
    for (auto check :
         llvm::make_early_inc_range(body.getOps<host::RequireOp>()))
      if (matchPattern(check.getCondition(), m_One()) ||
          !checked.insert(check.getCondition()).second)
        check.erase();
  }
};
} // namespace
