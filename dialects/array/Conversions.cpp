//===- Conversions.cpp - What converting an element computes --------------===//

#include "dialects/array/Functions.h"

#include <cmath>

using namespace mlir;

namespace ingot::array {

/// LLVM leaves a conversion that is out of range undefined.
static Val saturate(Val value, IntegerType type) {
  Emitter &e = value.getEmitter();
  unsigned width = type.getWidth();
  bool isSigned = width > 8;
  int64_t lowest = isSigned ? llvm::minIntN(width) : 0;
  int64_t highest = isSigned ? llvm::maxIntN(width) : 255;
  Val tooHigh = value >= std::ldexp(1.0, static_cast<int>(width - isSigned));
  Val tooLow = value <= static_cast<double>(lowest);
  Val inRange = equal(value, value) & !tooHigh & !tooLow;
  Val whole = select(inRange, value, 0).to(type);
  return select(tooHigh, e.integer(type, highest),
                select(tooLow, e.integer(type, lowest), whole));
}

/// Narrows an `f64` to the neighbouring `f32` whose last bit is set, unless it
/// is exact. Rounding that again to a half type equals rounding only once.
static Val roundToOdd(Val wide) {
  Emitter &e = wide.getEmitter();
  Val narrow = wide.to(e.getF32Type());
  Val back = narrow.to(e.getF64Type());
  Val bits = narrow.bitcast(e.getI32Type());
  Val truncated = select(abs(back) > abs(wide), bits - 1, bits);
  return select(equal(back, wide), bits, truncated | 1).bitcast(e.getF32Type());
}

static Val convertScalar(Val value, Type type) {
  Emitter &e = value.getEmitter();
  if (isHalf(value.getType()))
    value = value.to(e.getF32Type());
  if (type.isInteger(1))
    return notEqual(value, 0);
  if (auto integer = dyn_cast<IntegerType>(type); integer && value.isFloat())
    return saturate(value, integer);
  if (auto real = dyn_cast<FloatType>(type)) {
    // `arith` folds only conversions that are exact, but later stages look for
    // constants such as the 0.1 in `x * 0.1`.
    if (std::optional<double> known = getConstant(value);
        known && value.isFloat())
      return e.real(real, *known);
    if (isHalf(real) && !value.getType().isF32())
      value = roundToOdd(value.to(e.getF64Type()));
  }
  return value.to(type);
}

Val convert(Val value, Type element) {
  if (value.getElementType() == element)
    return value;
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor)
    return convertScalar(value, element);
  Attribute encoding;
  if (isSparse(tensor))
    encoding = SparseAttr::get(element.getContext());
  return value.getEmitter().make<ConvertOp>(
      RankedTensorType::get(tensor.getShape(), element, encoding), value);
}

} // namespace ingot::array
