//===- Npz.cpp - NumPy's .npz archives and SciPy's sparse ones ------------===//
//
// An archive is a zip of .npy files. scipy.sparse.save_npz stores `format`,
// `shape` and `data`, with index arrays whose names depend on the format.
//
//===----------------------------------------------------------------------===//

#include "tools/io/Npz.h"

#include "tools/io/Error.h"
#include "tools/io/Npy.h"
#include "tools/io/Sparse.h"
#include "tools/io/Zip.h"

namespace ingot::io {
namespace {

class Archive {
public:
  explicit Archive(const std::string &path) : zip(path), names(zip.getNames()) {
    for (std::string &name : names)
      if (name.ends_with(".npy"))
        name.resize(name.size() - 4);
    if (names.empty())
      fail("the archive holds no arrays");
  }

  const std::vector<std::string> &getNames() const { return names; }

  bool has(const std::string &name) const {
    return std::ranges::find(names, name) != names.end();
  }

  /// Returns `reader(input)`, adding the member's name to any error.
  template <typename Reader>
  auto read(const std::string &name, const Reader &reader) {
    auto found = std::ranges::find(names, name);
    if (found == names.end())
      fail("there is no array ", quote(name), "; the archive holds ",
           listQuoted(names));
    try {
      return reader(*zip.open(found - names.begin()));
    } catch (const Error &error) {
      fail("array ", quote(name), ": ", error.what());
    }
  }

  HostArray readArray(const std::string &name, size_t rank) {
    return read(name, [&](Input &input) { return readWithRank(input, rank); });
  }

  std::vector<int64_t> readIndices(const std::string &name) {
    return read(name, [](Input &input) {
      return toIndices(readWithRank(input, 1).values);
    });
  }

private:
  static HostArray readWithRank(Input &input, size_t rank) {
    HostArray array = readNpy(input);
    if (array.shape.size() != rank)
      fail("expected rank ", rank, ", not the shape [", join(array.shape), "]");
    return array;
  }

  ZipArchive zip;
  std::vector<std::string> names;
};

} // namespace

static void readCoordinates(Archive &archive, Triplets &matrix) {
  matrix.values = archive.readArray("data", 1).values;
  matrix.rows = archive.readIndices("row");
  matrix.columns = archive.readIndices("col");
}

/// The major and minor index of each of the first `count` items, or of fewer:
/// SciPy allows spare room after the last offset.
static std::pair<std::vector<int64_t>, std::vector<int64_t>>
readCompressedIndices(Archive &archive, int64_t extent, int64_t count) {
  std::vector<int64_t> minor = archive.readIndices("indices");
  if (std::ssize(minor) != count)
    fail("'data' has ", count, " items but 'indices' has ", minor.size());
  std::vector<int64_t> major =
      expandOffsets(archive.readIndices("indptr"), extent, count);
  minor.resize(major.size());
  return {std::move(major), std::move(minor)};
}

static void readCompressed(Archive &archive, Triplets &matrix, bool byColumn) {
  matrix.values = archive.readArray("data", 1).values;
  std::tie(matrix.rows, matrix.columns) = readCompressedIndices(
      archive, byColumn ? matrix.columnCount : matrix.rowCount,
      matrix.values.size());
  matrix.values.resize(matrix.rows.size());
  if (byColumn)
    matrix.rows.swap(matrix.columns);
}

/// CSR whose items are dense blocks. Every element of one is an entry.
static void readBlocks(Archive &archive, Triplets &matrix) {
  HostArray data = archive.readArray("data", 3);
  int64_t height = data.shape[1], width = data.shape[2];
  if (height == 0 || width == 0 || matrix.rowCount % height != 0 ||
      matrix.columnCount % width != 0)
    fail("blocks of ", height, " x ", width, " do not tile the shape [",
         matrix.rowCount, ", ", matrix.columnCount, "]");
  auto [rows, columns] =
      readCompressedIndices(archive, matrix.rowCount / height, data.shape[0]);
  for (size_t block = 0; block < rows.size(); ++block) {
    if (columns[block] < 0 || columns[block] >= matrix.columnCount / width)
      fail("block ", block, " is in block column ", columns[block],
           ", outside the matrix");
    for (int64_t i = 0; i < height * width; ++i) {
      matrix.rows.push_back(rows[block] * height + i / width);
      matrix.columns.push_back(columns[block] * width + i % width);
    }
  }
  matrix.values = std::move(data.values);
  matrix.values.resize(matrix.rows.size());
}

/// data[k, j] is in column j of the diagonal offsets[k]. The format cannot tell
/// a stored zero from a gap, so zeros are dropped, as in SciPy's tocsr().
static void readDiagonals(Archive &archive, Triplets &matrix) {
  HostArray data = archive.readArray("data", 2);
  std::vector<int64_t> offsets = archive.readIndices("offsets");
  if (std::ssize(offsets) != data.shape[0])
    fail("'data' has ", data.shape[0], " diagonals but 'offsets' has ",
         offsets.size());
  matrix.values = std::move(data.values);
  visitDType(matrix.values.getDType(), [&]<typename T>(T) {
    std::span<T> values = matrix.values.as<T>();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      int64_t offset = offsets[i / data.shape[1]], column = i % data.shape[1];
      if (column >= matrix.columnCount || offset > column ||
          offset <= column - matrix.rowCount || widen(values[i]) == 0)
        continue;
      values[matrix.rows.size()] = values[i];
      matrix.rows.push_back(column - offset);
      matrix.columns.push_back(column);
    }
  });
  matrix.values.resize(matrix.rows.size());
}

static HostArray readSciPyMatrix(Archive &archive) {
  std::string format = archive.read("format", readNpyString);
  Shape shape = archive.readIndices("shape");
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0)
    fail("a sparse array must be a matrix, but this one has the shape [",
         join(shape), "]");

  Triplets matrix{shape[0], shape[1]};
  if (format == "csr" || format == "csc")
    readCompressed(archive, matrix, format == "csc");
  else if (format == "coo")
    readCoordinates(archive, matrix);
  else if (format == "bsr")
    readBlocks(archive, matrix);
  else if (format == "dia")
    readDiagonals(archive, matrix);
  else
    fail("the sparse format ", quote(format),
         " is not supported; csr, csc, coo, dia and bsr are");
  return assemble(std::move(matrix), format == "csc"   ? INGOT_CSC
                                     : format == "coo" ? INGOT_COO
                                                       : INGOT_CSR);
}

std::vector<std::string> listNpz(const std::string &path) {
  return Archive(path).getNames();
}

HostArray readNpz(const std::string &path,
                  const std::optional<std::string> &name) {
  Archive archive(path);
  if (name)
    return archive.read(*name, readNpy);
  if (archive.has("format") && archive.has("shape") && archive.has("data"))
    return readSciPyMatrix(archive);
  if (archive.getNames().size() > 1)
    fail("the archive holds ", listQuoted(archive.getNames()),
         "; pick one with ", path, ":NAME");
  return archive.read(archive.getNames().front(), readNpy);
}

} // namespace ingot::io
