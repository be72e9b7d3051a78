//===- Lines.cpp - What the schedules of sparse lines share ---------------===//

#include "passes/schedule/Lines.h"

#include "dialects/support/Loops.h"
#include "passes/schedule/Outline.h"
#include "passes/support/Bits.h"
#include "passes/support/Warp.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// A warp takes about as long to share a range as a thread to do one this long.
constexpr int64_t LongestOwnRange = 48;

static Val getLane(Emitter &e) { return getThread(e) & (WarpSize - 1); }

Val Lines::getOffset(Val line) const {
  return e.inlineBlock(offsets.front(), minimum(line, count).get())[0];
}

Val Lines::find(Val position) const {
  return e.search(e.index(0), getLast(),
                  [&](Val line) { return getOffset(line + 1) > position; });
}

Val Lines::findInWarp(Val position) const {
  return searchInWarp(getLast(),
                      [&](Val line) { return getOffset(line + 1) > position; });
}

Val Lines::findAfter(Val position, Val earlier) const {
  return searchNear(earlier, getLast(),
                    [&](Val line) { return getOffset(line + 1) > position; });
}

Val ingot::searchInWarp(Val end, function_ref<Val(Val)> isPast) {
  Emitter &e = end.getEmitter();
  return e.whileLoop(
      {e.index(0), end},
      [](ArrayRef<Val> range) { return range[0] < range[1]; },
      [&](ArrayRef<Val> range) -> Vals {
        Val step = (range[1] - range[0] + (WarpSize - 1)) >> 5;
        Val probe = minimum(range[0] + (getLane(e) + 1) * step, range[1]) - 1;
        Val passed = countOnes(ballot(!isPast(probe))).to(e.getIndexType());
        Val low = minimum(range[0] + passed * step, range[1]);
        return {low, minimum(low + step - 1, range[1])};
      })[0];
}

Vals ingot::combineInWarp(const Monoid &monoid, Val begin, Val end,
                          function_ref<Vals(Val)> load) {
  Emitter &e = begin.getEmitter();
  Type type = begin.getType();
  auto combineRange = [&](Val from, Val to, int64_t step) {
    return e.forRange(from, to, e.integer(type, step), monoid.identities,
                      [&](Val at, ArrayRef<Val> sums) {
                        return monoid.combine(sums, load(at));
                      });
  };
  Val isLong = end - begin > LongestOwnRange;
  Vals state = combineRange(begin, select(isLong, begin, end), 1);
  state.push_back(ballot(isLong));
  state = e.whileLoop(
      state, [](ArrayRef<Val> now) { return notEqual(now.back(), 0); },
      [&](ArrayRef<Val> now) {
        Val waiting = now.consume_back();
        Val owner = e.make<math::CountTrailingZerosOp>(waiting);
        Type word = type.isIndex() ? e.getI64Type() : type;
        Vals range = shuffle({begin.to(word), end.to(word)},
                             gpu::ShuffleMode::IDX, owner);
        Vals sums =
            reduceInWarp(combineRange(range[0].to(type) + getLane(e).to(type),
                                      range[1].to(type), WarpSize),
                         monoid);
        Vals next =
            selectEach(equal(getLane(e).to(owner.getType()), owner), sums, now);
        next.push_back(waiting & (waiting - 1));
        return next;
      });
  state.pop_back();
  return state;
}
