//===- RandomBuiltins.cpp - Counter-based random numbers ------------------===//

#include "frontend/semantics/BuiltinTable.h"

#include "dialects/array/Random.h"

using namespace mlir;

namespace ingot::frontend {

/// Each distribution has its own third word of the counter, so that they are
/// independent even for one seed.
enum class Distribution : uint8_t { Uniform, Normal };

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
    array::Draw own{*seed, position,
                    e.integer(i32, llvm::to_underlying(distribution)),
                    e.integer(i32, 0)};
    return distribution == Distribution::Uniform
               ? array::drawUniform(own)
               : array::drawNormal(own, e.getF64Type());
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
