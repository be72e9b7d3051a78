//===- Zip.h - The members of a zip archive -------------------------------===//

#ifndef INGOT_TOOLS_IO_ZIP_H
#define INGOT_TOOLS_IO_ZIP_H

#include "tools/io/Input.h"

struct zip;

namespace ingot::io {

class ZipArchive {
public:
  explicit ZipArchive(const std::string &path);

  std::vector<std::string> getNames() const;

  /// Opens the member that getNames() lists at `index`. It must not outlive the
  /// archive. Reading past its end verifies its checksum.
  std::unique_ptr<Input> open(size_t index);

private:
  std::unique_ptr<zip, void (*)(zip *)> archive;
};

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_ZIP_H
