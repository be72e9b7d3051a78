//===- Error.cpp - Faults in data and in the files that hold it -----------===//

#include "tools/io/Error.h"

#include "tools/io/Utf8.h"

namespace ingot::io {

/// The bytes of the UTF-8 character that starts `text`, or 0 if it is invalid
/// or might steer a terminal.
static size_t measureCharacter(std::string_view text) {
  auto [code, bytes] = decodeCharacter(text).value_or(Character{});
  // U+2000 to U+206F include the marks that reverse the direction of text.
  bool steers = code < ' ' || (code > '~' && code < 0xA0) ||
                (code >= 0x2000 && code <= 0x206F);
  return steers ? 0 : bytes;
}

std::string quote(std::string_view text) {
  constexpr int Limit = 40;
  std::string quoted = "'";
  for (int i = 0; i < Limit && !text.empty(); ++i) {
    size_t size = measureCharacter(text);
    quoted += size == 0 ? "?" : text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return quoted + (text.empty() ? "'" : "...'");
}

} // namespace ingot::io
