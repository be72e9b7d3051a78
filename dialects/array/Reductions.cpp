//===- Reductions.cpp - What the reductions compute -----------------------===//

#include "dialects/array/Reductions.h"

#include "dialects/array/Functions.h"

#include <limits>

using namespace mlir;

namespace ingot::array {

static Val getExtreme(Emitter &e, Type element, bool isLargest) {
  constexpr double Infinity = std::numeric_limits<double>::infinity();
  if (isa<FloatType>(element))
    return e.real(element, isLargest ? Infinity : -Infinity);
  unsigned width = element.getIntOrFloatBitWidth();
  if (width <= 8)
    return e.integer(element, isLargest ? llvm::maxUIntN(width) : 0);
  return e.integer(element,
                   isLargest ? llvm::maxIntN(width) : llvm::minIntN(width));
}

Vals getIdentities(Emitter &e, Reduction kind, Type element) {
  if (kind == Reduction::Sum || kind == Reduction::Prod)
    return {e.integer(element, kind == Reduction::Sum ? 0 : 1)};
  Vals state{getExtreme(e, element,
                        kind == Reduction::Min || kind == Reduction::Argmin)};
  if (findsPosition(kind))
    state.push_back(getExtreme(e, e.getI64Type(), /*isLargest=*/true));
  return state;
}

Vals combine(Reduction kind, ArrayRef<Val> a, ArrayRef<Val> b) {
  if (!findsPosition(kind)) {
    // In the order of `Reduction`.
    constexpr Function Functions[] = {Function::Add, Function::Multiply,
                                      Function::Minimum, Function::Maximum};
    return {apply(Functions[llvm::to_underlying(kind)], {a[0], b[0]})};
  }
  auto beats = [&](Val x, Val y) {
    return (kind == Reduction::Argmin ? x < y : x > y) |
           (notEqual(x, x) & equal(y, y));
  };
  Val keepsFirst = beats(a[0], b[0]) | (!beats(b[0], a[0]) & (a[1] < b[1]));
  return {select(keepsFirst, a[0], b[0]), select(keepsFirst, a[1], b[1])};
}

} // namespace ingot::array
