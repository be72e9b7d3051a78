//===- Input.cpp - Bytes from plain and compressed files ------------------===//

#include "tools/io/Input.h"

#include "tools/io/Error.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iconv.h>
#include <sys/resource.h>
#include <unistd.h>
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
    total += count;
    if (total / TextPerByte > memory && gzdirect(file) == 0)
      fail("it unpacks to more than ", TextPerByte, " times the ", memory >> 20,
           " MiB of memory that there are");
    return count;
  }

  /// Text can be this many times as large as the numbers in it.
  static constexpr uint64_t TextPerByte = 4;
  gzFile file;
  uint64_t total = 0, memory = getHostMemory();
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

std::string Input::readAll(uint64_t limit) {
  std::string text, chunk(1 << 16, '\0');
  while (size_t count = read(chunk.data(), chunk.size())) {
    if (text.size() + count > limit)
      fail("the file is larger than the limit of ", limit >> 20, " MiB");
    text.append(chunk, 0, count);
  }
  return text;
}

uint64_t getHostMemory() {
  rlimit space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &space);
  return std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                            space.rlim_cur);
}

std::unique_ptr<Input> openFile(const std::string &path) {
  return std::make_unique<PlainFile>(path);
}

std::unique_ptr<Input> openMaybeGzip(const std::string &path) {
  return std::make_unique<GzipFile>(path);
}

bool isUtf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

std::string toUtf8(std::string text) {
  if (text.starts_with(Utf8Mark))
    text.erase(0, Utf8Mark.size());
  if (!isUtf16(text))
    return text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1))
    fail("this system cannot convert UTF-16; save the text as UTF-8");
  // Two bytes become at most three.
  std::string converted(text.size() / 2 * 3, '\0');
  char *from = text.data(), *to = converted.data();
  size_t unread = text.size(), room = converted.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0)
    fail("the UTF-16 text is damaged or cut off at byte ",
         text.size() - unread);
  converted.resize(converted.size() - room);
  return converted;
}

} // namespace ingot::io
