//===- Element.h - A C++ type for each element type -----------------------===//

#ifndef INGOT_TOOLS_IO_ELEMENT_H
#define INGOT_TOOLS_IO_ELEMENT_H

#include "ingot/ingot.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace ingot::io {

/// A 16-bit IEEE-style float, which C++20 lacks. It only stores: arithmetic
/// goes through double.
template <int FractionBits> class SmallFloat {
public:
  SmallFloat() = default;

  /// Rounds to nearest, ties to even.
  explicit SmallFloat(double value)
      : bits((std::signbit(value) ? SignBit : 0) | encode(std::fabs(value))) {}

  explicit operator double() const {
    double magnitude = decode(bits & ~SignBit);
    return bits & SignBit ? -magnitude : magnitude;
  }

private:
  static constexpr int SignBit = 0x8000;
  static constexpr int ImplicitOne = 1 << FractionBits;
  static constexpr int Infinity = SignBit - ImplicitOne;
  static constexpr int MinExponent = 2 - (1 << (14 - FractionBits));

  static int encode(double magnitude) {
    if (!std::isfinite(magnitude))
      return std::isnan(magnitude) ? Infinity | ImplicitOne / 2 : Infinity;
    int exponent = std::max(std::ilogb(magnitude), MinExponent);
    // The significand's leading one, and any carry out of rounding it, add to
    // the exponent field. That also makes subnormals come out right.
    int significand = static_cast<int>(
        std::nearbyint(std::ldexp(magnitude, FractionBits - exponent)));
    return std::min((exponent - MinExponent) * ImplicitOne + significand,
                    Infinity);
  }

  static double decode(int code) {
    if (code >= Infinity)
      return code == Infinity ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
    int scale = std::max(code / ImplicitOne - 1, 0);
    return std::ldexp(code - scale * ImplicitOne,
                      MinExponent + scale - FractionBits);
  }

  uint16_t bits;
};

using Half = SmallFloat<10>;
using BFloat16 = SmallFloat<7>;

/// Calls `visitor(T())`, where T is the C++ type of `dtype`.
template <typename Visitor>
decltype(auto) visitDType(ingot_dtype dtype, Visitor &&visitor) {
  switch (dtype) {
  case INGOT_BOOL:
    return visitor(bool());
  case INGOT_U8:
    return visitor(uint8_t());
  case INGOT_I32:
    return visitor(int32_t());
  case INGOT_I64:
    return visitor(int64_t());
  case INGOT_F16:
    return visitor(Half());
  case INGOT_BF16:
    return visitor(BFloat16());
  case INGOT_F32:
    return visitor(float());
  case INGOT_F64:
    return visitor(double());
  }
  throw std::logic_error("unknown element type");
}

/// The value as an int64_t or a double, either of which holds it exactly.
template <typename T> auto widen(T value) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<int64_t>(value);
  else
    return static_cast<double>(value);
}

/// The type's name in the language.
const char *getName(ingot_dtype dtype);

inline size_t getSize(ingot_dtype dtype) {
  return visitDType(dtype, [](auto element) { return sizeof(element); });
}

/// Appends the shortest decimal that reads back as `value`. A float always
/// looks like one: "2.0", not "2".
void appendNumber(std::string &text, int64_t value);
void appendNumber(std::string &text, float value);
void appendNumber(std::string &text, double value);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_ELEMENT_H
