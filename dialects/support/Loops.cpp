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

void ingot::forEachInLines(Val begin, Val end, ArrayRef<Partition> partitions,
                           function_ref<void(Val, ArrayRef<Val>)> visit) {
  Emitter &e = begin.getEmitter();
  Vals start{begin};
  for (const Partition &lines : partitions)
    start.push_back(
        e.search(e.index(0), maximum(lines.count - 1, 0),
                 [&](Val line) { return lines.getOffset(line + 1) > begin; }));
  Vals last = e.whileLoop(
      start, [&](ArrayRef<Val> now) { return now[0] < end; },
      [&](ArrayRef<Val> now) {
        Val first = now.consume_front();
        Vals ends;
        Val stop = end;
        for (auto [lines, line] : llvm::zip_equal(partitions, now)) {
          ends.push_back(
              select(line + 1 < lines.count, lines.getOffset(line + 1), end));
          stop = minimum(ends.back(), stop);
        }
        e.forRange(first, stop, [&](Val position) { visit(position, now); });
        Vals next{stop};
        for (auto [line, lineEnd] : llvm::zip_equal(now, ends))
          next.push_back(line + equal(lineEnd, stop).to(line.getType()));
        return next;
      });
  markFinite(last[0].get().getDefiningOp());
}
