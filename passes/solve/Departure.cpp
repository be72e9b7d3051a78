//===- Departure.cpp - Leaving a root, without finding it again -----------===//
//
// The handler gets the end of the bracket at which the condition is still
// false, so the root then lies just ahead. A probe along the new path tells
// whether the trajectory goes on through it or turns back. The level is *held*
// on that side for as long as rounding could put it on the other. A root that
// comes while it is held is the start of a pile-up.
//
//===----------------------------------------------------------------------===//

#include "passes/solve/Constraints.h"
#include "passes/solve/Crossing.h"

#include <cmath>

using namespace mlir;

namespace ingot::ode {

/// Noise is measured by moving the level's inputs this many roundings.
constexpr int NoiseProbe = 1024;
/// In steps.
constexpr int LongestHold = 16;

bool Crossing::isPassive() {
  Block &handler = op.getHandler().front();
  return llvm::all_of(
      handler.getArguments().drop_front(), [&](BlockArgument state) {
        unsigned number = state.getArgNumber();
        return handler.back().getOperand(number) == state ||
               (op.getParentOp().getBody().getArgument(number).use_empty() &&
                op.getLevel().getArgument(number).use_empty());
      });
}

/// Moving all inputs at once would hide the noise of a difference. Each round
/// moves those whose number has a certain bit, so any two are apart in some.
Val Crossing::measureNoise(Val value) const {
  Type real = model.getReal();
  Val count = e.index(1);
  for (Val state : now.states)
    count = countElements(state) + count;
  Vals last = e.whileLoop(
      {e.index(1), e.real(real, 0)},
      [&](ArrayRef<Val> round) { return round[0] <= count; },
      [&](ArrayRef<Val> round) -> Vals {
        States moved = scaleElements(
            join({now.time.to(real)}, now.states), [&](Val number) {
              return select(equal((number + 1) & round[0], 0), e.real(real, 1),
                            1 + NoiseProbe * getEpsilon(real));
            });
        Val other =
            evaluate(moved.front(), States(ArrayRef(moved).drop_front()));
        return {round[0] * 2, greater(abs(other - value), round[1])};
      });
  return last[1] / NoiseProbe;
}

Crossing::Heading Crossing::findHeading(const Span &span, Val onRoot, Val noise,
                                        Val margin) {
  Type clock = now.time.getType();
  Val onward = -copySign(1, root.side);
  // The probe goes ever further, until what it finds is more than rounding.
  Val reach = greater(span.getResolution(),
                      std::sqrt(getEpsilon(model.getReal())) / NoiseMargin);
  Val change = e.real(model.getReal(), 0);
  Val passes = e.boolean(false);
  Val isClear = passes;
  States rates = findRates(model, now.time, now.states, now.slope);
  Locals::Scope scope(locals, {&reach, &change, &passes, &isClear});
  locals.whileLoop(
      [&] { return (!isClear) & (reach < 1); },
      [&] {
        reach = lesser(NoiseMargin * reach, 1);
        Val h = reach * span.size;
        Val later = now.time + h.to(clock);
        States moved = advance(now.states, h, rates);
        States turn = subtract(
            findRates(model, later, moved, model.getSlope(later, moved)),
            rates);
        States middle = advance(now.states, 0.5 * h, turn);
        auto probe = [&](Val by) {
          return evaluate(now.time + by.to(clock), advance(middle, by, rates)) -
                 onRoot;
        };
        Val ahead = probe(h);
        Val behind = probe(-h);
        behind = select(equal(behind, behind), behind, -ahead);
        change = 0.5 * (ahead - behind);
        // What has no speed of its own, but only sinks, has not
        // passed.
        passes = (onward * (onRoot + ahead) > 4 * noise) &
                 (4 * onward * change > abs(ahead + behind));
        isClear = passes | (greater(abs(change), abs(ahead)) > margin);
      });
  if (isPassive())
    passes = isClear & (onward * change > -noise);
  // Where a whole step is too short to tell, the level is taken to go on as it
  // did.
  Val beyond = greater(NoiseMargin * noise / abs(change), 0);
  return {passes, equal(change, 0) & !isClear,
          select(isClear, reach * lesser(margin / abs(change), 1),
                 lesser(beyond, LongestHold))};
}

void Crossing::resume(const Span &span, Val fraction, Val hasFired,
                      Val before) {
  Type real = model.getReal();
  Val start = level;
  Val after = evaluate(now.time, now.states);
  if (model.hasNoise()) {
    level = after;
    return;
  }
  Val isHeld = equal(after, before) &
               ((holdEnd - now.time) / (span.end - span.start) > 0);
  level = settle(after, isHeld);
  holdEnd = select(isHeld, holdEnd, NaN);

  // Another event may have stopped the trajectory just short of making this
  // condition false, as `x < 0` does to `x > 0`.
  bool mayShareRoot = !op.getEither() &&
                      !llvm::hasSingleElement(op->getBlock()->getOps<WhenOp>());
  Val wasFalling = e.boolean(mayShareRoot) & (!hasFired) &
                   equal(after, before) & (after >= 0) & (start > after);
  locals.ifThen(hasFired | wasFalling, [&] {
    Val least = span.getResolution();
    Val quantum =
        select(hasFired, root.quantum,
               2 * (start - after) * least / greater(fraction, least));
    Val noise = measureNoise(after);
    Val blur = greater(quantum, noise);
    // A handler that moves the level away, as a reset does, needs no hold.
    locals.ifThen(
        abs(after) <= greater(select(hasFired, abs(before), 0), 2 * blur), [&] {
          root.side = select(hasFired, root.side, -1);
          Val margin = greater(NoiseMargin * blur, 2 * abs(after));
          auto [passes, isStill, reach] =
              findHeading(span, after, noise, margin);
          Val held = greater(reach, NoiseMargin * least) * span.size;
          holdEnd = select(passes & !hasFired, NaN,
                           now.time + held.to(now.time.getType()));
          Val isResting = equal(after, 0) & isStill;
          level =
              copySign(greater(select(isResting, 0, margin), getTiniest(real)),
                       select(passes & hasFired, -root.side, root.side));
        });
  });
}

} // namespace ingot::ode
