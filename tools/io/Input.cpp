//===- Input.cpp - Bytes and lines from plain and compressed files --------===//

#include "tools/io/Input.h"

#include "tools/io/Error.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <zlib.h>

namespace ingot::io {
namespace {

class PlainFile final : public Input {
public:
  explicit PlainFile(const std::string &path)
      : file(std::fopen(path.c_str(), "rbe")) {
    if (!file)
      fail(std::strerror(errno));
  }
  ~PlainFile() override { std::fclose(file); }

private:
  size_t readSome(char *data, unsigned size) override {
    size_t count = std::fread(data, 1, size, file);
    if (std::ferror(file))
      fail(std::strerror(errno));
    return count;
  }

  std::FILE *file;
};

class GzipFile final : public Input {
public:
  explicit GzipFile(const std::string &path)
      : file(gzopen(path.c_str(), "rbe")) {
    if (!file)
      fail(std::strerror(errno));
    gzbuffer(file, 1 << 17);
  }
  ~GzipFile() override { gzclose(file); }

private:
  size_t readSome(char *data, unsigned size) override {
    int count = gzread(file, data, size);
    int status = Z_OK;
    gzerror(file, &status);
    if (status == Z_ERRNO)
      fail(std::strerror(errno));
    if (status == Z_BUF_ERROR)
      fail("the file is cut off: its compressed data ends early");
    if (count < 0 || status != Z_OK)
      fail("the compressed data is damaged");
    return count;
  }

  gzFile file;
};

} // namespace

size_t Input::read(char *data, size_t size) {
  // zlib counts bytes in an int.
  constexpr size_t MostAtOnce = 1 << 30;
  size_t done = 0;
  while (done < size) {
    size_t count = readSome(data + done, std::min(size - done, MostAtOnce));
    if (count == 0)
      break;
    done += count;
  }
  return done;
}

std::unique_ptr<Input> openFile(const std::string &path) {
  return std::make_unique<PlainFile>(path);
}

std::unique_ptr<Input> openMaybeGzip(const std::string &path) {
  return std::make_unique<GzipFile>(path);
}

LineReader::LineReader(Input &input) : input(input), buffer(1 << 20) {
  refill();
  if (unread.starts_with("\xFF\xFE") || unread.starts_with("\xFE\xFF"))
    fail("the text is UTF-16; save it as UTF-8");
  if (unread.starts_with("\xEF\xBB\xBF"))
    unread.remove_prefix(3);
  if (unread.find('\n') == std::string_view::npos)
    ending = '\r';
}

bool LineReader::refill() {
  size_t kept = unread.size();
  if (kept == buffer.size())
    throw Error("the line is longer than 1 MiB", line + 1);
  if (kept != 0)
    std::memmove(buffer.data(), unread.data(), kept);
  size_t count = input.read(buffer.data() + kept, buffer.size() - kept);
  unread = {buffer.data(), kept + count};
  return count != 0;
}

std::optional<std::string_view> LineReader::next() {
  size_t length = unread.find(ending);
  while (length == std::string_view::npos && refill())
    length = unread.find(ending);
  if (unread.empty())
    return std::nullopt;
  std::string_view text = unread.substr(0, length);
  unread.remove_prefix(std::min(text.size() + 1, unread.size()));
  if (text.ends_with('\r'))
    text.remove_suffix(1);
  ++line;
  return text;
}

} // namespace ingot::io
