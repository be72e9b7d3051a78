//===- Loops.cpp - Loops that are sure to end -----------------------------===//

#include "dialects/support/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ingot;

constexpr StringLiteral FiniteAttr = "ingot.finite";

void ingot::markFinite(Operation *loop) {
  loop->setAttr(FiniteAttr, UnitAttr::get(loop->getContext()));
}

bool ingot::mayRunForever(Operation *root) {
  return root
      ->walk([](scf::WhileOp loop) {
        return loop->hasAttr(FiniteAttr) ? WalkResult::advance()
                                         : WalkResult::interrupt();
      })
      .wasInterrupted();
}

Val ingot::searchNear(Val begin, Val end, function_ref<Val(Val)> isPast) {
  Emitter &e = begin.getEmitter();
  Vals bounds = e.whileLoop(
      {begin, begin},
      [&](ArrayRef<Val> now) { return (now[1] < end) & !isPast(now[1]); },
      [&](ArrayRef<Val> now) -> Vals {
        return {now[1] + 1, minimum(2 * now[1] - begin + 1, end)};
      });
  markFinite(bounds[0].get().getDefiningOp());
  return e.search(bounds[0], bounds[1], isPast);
}
