//===- Threads.cpp - A GPU's threads, blocks and shared memory ------------===//

#include "passes/support/Threads.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace ingot;

Val ingot::allocateShared(Emitter &e, int64_t size, Type element) {
  auto space =
      gpu::AddressSpaceAttr::get(e.getContext(), gpu::AddressSpace::Workgroup);
  return e.make<memref::AllocaOp>(
      MemRefType::get({size}, element, AffineMap(), space));
}
