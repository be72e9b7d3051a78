//===- Element.cpp - A C++ type for each element type ---------------------===//

#include "tools/io/Element.h"

#include <array>
#include <charconv>
#include <string_view>

namespace ingot::io {

const char *getName(ingot_dtype dtype) {
  static constexpr std::array Names = {"bool", "u8",   "i32", "i64",
                                       "f16",  "bf16", "f32", "f64"};
  return Names.at(dtype - INGOT_BOOL);
}

template <typename T> static void append(std::string &text, T value) {
  std::array<char, 32> buffer;
  char *begin = buffer.data(), *limit = begin + buffer.size();
  if constexpr (std::is_integral_v<T>) {
    text.append(begin, std::to_chars(begin, limit, value).ptr);
  } else if (std::isnan(value)) {
    text += "nan";
  } else {
    // Python's choice of notation. Left to itself, to_chars prints 1e+05.
    T magnitude = std::fabs(value);
    bool fixed = value == 0 || (magnitude >= T(1e-4) && magnitude < T(1e16));
    auto format =
        fixed ? std::chars_format::fixed : std::chars_format::scientific;
    std::string_view digits(begin,
                            std::to_chars(begin, limit, value, format).ptr);
    text += digits;
    if (fixed && digits.find('.') == std::string_view::npos)
      text += ".0";
  }
}

void appendNumber(std::string &text, int64_t value) { append(text, value); }
void appendNumber(std::string &text, float value) { append(text, value); }
void appendNumber(std::string &text, double value) { append(text, value); }

} // namespace ingot::io
