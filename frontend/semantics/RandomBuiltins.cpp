//===- RandomBuiltins.cpp - Counter-based random numbers ------------------===//
//
// An element is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011) of its
// row-major position, keyed by the seed. Programs depend on these values, so
// they can never change.
//
//===----------------------------------------------------------------------===//

#include "frontend/semantics/BuiltinTable.h"

#include <numbers>

using namespace mlir;
using ingot::array::Function;

namespace ingot::frontend {

/// Each distribution has its own third word of the counter, so that they are
/// independent even for one seed.
enum class Distribution : uint8_t { Uniform, Normal };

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

static Item draw(ArrayBuilder &arrays, const Arguments &arguments,
                 Distribution distribution) {
  FailureOr<Val> seed =
      toScalar(arrays, *arguments[0], Category::Integer, "the seed");
  FailureOr<Shape> shape = toShape(arrays, *arguments[1]);
  if (failed(seed) || failed(shape))
    return {};
  Emitter &e = arrays.getEmitter();
  Type i32 = e.getI32Type(), i64 = e.getI64Type();
  return arrays.generate(*shape, {e.getF64Type()}, [&](ArrayRef<Val> point) {
    Val position = e.integer(i64, 0);
    for (auto [index, size] : llvm::zip_equal(point, *shape))
      position = position * e(size).to(i64) + index.to(i64);
    Words bits = philox({position.to(i32), (position >> 32).to(i32),
                         e.integer(i32, llvm::to_underlying(distribution)),
                         e.integer(i32, 0)},
                        seed->to(i32), (*seed >> 32).to(i32));
    Val uniform = toUniform(bits[0], bits[1]);
    if (distribution == Distribution::Uniform)
      return uniform;
    // Box and Muller's transform.
    Val radius = array::apply(
        Function::Sqrt, {-2 * array::apply(Function::Log, {1 - uniform})});
    return radius * array::apply(Function::Cos, {2 * std::numbers::pi *
                                                 toUniform(bits[2], bits[3])});
  });
}

void addRandomBuiltins(BuiltinTable &table) {
  for (auto [name, distribution] : {std::pair("rand", Distribution::Uniform),
                                    {"randn", Distribution::Normal}})
    table[name] = {
        {"seed", "shape"},
        2,
        [distribution](ArrayBuilder &arrays, const Arguments &arguments) {
          return draw(arrays, arguments, distribution);
        }};
}

} // namespace ingot::frontend
