//===- Lifetimes.cpp - When each buffer is in use -------------------------===//

#include "passes/analysis/Lifetimes.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace ingot;

Lifetimes::Lifetimes(Operation *root, bool (*isOneStep)(Operation *))
    : isOneStep(isOneStep) {
  number(root, /*entersRegions=*/true);
}

void Lifetimes::number(Operation *op, bool entersRegions) {
  size_t first = steps.size();
  steps[op] = {};
  if (entersRegions)
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        number(&inner, !isOneStep(&inner));
  steps[op] = {first, steps.size() - 1};
}

void Lifetimes::extend(StepRange &life, Operation *alloc, Value buffer) const {
  for (Operation *user : buffer.getUsers()) {
    for (Value view : user->getResults())
      if (isa<MemRefType>(view.getType()) && isNumbered(user))
        extend(life, alloc, view);
    // A use in a loop that the buffer is not made in lasts for that whole loop.
    Operation *span = user;
    for (Operation *op = user; !op->isAncestor(alloc); op = op->getParentOp())
      if (isOneStep(op) || isa<LoopLikeOpInterface>(op))
        span = op;
    life.first = std::min(life.first, steps.at(span).first);
    life.last = std::max(life.last, steps.at(span).last);
  }
}

StepRange Lifetimes::find(memref::AllocOp alloc) const {
  StepRange life;
  if (isNumbered(alloc))
    extend(life, alloc, alloc);
  return life;
}
