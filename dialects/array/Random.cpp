//===- Random.cpp - Counter-based random numbers --------------------------===//

#include "dialects/array/Random.h"

#include "dialects/array/Functions.h"

#include <numbers>

using namespace mlir;

namespace ingot::array {

using Words = std::array<Val, 4>;

static Words philox(Words counter, Val key0, Val key1) {
  constexpr int Rounds = 10;
  constexpr uint32_t Multipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr uint32_t KeySteps[] = {0x9E3779B9, 0xBB67AE85};
  Emitter &e = key0.getEmitter();
  auto word = [&](uint32_t bits) {
    return e.integer(e.getI32Type(), static_cast<int32_t>(bits));
  };
  for (int round = 0; round < Rounds; ++round) {
    auto left = arith::MulUIExtendedOp::create(e, counter[0].get(),
                                               word(Multipliers[0]).get());
    auto right = arith::MulUIExtendedOp::create(e, counter[2].get(),
                                                word(Multipliers[1]).get());
    counter = {e(right.getHigh()) ^ counter[1] ^ key0, e(right.getLow()),
               e(left.getHigh()) ^ counter[3] ^ key1, e(left.getLow())};
    key0 = key0 + word(KeySteps[0]);
    key1 = key1 + word(KeySteps[1]);
  }
  return counter;
}

/// The top 53 of 64 bits, as a multiple of 2^-53 in [0, 1).
static Val toUniform(Val high, Val low) {
  Emitter &e = high.getEmitter();
  auto widen = [&](Val half) {
    return e.make<arith::ExtUIOp>(e.getI64Type(), half);
  };
  return (((widen(high) << 32) | widen(low)) >> 11).to(e.getF64Type()) *
         0x1p-53;
}

static Words drawBits(const Draw &draw) {
  Type i32 = draw.third.getType();
  return philox({draw.position.to(i32), (draw.position >> 32).to(i32),
                 draw.third, draw.fourth},
                draw.seed.to(i32), (draw.seed >> 32).to(i32));
}

Val drawUniform(const Draw &draw) {
  Words bits = drawBits(draw);
  return toUniform(bits[0], bits[1]);
}

// Box and Muller's transform.
Val drawNormal(const Draw &draw, Type real) {
  Words bits = drawBits(draw);
  Val tail = (1 - toUniform(bits[0], bits[1])).to(real);
  Val radius = apply(Function::Sqrt, {-2 * apply(Function::Log, {tail})});
  Val angle = 2 * std::numbers::pi * toUniform(bits[2], bits[3]).to(real);
  return radius * apply(Function::Cos, {angle});
}

} // namespace ingot::array
