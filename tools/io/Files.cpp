//===- Files.cpp - Reading and writing arrays by file name ----------------===//

#include "tools/io/Files.h"

#include "tools/io/Csv.h"
#include "tools/io/Error.h"
#include "tools/io/MatrixMarket.h"
#include "tools/io/Npy.h"
#include "tools/io/Npz.h"

#include <cctype>
#include <new>

namespace ingot::io {

static std::string toLower(std::string text) {
  for (char &c : text)
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool hasExtension(const std::string &path, std::string_view extension) {
  return toLower(path).ends_with(extension);
}

static bool isMatrixMarket(const std::string &path) {
  return hasExtension(path, ".mtx") || hasExtension(path, ".mtx.gz");
}

static bool isText(const std::string &path) {
  return hasExtension(path, ".csv") || isMatrixMarket(path);
}

static bool hasKnownExtension(const std::string &path) {
  return hasExtension(path, ".npy") || hasExtension(path, ".npz") ||
         isText(path);
}

static constexpr const char *KnownFormats =
    "the formats are .npy, .npz, .mtx, .mtx.gz and .csv";

/// Splits "data.npz:x" or "data.csv:x" into the path and the name.
static std::pair<std::string, std::optional<std::string>>
splitArrayName(const std::string &name) {
  for (std::string_view marker : {".npz:", ".csv:"}) {
    size_t start = toLower(name).rfind(marker);
    if (start == std::string::npos)
      continue;
    size_t colon = start + marker.size() - 1;
    return {name.substr(0, colon), name.substr(colon + 1)};
  }
  return {name, std::nullopt};
}

/// Adds or drops axes of size 1, if that is enough to reach `rank`.
static HostArray fitRank(HostArray array, std::optional<size_t> rank) {
  if (!rank || array.isSparse())
    return array;
  int64_t count = array.values.size();
  if (*rank == 0 && count == 1)
    array.shape = {};
  else if (*rank == 1 && std::ranges::count(array.shape, 1) != 0)
    array.shape = {count};
  else if (*rank == 2 && array.shape.size() == 1)
    array.shape = {count, 1};
  return array;
}

template <typename Body>
static auto namingFile(const std::string &path, const Body &body) {
  try {
    return body();
  } catch (const Error &error) {
    fail(path, error.getLine() ? concat(":", error.getLine()) : "", ": ",
         error.what());
  } catch (const std::bad_alloc &) {
    fail(path, ": there is not enough memory to read it");
  }
}

bool isReadable(const std::string &name) {
  return hasKnownExtension(splitArrayName(name).first);
}

HostArray readArray(const std::string &name, ingot_format sparseFormat,
                    std::optional<size_t> rank) {
  auto split = splitArrayName(name);
  const std::string &path = split.first;
  return namingFile(path, [&] {
    if (hasExtension(path, ".npy"))
      return readNpy(*openFile(path));
    if (hasExtension(path, ".npz"))
      return readNpz(path, split.second);
    if (hasExtension(path, ".csv"))
      return fitRank(readCsv(*openFile(path), split.second, rank), rank);
    if (isMatrixMarket(path))
      return fitRank(readMatrixMarket(*openMaybeGzip(path), sparseFormat),
                     rank);
    fail("cannot read this kind of file; ", KnownFormats);
  });
}

std::vector<std::string> listArchive(const std::string &path) {
  return namingFile(path, [&] { return listNpz(path); });
}

std::string readText(const std::string &path) {
  // A device such as /dev/zero never ends.
  constexpr uint64_t MostBytes = 256 << 20;
  return namingFile(path, [&] { return openFile(path)->readAll(MostBytes); });
}

void checkWritable(const std::string &path) {
  if (!hasKnownExtension(path))
    fail("cannot write ", path, ": ", KnownFormats);
}

void checkWritable(const std::string &path, ingot_format format, size_t rank) {
  checkWritable(path);
  if (format != INGOT_DENSE && !hasExtension(path, ".npz") &&
      !isMatrixMarket(path))
    fail("cannot write ", path,
         ": the array is sparse; use .npz or .mtx, or convert it with dense()");
  if (rank > 2 && isText(path))
    fail("cannot write ", path, ": the array has ", rank, " axes, and ",
         isMatrixMarket(path) ? ".mtx" : ".csv", " holds at most 2; use .npy");
}

void writeArray(OutputSet &outputs, const std::string &path,
                const HostArray &array, const std::string &name) {
  checkWritable(path, array.format, array.shape.size());
  Output &output = outputs.add(path);
  if (hasExtension(path, ".npy"))
    writeNpy(output, array);
  else if (hasExtension(path, ".npz"))
    writeNpz(output, array, name);
  else if (hasExtension(path, ".csv"))
    writeCsv(output, array);
  else
    writeMatrixMarket(output, array, hasExtension(path, ".gz"));
}

} // namespace ingot::io
