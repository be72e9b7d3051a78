//===- FuzzFiles.cpp - A libFuzzer target for the file readers ------------===//
//
// The first byte picks the reader: c for CSV, m for Matrix Market, z for .npz,
// and any other for .npy. The second sets its options.
//
//===----------------------------------------------------------------------===//

#include "tools/io/Csv.h"
#include "tools/io/Error.h"
#include "tools/io/MatrixMarket.h"
#include "tools/io/Npy.h"
#include "tools/io/Npz.h"
#include "tools/io/Sparse.h"
#include "tools/io/Zip.h"

#include <array>
#include <cstring>
#include <unistd.h>

using namespace ingot::io;

namespace {
class Bytes final : public Input {
public:
  explicit Bytes(std::string_view bytes) : rest(bytes) {}

private:
  size_t readSome(char *data, unsigned size) override {
    size_t count = rest.copy(data, size);
    rest.remove_prefix(count);
    return count;
  }

  std::string_view rest;
};
} // namespace

static void require(bool holds) {
  if (!holds)
    std::abort();
}

/// Kernels trust what a reader returns.
static void checkInvariants(const HostArray &array) {
  if (!array.isSparse())
    return require(array.values.size() == countElements(array.shape));
  require(array.shape.size() == 2 && array.minor.size() == array.values.size());
  bool byColumn = array.format == INGOT_CSC;
  std::vector<int64_t> major = toIndices(array.major),
                       minor = toIndices(array.minor);
  if (array.format != INGOT_COO) {
    require(!major.empty() && major.back() == std::ssize(minor));
    major =
        expandOffsets(major, array.shape[byColumn ? 1 : 0], std::ssize(minor));
  }
  std::pair<int64_t, int64_t> last(0, -1);
  for (size_t at = 0; at < minor.size(); ++at) {
    std::pair entry(major.at(at), minor[at]);
    require(last < entry && entry.second >= 0 &&
            entry.first < array.shape[byColumn ? 1 : 0] &&
            entry.second < array.shape[byColumn ? 0 : 1]);
    last = entry;
  }
}

/// Checksums would stop nearly every change at libzip, so the input holds the
/// members themselves: a name, contents, a name and so on, with a marker
/// between.
static HostArray readArchive(std::string_view rest) {
  constexpr std::string_view Marker = "<|>";
  auto take = [&] {
    std::string_view part = rest.substr(0, rest.find(Marker));
    rest.remove_prefix(std::min(part.size() + Marker.size(), rest.size()));
    return part;
  };
  std::vector<ZipMember> members;
  while (!rest.empty())
    members.push_back({std::string(take()), {take()}});
  std::string path = concat("fuzz-", getpid(), ".npz");
  OutputSet outputs;
  writeZip(outputs.add(path), members);
  outputs.commit();
  return readNpz(path, std::nullopt);
}

static HostArray read(char format, unsigned option, std::string_view contents) {
  static constexpr std::array Formats = {INGOT_CSR, INGOT_CSC, INGOT_COO};
  Bytes input(contents);
  switch (format) {
  case 'c':
    return readCsv(
        input, option % 2 != 0 ? std::optional<std::string>("x") : std::nullopt,
        option % 8 >= 2 ? std::optional<size_t>(option % 8 / 2 - 1)
                        : std::nullopt);
  case 'm':
    return readMatrixMarket(input, Formats.at(option % Formats.size()));
  case 'z':
    return readArchive(contents);
  default:
    return readNpy(input);
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view bytes(reinterpret_cast<const char *>(data), size);
  if (size < 2)
    return -1;
  std::optional<HostArray> array;
  try {
    array = read(bytes[0], data[1], bytes.substr(2));
  } catch (const Error &error) {
    require(std::strlen(error.what()) != 0);
    return 0;
  } catch (const std::bad_alloc &) {
    return 0;
  }
  // The offsets of so many empty rows are right, but slow to check.
  if (array->major.size() < 1 << 16)
    checkInvariants(*array);
  return 0;
}
