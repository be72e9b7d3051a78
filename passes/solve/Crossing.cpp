//===- Crossing.cpp - Finding the times of an `ode.when` ------------------===//

#include "passes/solve/Crossing.h"

using namespace mlir;

namespace ingot::ode {

/// No period fits all the gaps between these.
constexpr double SampleFractions[] = {0.236068, 0.541381, 0.754878};
/// A level is taken to stray from its chord by no more than this many times
/// what the samples show. For a parabola, 4.1 would do.
constexpr double BendMargin = 32;
/// A part of a step is not cut further once it is this small beside its
/// distance from the start, nor after so many tests.
constexpr double SmallestPart = 0x1p-20;
constexpr int MostTests = 256;
/// After so many secants, narrowing goes on by halves.
constexpr int MostSecants = 16;

Crossing::Crossing(Locals &locals, const Model &model, WhenOp op, Val &level,
                   const Position &now)
    : locals(locals), e(locals.getEmitter()), model(model), op(op),
      level(level), now(now), holdEnd(e.real(now.time.getType(), NaN)) {
  level = evaluate(now.time, now.states);
  locals.add({&holdEnd});
}

Val Crossing::evaluate(Val time, const States &states) const {
  return model.evaluate(WhenOp(op).getLevel(), time, states)[0];
}

/// How far the level may stray from the chord between `start` and `end`.
static Val estimateBend(Val start, Val end, ArrayRef<double> fractions,
                        function_ref<Val(double)> sample) {
  Val most;
  for (double fraction : fractions) {
    Val gap = abs(sample(fraction) - (1 - fraction) * start - fraction * end);
    most = most.isNull() ? gap : greater(gap, most);
  }
  return BendMargin * most;
}

Val Crossing::screen(const Step &step, Val start, Val end, bool isHasty) const {
  const Span &span = step.getSpan();
  Val bend = estimateBend(
      start, end, isHasty ? ArrayRef(SampleFractions[1]) : SampleFractions,
      [&](double fraction) {
        return evaluate(span.getTime(e.real(model.getReal(), fraction)),
                        step.sketch(fraction));
      });
  // A root may lie on the way out of the level's domain, as that of a
  // logarithm.
  return (equal(start, start) & !(start * end > 0)) | (bend > abs(start)) |
         (bend > abs(end));
}

//===----------------------------------------------------------------------===//
// Roots
//===----------------------------------------------------------------------===//

Val Crossing::settle(Val value, Val isHeld) const {
  // One that came to rest on its root keeps the side that it came from.
  Val isResting =
      equal(value, 0) & equal(abs(level), getTiniest(model.getReal()));
  return select((isHeld & (abs(value) <= abs(level))) | isResting, level,
                value);
}

Val Crossing::sample(const Interpolant &path, Val fraction) const {
  return settle(
      evaluate(path.getSpan().getTime(fraction), path.evaluate(fraction)),
      fraction < heldFraction);
}

Val Crossing::fires(const Bracket &bracket) const {
  Val rises = (bracket.atLow < 0) & (bracket.atHigh >= 0);
  return WhenOp(op).getEither()
             ? rises | ((bracket.atLow > 0) & (bracket.atHigh <= 0))
             : rises;
}

Val Crossing::turnsBack(const Interpolant &path, const Bracket &bracket) const {
  auto [low, high, atLow, atHigh] = bracket;
  Val isLowNearer = abs(atLow) < abs(atHigh);
  Val inset = (high - low) * (model.getReal().isF32() ? 0x1p-10 : 0x1p-20);
  Val inside = sample(path, select(isLowNearer, low + inset, high - inset));
  return (inside < lesser(atLow, atHigh)) | (inside > greater(atLow, atHigh));
}

Val Crossing::isolate(const Interpolant &path, Bracket &bracket) {
  auto &[low, high, atLow, atHigh] = bracket;
  Val atEnd = atHigh;
  Val isFound = e.boolean(false);
  Val tests = e.integer(e.getI32Type(), 0);
  Locals::Scope scope(locals, {&isFound, &tests});
  locals.whileLoop(
      [&] { return (low < 1) & !isFound; },
      [&] {
        Val width = high - low;
        Val inner, atInner;
        Val bend =
            estimateBend(atLow, atHigh, SampleFractions, [&](double fraction) {
              Val point = width * fraction + low;
              Val value = sample(path, point);
              if (inner.isNull())
                std::tie(inner, atInner) = std::pair(point, value);
              return value;
            });
        tests = tests + 1;
        Val isBent = (bend > lesser(abs(atLow), abs(atHigh))) &
                     ((bend > abs(atHigh - atLow)) | turnsBack(path, bracket));
        isBent = (isBent | (equal(atLow, atLow) & notEqual(atHigh, atHigh))) &
                 (tests < MostTests) &
                 (width > greater(4 * resolution, SmallestPart * high));
        isFound = (!isBent) & fires(bracket);
        locals.ifThen((!isBent) & !isFound, [&] {
          low = high;
          atLow = atHigh;
          high = select(tests < MostTests, lesser(3 * width + low, 1), 1);
          atHigh = select(equal(high, 1), atEnd, sample(path, high));
        });
        high = select(isBent, inner, high);
        atHigh = select(isBent, atInner, atHigh);
      });
  return isFound;
}

void Crossing::narrow(const Interpolant &path, Bracket &bracket) {
  auto &[low, high, atLow, atHigh] = bracket;
  // The secant goes through these, of which one halves while its end stays.
  Val lowWeight = atLow;
  Val highWeight = atHigh;
  Val wasPast = e.boolean(false);
  // A guess keeps this far from both ends, so that the last closes the bracket.
  Val margin = resolution * 0.5;
  Val count = e.integer(e.getI32Type(), 0);
  Locals::Scope scope(locals,
                      {&lowWeight, &highWeight, &wasPast, &margin, &count});
  locals.whileLoop(
      [&] { return high - low > resolution; },
      [&] {
        Val width = high - low;
        Val clearance = select(count < MostSecants, lesser(margin, 0.5 * width),
                               0.5 * width);
        Val guess = lowWeight / (lowWeight - highWeight) * width + low;
        guess = lesser(greater(guess, low + clearance), high - clearance);
        Val value = sample(path, guess);
        Val isPast = select(atLow < 0, value >= 0, value <= 0);
        Val decay = select(equal(isPast, wasPast) & (count > 0), 0.5,
                           e.real(value.getType(), 1));
        // Rounding can make a level zero over a stretch, which secants cannot
        // cross.
        margin = select(equal(value, 0), NoiseMargin * margin, margin);
        low = select(isPast, low, guess);
        high = select(isPast, guess, high);
        atLow = select(isPast | notEqual(value, value), atLow, value);
        atHigh = select(isPast, value, atHigh);
        lowWeight = select(isPast, lowWeight * decay, value);
        highWeight = select(isPast, value, highWeight * decay);
        wasPast = isPast;
        count = count + 1;
      });
}

void Crossing::forgetRoot() {
  Val zero = e.real(model.getReal(), 0);
  root = {zero + 2, e.boolean(false), zero, zero};
}

void Crossing::search(const Interpolant &path, Val &end) {
  // To cut a step where its noise has led would drop the rest of that noise,
  // and bias the path.
  if (model.hasNoise()) {
    root.fraction = select(fires({{}, {}, level, end}), 1, root.fraction);
    return;
  }
  const Span &span = path.getSpan();
  Type real = model.getReal();
  resolution = span.getResolution();
  heldFraction = ((holdEnd - span.start) / (span.end - span.start)).to(real);
  end = settle(end, heldFraction > 1);

  Bracket bracket{e.real(real, 0), e.real(real, 1), level, end};
  auto &[low, high, atLow, atHigh] = bracket;
  Locals::Scope scope(locals, {&low, &high, &atLow, &atHigh});
  locals.ifThen(isolate(path, bracket), [&] {
    narrow(path, bracket);
    // At zero itself a condition is still false.
    Val exact =
        select(equal(end, 0) & (1 - high <= NoiseMargin * resolution), 1, high);
    root = {select(equal(atHigh, 0), exact, low),
            e.boolean(!isPassive()) & (heldFraction >= 0) &
                (low <= 4 * resolution + heldFraction),
            atLow, abs(atHigh - atLow)};
  });
}

} // namespace ingot::ode
