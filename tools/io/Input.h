//===- Input.h - Bytes from plain and compressed files --------------------===//

#ifndef INGOT_TOOLS_IO_INPUT_H
#define INGOT_TOOLS_IO_INPUT_H

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::io {

class Input {
public:
  Input() = default;
  Input(const Input &) = delete;
  Input &operator=(const Input &) = delete;
  virtual ~Input() = default;

  /// Returns the number of bytes read, which is less than `size` only at the
  /// end of the input.
  size_t read(char *data, size_t size);
  /// Fails once more than `limit` bytes have come.
  std::string readAll(uint64_t limit = UINT64_MAX);

private:
  /// Returns 0 only at the end.
  virtual size_t readSome(char *data, unsigned size) = 0;
};

std::unique_ptr<Input> openFile(const std::string &path);
/// Decompresses the file if its contents are gzip, whatever its name.
std::unique_ptr<Input> openMaybeGzip(const std::string &path);

/// The bytes of this machine's memory, or of the process's limit if that is
/// lower.
uint64_t getHostMemory();

inline constexpr std::string_view Utf8Mark = "\xEF\xBB\xBF";

/// Whether `text` starts with a byte-order mark of UTF-16.
bool isUtf16(std::string_view text);
/// Obeys and removes a byte-order mark. Text that has none is left as it is.
std::string toUtf8(std::string text);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_INPUT_H
