//===- Input.h - Bytes and lines from plain and compressed files ----------===//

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

private:
  /// Returns 0 only at the end.
  virtual size_t readSome(char *data, unsigned size) = 0;
};

std::unique_ptr<Input> openFile(const std::string &path);
/// Decompresses the file if its contents are gzip, whatever its name.
std::unique_ptr<Input> openMaybeGzip(const std::string &path);

/// Splits text at LF, CRLF or, if it has no LF, CR. Skips a byte-order mark.
class LineReader {
public:
  explicit LineReader(Input &input);

  /// The next line without its ending. Valid until the next call.
  std::optional<std::string_view> next();
  /// The number of the last line returned, from 1.
  int64_t getLine() const { return line; }

private:
  bool refill();

  Input &input;
  std::vector<char> buffer;
  std::string_view unread;
  char ending = '\n';
  int64_t line = 0;
};

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_INPUT_H
