//===- StepControl.cpp - Choosing the size of an adaptive step ------------===//

#include "passes/solve/StepControl.h"

#include "dialects/array/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using ingot::array::Function;

namespace ingot::ode {

constexpr double MostShrinking = 0.2;
constexpr double MostGrowth = 10;
/// The controller takes no earlier error to be smaller than this.
constexpr double LeastError = 1e-4;

template <typename Op, typename... Rest>
static Val roughly(Val first, Rest... rest) {
  return first.getEmitter().make<Op>(first, rest..., arith::FastMathFlags::afn);
}

/// The larger of two sizes, or either if one is NaN. A GPU has an instruction
/// for that in `f32` alone.
static Val getLargerSize(Val a, Val b) {
  using array::apply;
  Vals sizes{apply(Function::Abs, {a}), apply(Function::Abs, {b})};
  if (a.getElementType().isF32())
    return apply(Function::Fmax, sizes);
  return apply(Function::Abs,
               {apply(Function::Where, {apply(Function::Less, sizes), b, a})});
}

// The bold gains are those of Hairer's DOPRI5. They come closer to the safety
// factor's limit, so that is lower.
StepControl::StepControl(int order, Val rtol, Val atol, bool isBold)
    : order(order), gains(isBold ? std::pair(0.85, 0.2) : std::pair(0.7, 0.4)),
      safety(isBold ? 0.8 : 0.9), rtol(rtol) {
  // With no absolute tolerance, a state that stays at 0 would have 0 / 0.
  this->atol = maximum(atol, getTiniest(atol.getType()));
}

Val StepControl::meanSquare(const States &values, const States &start,
                            const States &end) const {
  using array::apply;
  Emitter &e = rtol.getEmitter();
  Val sum;
  Val count = e.index(0);
  for (auto [value, a, b] : llvm::zip_equal(values, start, end)) {
    Val size = getLargerSize(a, b);
    Val tolerance =
        apply(Function::Add, {apply(Function::Multiply, {rtol, size}), atol});
    // An array's division hides behind its memory traffic, so it can be exact.
    Val ratio = array::convert(isa<TensorType>(value.getType())
                                   ? apply(Function::Divide, {value, tolerance})
                                   : roughly<arith::DivFOp>(value, tolerance),
                               e.getF32Type());
    Val squares = sumElements(apply(Function::Multiply, {ratio, ratio}));
    sum = sum.isNull() ? squares : squares + sum;
    count = countElements(value) + count;
  }
  return sum * (1 / maximum(count, 1).to(sum.getType()));
}

Val StepControl::chooseFirstStep(const Model &model, Val t, Val span,
                                 const States &y, const States &slope) const {

  Type real = t.getType();
  constexpr double LargestNorm = 1e18;
  auto norm = [&](const States &values) {
    return lesser(roughly<math::SqrtOp>(meanSquare(values, y, y)), LargestNorm);
  };

  Val d0 = norm(y);
  Val d1 = norm(slope);
  Val guess = select((d0 < 1e-5) | (d1 < 1e-5), 1e-6,
                     0.01 * roughly<arith::DivFOp>(d0, d1));
  Val h0 = minimum(guess.to(real), abs(span));
  Val trial = copySign(h0, span);
  States change = subtract(
      model.getSlope(t + trial, model.keep(advance(y, trial, slope))), slope);
  Val d2 = lesser(roughly<arith::DivFOp>(norm(change), h0.to(d0.getType())),
                  LargestNorm);
  Val h1 = roughly<math::Exp2Op>(
      (std::log2(0.01) - roughly<math::Log2Op>(maximum(d1, d2))) * (1 / order));
  return copySign(minimum(100 * h0, h1.to(real)), span);
}

// The memory is the logarithm of the last accepted error.
Val StepControl::getInitialMemory() const {
  Emitter &e = rtol.getEmitter();
  return e.real(e.getF32Type(), std::log2(LeastError));
}

StepControl::Verdict StepControl::judge(const States &start, const States &end,
                                        const States &error, Val memory) const {
  Val square = meanSquare(error, start, end);
  Val isAccepted = square <= 1;
  Val logError = 0.5 * roughly<math::Log2Op>(square);
  Val exponent = select(isAccepted, gains.second / order * memory, 0) -
                 gains.first / order * logError;
  // An error that is not finite shrinks the step as far as is allowed.
  Val factor =
      lesser(greater(safety * roughly<math::Exp2Op>(exponent), MostShrinking),
             MostGrowth);
  return {isAccepted, factor.to(rtol.getType()),
          select(isAccepted, greater(logError, std::log2(LeastError)), memory)};
}

} // namespace ingot::ode
