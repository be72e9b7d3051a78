//===- Utf8.cpp - Text that may not be valid ------------------------------===//

#include "tools/io/Utf8.h"

#include <array>
#include <bit>

namespace ingot::io {

std::optional<Character> decodeCharacter(std::string_view text) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t bytes = std::countl_one(lead);
  if (bytes == 0)
    return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size())
    return std::nullopt;
  char32_t code = lead & (0x7FU >> bytes);
  for (unsigned char next : text.substr(1, bytes - 1)) {
    if (std::countl_one(next) != 1)
      return std::nullopt;
    code = code << 6 | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 3> Least = {0x80, 0x800, 0x10000};
  bool isSurrogate = code >= 0xD800 && code < 0xE000;
  if (code < Least[bytes - 2] || code > 0x10FFFF || isSurrogate)
    return std::nullopt;
  return Character{code, bytes};
}

} // namespace ingot::io
