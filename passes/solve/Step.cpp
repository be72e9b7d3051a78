//===- Step.cpp - One step, of any method ---------------------------------===//

#include "passes/solve/Step.h"

using namespace mlir;

namespace ingot::ode {

Val Span::getTime(Val fraction) const {
  return select(equal(fraction, 1), end,
                fraction.to(start.getType()) * (end - start) + start);
}

Val Span::getStageTime(double fraction) const {
  return fraction == 1
             ? lastTime
             : advance({start.to(size.getType())}, size,
                       {size.getEmitter().real(size.getType(), fraction)})[0];
}

Val Span::getResolution() const {
  Val ofTime = getEpsilon(start.getType()) * greater(abs(start), abs(end)) /
               abs(end - start);
  return greater(ofTime.to(size.getType()), 2 * getEpsilon(size.getType()));
}

//===----------------------------------------------------------------------===//
// Interpolants
//===----------------------------------------------------------------------===//

Interpolant::Interpolant(const Span &span, const States &start,
                         const States &end, ArrayRef<States> terms)
    : span(span), start(start), end(end), terms({subtract(end, start)}) {
  llvm::append_range(this->terms, terms);
}

Interpolant::Interpolant(const Span &span, const States &start,
                         const States &startSlope, const States &end,
                         const States &endSlope)
    : Interpolant(span, start, end, {}) {
  States first = subtract(scaleBy(span.size, startSlope), terms[0]);
  States second = subtract(advance(terms[0], -span.size, endSlope), first);
  terms.append({first, second});
}

States Interpolant::evaluate(Val fraction) const {
  Val factors[] = {fraction, 1 - fraction};
  States sum = terms.back();
  for (size_t m = terms.size() - 1; m > 0; --m)
    sum = advance(terms[m - 1], factors[m % 2], sum);
  return advance(start, fraction, sum);
}

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

States Step::sketch(double fraction) const {
  return interpolate().evaluate(
      model.getEmitter().real(model.getReal(), fraction));
}

namespace {
/// Euler and Maruyama's. A path with noise has no slope, so it leaves the one
/// it was given.
class NoisyStep final : public Step {
public:
  NoisyStep(const Model &model, const Outset &from) : Step(model, from) {
    end = model.keep(advance(
        start, span.size,
        model.getNoisySlope(span.firstTime, start, from.number, span.size)));
    endSlope = from.slope;
  }

  Interpolant interpolate() const override { return {span, start, end, {}}; }
};
} // namespace

std::unique_ptr<Step> Step::emit(const Model &model, const Outset &from) {
  if (model.getMethod() == Method::Em)
    return std::make_unique<NoisyStep>(model, from);
  return (isStiff(model.getMethod()) ? emitRosenbrockStep
                                     : emitRungeKuttaStep)(model, from);
}

} // namespace ingot::ode
