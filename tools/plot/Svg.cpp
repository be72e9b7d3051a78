//===- Svg.cpp - Writing SVG elements -------------------------------------===//

#include "tools/plot/Svg.h"

#include "tools/io/Utf8.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace ingot::plot {

std::string formatLength(double pixels) {
  std::array<char, 32> buffer;
  return {buffer.data(),
          std::to_chars(buffer.data(), buffer.data() + buffer.size(),
                        std::round(pixels * 100) / 100)
              .ptr};
}

/// The bytes of the character that `text` starts with, or 0 if that is not
/// UTF-8 or not allowed in XML. A name from an MLIR file may hold any byte.
static size_t measureCharacter(std::string_view text) {
  auto [code, bytes] = io::decodeCharacter(text).value_or(io::Character{});
  return code < ' ' || code == 0xFFFE || code == 0xFFFF ? 0 : bytes;
}

void Svg::append(std::string_view text) {
  while (!text.empty()) {
    size_t length = measureCharacter(text);
    if (length == 0)
      document += '?';
    else if (std::string_view("<>&\"").find(text[0]) != std::string_view::npos)
      document += "&#" + std::to_string(text[0]) + ";";
    else
      document += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

void Svg::finish(std::string_view tag, Content content) {
  document += '>';
  append(content.text);
  close(tag);
}

void Svg::close(std::string_view tag) {
  document.append("</").append(tag).append(">\n");
}

void Svg::line(double x1, double y1, double x2, double y2,
               std::string_view colour) {
  element("line", "x1", x1, "y1", y1, "x2", x2, "y2", y2, "stroke", colour);
}

void Svg::outline(double x, double y, double width, double height) {
  element("rect", "x", x, "y", y, "width", width, "height", height, "fill",
          "none", "stroke", "black");
}

void Svg::text(double x, double y, std::string_view anchor,
               std::string_view text) {
  element("text", "x", x, "y", y, "text-anchor", anchor, Content{text});
}

void Svg::uprightText(double x, double y, std::string_view text) {
  element("text", "transform", "rotate(-90)", "x", -y, "y", x, "text-anchor",
          "middle", Content{text});
}

static std::string toBase64(std::string_view bytes) {
  constexpr std::string_view Digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? Digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

void Svg::image(double x, double y, double width, double height,
                std::string_view png) {
  element("image", "x", x, "y", y, "width", width, "height", height,
          "preserveAspectRatio", "none", "xlink:href",
          "data:image/png;base64," + toBase64(png));
}

} // namespace ingot::plot
