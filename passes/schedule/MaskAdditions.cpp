//===- MaskAdditions.cpp - Skipping the points that add nothing -----------===//

#include "passes/schedule/MaskAdditions.h"

#include "passes/support/Atomics.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;

/// The conditions without which `term` is zero, outermost first.
static SmallVector<Value> findMasks(Value term) {
  SmallVector<Value> masks;
  while (Operation *op = term.getDefiningOp()) {
    if (auto choice = dyn_cast<arith::SelectOp>(op)) {
      if (!matchPattern(choice.getFalseValue(), m_Zero()) &&
          !matchPattern(choice.getFalseValue(), m_AnyZeroFloat()))
        break;
      masks.push_back(choice.getCondition());
      term = choice.getTrueValue();
    } else if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp,
                   arith::TruncIOp, arith::TruncFOp, arith::SIToFPOp,
                   arith::NegFOp>(op)) {
      term = op->getOperand(0);
    } else {
      break;
    }
  }
  return masks;
}

/// Whether `check` passes wherever `mask` is false, as `ingot-defer-checks`
/// arranges.
static bool isMasked(fuse::CheckOp check, Value mask) {
  auto test = check.getCondition().getDefiningOp<arith::CmpIOp>();
  return test && test.getPredicate() == arith::CmpIPredicate::eq &&
         matchPattern(test.getRhs(), m_Zero()) &&
         llvm::is_contained(findMasks(test.getLhs()), mask);
}

/// The innermost mask of all the additions, if the body does nothing else but
/// check.
static Value findCommonMask(Block &body) {
  std::optional<SmallVector<Value>> masks;
  for (Operation &op : body.without_terminator()) {
    if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
        atomic && isAddition(atomic)) {
      SmallVector<Value> own = findMasks(atomic.getValue());
      if (masks)
        llvm::erase_if(
            own, [&](Value mask) { return !llvm::is_contained(*masks, mask); });
      masks = own;
    } else if (!isa<fuse::CheckOp>(op) &&
               (isa<fuse::FuseDialect>(op.getDialect()) ||
                !wouldOpBeTriviallyDead(&op))) {
      return {};
    }
  }
  return masks && !masks->empty() ? masks->back() : Value();
}

void ingot::maskAdditions(fuse::MapOp map) {
  Block &body = *map.getBody();
  Value mask = findCommonMask(body);
  if (!mask)
    return;
  SetVector<Value> unconditional;
  unconditional.insert(mask);
  for (auto check : body.getOps<fuse::CheckOp>())
    if (!isMasked(check, mask))
      unconditional.insert_range(check.getOperands());
  fuse::addDependencies(map, unconditional);

  // The test that an index is in range is such a mask too, and saves nothing.
  SetVector<Value> addresses;
  for (auto atomic : body.getOps<memref::AtomicRMWOp>())
    addresses.insert_range(atomic.getIndices());
  fuse::addDependencies(map, addresses);
  if (llvm::none_of(addresses, [&](Value input) {
        return input.getDefiningOp<memref::LoadOp>() &&
               !unconditional.contains(input);
      }))
    return;

  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  Emitter e(map.getLoc(), body.getTerminator());
  auto branch = scf::IfOp::create(e, mask, /*withElseRegion=*/false);
  branch->setAttr(MaskAttr, e.getUnitAttr());
  for (Operation *op : ops) {
    auto check = dyn_cast<fuse::CheckOp>(op);
    if (check ? isMasked(check, mask)
              : llvm::none_of(op->getResults(), [&](Value result) {
                  return unconditional.contains(result);
                }))
      op->moveBefore(branch.thenYield());
  }
}
