//===- Zip.h - The members of a zip archive -------------------------------===//

#ifndef INGOT_TOOLS_IO_ZIP_H
#define INGOT_TOOLS_IO_ZIP_H

#include "tools/io/Input.h"

namespace ingot::io {

class ZipArchive {
public:
  explicit ZipArchive(const std::string &path);

  const std::vector<std::string> &getNames() const { return names; }

  /// Opens the member that getNames() lists at `index`. Only one may be open at
  /// a time. Reading its last byte verifies its checksum.
  std::unique_ptr<Input> open(size_t index);

private:
  std::unique_ptr<void, int (*)(void *)> archive;
  std::vector<std::string> names;
};

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_ZIP_H
