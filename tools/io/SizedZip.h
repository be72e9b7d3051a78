//===- SizedZip.h - A zip archive whose members grow side by side ---------===//

#ifndef INGOT_TOOLS_IO_SIZEDZIP_H
#define INGOT_TOOLS_IO_SIZEDZIP_H

#include "tools/io/Output.h"

#include <vector>

namespace ingot::io {

/// Stores members whose sizes are known ahead, as Zip64 (PKWARE's APPNOTE, 4.3
/// and 4.5.3). libzip must be given one whole member after another.
class SizedZip {
public:
  explicit SizedZip(Output &output) : output(output) {}

  /// Returns the member's number. It starts with `first`, and `more` bytes will
  /// follow.
  size_t add(std::string name, std::string_view first, uint64_t more = 0);
  void append(size_t member, std::string_view bytes);
  /// Every member must be full.
  void finish();

private:
  struct Member {
    std::string name;
    uint64_t header, size;
    uint64_t written = 0;
    uint32_t checksum = 0;
  };
  static std::string describe(const Member &member, bool isInDirectory);

  Output &output;
  std::vector<Member> members;
  uint64_t end = 0;
};

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_SIZEDZIP_H
