//===- Canonical.cpp - Checking a sparse array's indices ------------------===//

#include "runtime/Canonical.h"

#include "runtime/Message.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ingot::rt {
namespace {

/// Indices of either width. They may be misaligned, as they are in some files.
struct Indices {
  const void *data;
  ingot_dtype dtype;

  int64_t operator[](int64_t position) const {
    return dtype == INGOT_I32 ? read<int32_t>(position)
                              : read<int64_t>(position);
  }

  template <typename T> T read(int64_t position) const {
    T value;
    std::memcpy(&value, static_cast<const char *>(data) + position * sizeof(T),
                sizeof(T));
    return value;
  }
};

/// Checks the entries of a matrix, which are shown to it in storage order.
class EntryChecker {
public:
  explicit EntryChecker(const ingot_layout &sparse) : sparse(sparse) {}

  void check(int64_t entry, int64_t major, int64_t minor) {
    bool byColumn = sparse.format == INGOT_CSC;
    int64_t row = byColumn ? minor : major;
    int64_t column = byColumn ? major : minor;
    auto refuse = [&](const auto &...reason) {
      fail(INGOT_ERROR_DATA, "sparse entry ", entry, ", at row ", row,
           " and column ", column, ", ", reason...);
    };

    if (row < 0 || row >= sparse.shape[0] || column < 0 ||
        column >= sparse.shape[1])
      refuse("is outside the ", sparse.shape[0], " x ", sparse.shape[1],
             " matrix");
    std::pair position(major, minor);
    if (position == previous)
      refuse("repeats the one before it; sum duplicates first, as canonicalize "
             "does");
    if (position < previous)
      refuse("is out of order; sort entries by ",
             byColumn ? "column, then row" : "row, then column",
             ", as canonicalize does");
    previous = position;
  }

private:
  const ingot_layout &sparse;
  std::pair<int64_t, int64_t> previous = {-1, -1};
};

} // namespace

static void checkOffsets(Indices offsets, int64_t lines, int64_t entries) {
  if (offsets[0] != 0)
    fail(INGOT_ERROR_DATA, "sparse offset 0 is ", offsets[0], ", not 0");
  for (int64_t line = 1; line <= lines; ++line) {
    if (offsets[line] < offsets[line - 1])
      fail(INGOT_ERROR_DATA, "sparse offset ", line, " is ", offsets[line],
           ", less than the ", offsets[line - 1], " before it");
  }
  if (offsets[lines] != entries)
    fail(INGOT_ERROR_DATA, "sparse offset ", lines, ", the last, is ",
         offsets[lines], ", but the number of entries is ", entries);
}

/// Checks the lines from `first` to `end`. It does not say which entry is at
/// fault, and so needs no branch for each. Indices rise within each line just
/// if all their falls are where one starts.
template <typename Offset, typename Index>
static bool areLinesSound(const ingot_layout &sparse, int64_t first,
                          int64_t end) {
  Indices major = {sparse.major, sparse.major_dtype};
  Indices minor = {sparse.minor, sparse.minor_dtype};
  int64_t begin = major[first], stop = major[end];
  Offset isFalling = 0;
  for (int64_t line = first; line < end; ++line)
    isFalling |= major.read<Offset>(line + 1) < major.read<Offset>(line);
  if (isFalling || begin < 0 || stop > sparse.entries)
    return false;
  if (begin == stop)
    return true;

  auto highest = static_cast<Index>(
      std::min<int64_t>(sparse.shape[sparse.format == INGOT_CSR ? 1 : 0] - 1,
                        std::numeric_limits<Index>::max()));
  // Its sign bit is set for an index that is out of range.
  auto measure = [&](int64_t entry) {
    auto index = minor.read<std::make_unsigned_t<Index>>(entry);
    return static_cast<Index>(index | (highest - index));
  };
  auto falls = [&](int64_t entry) {
    return minor.read<Index>(entry) <= minor.read<Index>(entry - 1);
  };
  Index signs = measure(begin);
  int64_t fallCount = 0;
  // A count that is as narrow as the indices keeps the vectors full.
  constexpr int64_t MostInCount = 1 << 30;
  for (int64_t entry = begin + 1; entry < stop;) {
    Index count = 0;
    for (int64_t limit = std::min(stop, entry + MostInCount); entry < limit;
         ++entry) {
      signs |= measure(entry);
      count += falls(entry);
    }
    fallCount += count;
  }
  for (int64_t line = first + 1; line < end; ++line)
    if (int64_t start = major.read<Offset>(line);
        start != major.read<Offset>(line - 1) && start != stop)
      fallCount -= falls(start);
  return fallCount == 0 && signs >= 0;
}

static bool areAllLinesSound(Device &device, const ingot_layout &sparse,
                             int64_t lines) {
  static constexpr std::array Checks = {
      areLinesSound<int32_t, int32_t>, areLinesSound<int32_t, int64_t>,
      areLinesSound<int64_t, int32_t>, areLinesSound<int64_t, int64_t>};
  auto check = Checks[(sparse.major_dtype == INGOT_I64 ? 2 : 0) +
                      (sparse.minor_dtype == INGOT_I64 ? 1 : 0)];
  // A piece's indices should still be in the cache when its lines read them.
  constexpr int64_t PieceSize = 1 << 16;
  int64_t pieces = (sparse.entries + lines) / PieceSize + 1;
  int64_t share = lines / pieces + 1;
  std::atomic<bool> areSound = true;
  device.runOnHost((lines + share - 1) / share, [&](int64_t piece) {
    if (!check(sparse, piece * share, std::min(lines, (piece + 1) * share)))
      areSound = false;
  });
  return areSound;
}

void checkCanonical(Device &device, const ingot_layout &sparse) {
  Indices major = {sparse.major, sparse.major_dtype};
  Indices minor = {sparse.minor, sparse.minor_dtype};
  EntryChecker checker(sparse);
  if (sparse.format == INGOT_COO) {
    for (int64_t entry = 0; entry < sparse.entries; ++entry)
      checker.check(entry, major[entry], minor[entry]);
    return;
  }

  int64_t lines = sparse.shape[sparse.format == INGOT_CSR ? 0 : 1];
  if (major[0] == 0 && major[lines] == sparse.entries &&
      areAllLinesSound(device, sparse, lines))
    return;
  checkOffsets(major, lines, sparse.entries);
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t entry = major[line]; entry < major[line + 1]; ++entry)
      checker.check(entry, line, minor[entry]);
  }
}

} // namespace ingot::rt
