//===- Utf8.h - Text that may not be valid --------------------------------===//

#ifndef INGOT_TOOLS_IO_UTF8_H
#define INGOT_TOOLS_IO_UTF8_H

#include <optional>
#include <string_view>

namespace ingot::io {

struct Character {
  char32_t code;
  size_t bytes;
};

/// The first character of `text`, which is not empty, if that is valid UTF-8.
std::optional<Character> decodeCharacter(std::string_view text);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_UTF8_H
