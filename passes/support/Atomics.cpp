//===- Atomics.cpp - Atomic updates of memory -----------------------------===//

#include "passes/support/Atomics.h"

#include "dialects/support/Emitter.h"

using namespace mlir;
using namespace ingot;

void ingot::dropAtomic(memref::AtomicRMWOp atomic) {
  Emitter e(atomic.getLoc(), atomic);
  Value old = e.load(atomic.getMemref(), e.wrap(atomic.getIndices()));
  memref::StoreOp::create(e,
                          arith::getReductionOp(atomic.getKind(), e, e.getLoc(),
                                                old, atomic.getValue()),
                          atomic.getMemref(), atomic.getIndices());
  atomic.erase();
}
