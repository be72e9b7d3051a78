//===- MaskAdditions.cpp - Skipping the points that add nothing -----------===//

#include "passes/schedule/MaskAdditions.h"

#include "passes/support/Cleanup.h"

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

/// Whether computing `values` takes a read that is not in `known`.
static bool readsBeyond(fuse::MapOp map, ValueRange values,
                        const SetVector<Value> &known) {
  SetVector<Value> inputs(llvm::from_range, values);
  fuse::addDependencies(map, inputs);
  return llvm::any_of(inputs, [&](Value input) {
    return input.getDefiningOp<memref::LoadOp>() && !known.contains(input);
  });
}

void ingot::maskAdditions(fuse::MapOp map) {
  Block &body = *map.getBody();
  SmallVector<Value> masks;
  SmallVector<Value> addresses;
  SetVector<Value> unconditional;
  for (Operation &op : body.without_terminator()) {
    if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op)) {
      SmallVector<Value> own = findMasks(atomic.getValue());
      if (addresses.empty())
        masks = own;
      llvm::erase_if(
          masks, [&](Value mask) { return !llvm::is_contained(own, mask); });
      if (masks.empty() || !isAddition(atomic))
        return;
      llvm::append_range(addresses, atomic.getIndices());
    } else if (auto check = dyn_cast<fuse::CheckOp>(op)) {
      if (!check.getOfIndex())
        unconditional.insert_range(check.getOperands());
    } else if (!wouldOpBeTriviallyDead(&op) ||
               isa<fuse::ReduceOp, fuse::ScanOp, fuse::LocateOp,
                   fuse::ReduceLineOp>(op)) {
      return;
    }
  }
  if (masks.empty())
    return;
  unconditional.insert(masks.back());
  fuse::addDependencies(map, unconditional);
  // The test that an index is in range is such a mask too, and saves nothing.
  if (!readsBeyond(map, addresses, unconditional))
    return;

  // An index that is read in any case is checked in any case.
  SmallPtrSet<Operation *, 4> staying;
  for (auto check : body.getOps<fuse::CheckOp>())
    if (!readsBeyond(map, check.getOperands(), unconditional) &&
        !map.getAxesOf(check.getOperands())
             .test(map.getAxesOf(unconditional.getArrayRef())))
      staying.insert(check);
  for (Operation *check : staying)
    unconditional.insert_range(check->getOperands());
  fuse::addDependencies(map, unconditional);

  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  Emitter e(map.getLoc(), body.getTerminator());
  auto branch = scf::IfOp::create(e, masks.back(), /*withElseRegion=*/false);
  branch->setAttr(MaskAttr, e.getUnitAttr());
  for (Operation *op : ops)
    if (!staying.contains(op) &&
        llvm::none_of(op->getResults(), [&](Value result) {
          return unconditional.contains(result);
        }))
      op->moveBefore(branch.thenYield());
  masks.back().replaceUsesWithIf(
      Emitter(map.getLoc(), map).boolean(true),
      [&](OpOperand &use) { return branch->isProperAncestor(use.getOwner()); });
}
