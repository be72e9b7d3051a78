//===- AddInCache.cpp - Additions that need no round trip to memory -------===//

#include "passes/schedule/AddInCache.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ingot;

/// A GPU's atomic `f32` addition takes subnormal numbers for zero. From this
/// size of a term on, none can affect the sum or be the sum.
constexpr double SmallestAtomicTerm = 0x1p-100;

static bool isWrittenBetween(memref::LoadOp load, memref::StoreOp store) {
  if (load->getBlock() != store->getBlock())
    return true;
  return llvm::any_of(
      llvm::make_range(load->getIterator(), store->getIterator()),
      [&](Operation &op) {
        return !isMemoryEffectFree(&op) &&
               llvm::any_of(load.getMemRef().getUsers(), [&](Operation *user) {
                 return op.isAncestor(user) && !isa<memref::LoadOp>(user);
               });
      });
}

static void makeAtomic(memref::StoreOp store) {
  Operation *sum = store.getValue().getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::SubFOp>(sum) || !sum->hasOneUse())
    return;
  auto isOwnElement = [&](Value operand) {
    auto load = operand.getDefiningOp<memref::LoadOp>();
    return load && load->hasOneUse() && load.getMemRef() == store.getMemRef() &&
           llvm::equal(load.getIndices(), store.getIndices()) &&
           !isWrittenBetween(load, store);
  };
  unsigned own =
      isa<arith::AddFOp>(sum) && isOwnElement(sum->getOperand(1)) ? 1 : 0;
  if (!isOwnElement(sum->getOperand(own)))
    return;

  Emitter e(store.getLoc(), store);
  Val term = e(sum->getOperand(1 - own));
  auto branch = scf::IfOp::create(e, (abs(term) >= SmallestAtomicTerm).get(),
                                  /*withElseRegion=*/true);
  for (Operation *op :
       {sum->getOperand(own).getDefiningOp(), sum, store.getOperation()})
    op->moveBefore(branch.elseYield());
  e.setInsertionPoint(branch.thenYield());
  memref::AtomicRMWOp::create(e, arith::AtomicRMWKind::addf,
                              (isa<arith::SubFOp>(sum) ? -term : term).get(),
                              store.getMemRef(), store.getIndices());
}

void ingot::addInCache(fuse::MapOp map) {
  // A thread's own arrays have no atomics, and no need of them.
  for (memref::StoreOp store :
       llvm::to_vector(map.getBody()->getOps<memref::StoreOp>()))
    if (!map.getRegion().isAncestor(store.getMemRef().getParentRegion()))
      makeAtomic(store);
}
