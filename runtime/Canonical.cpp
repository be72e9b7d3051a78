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

/// Does not say which entry is at fault, and so needs no branch for each.
/// Indices rise within each line just if all their falls are where one starts.
template <typename Index>
static bool areLinesSound(Indices offsets, Indices minor, int64_t lines,
                          int64_t entries, int64_t width) {
  if (entries == 0)
    return true;
  auto falls = [&](int64_t entry) {
    return minor.read<Index>(entry) <= minor.read<Index>(entry - 1);
  };
  Index low = minor.read<Index>(0), high = low;
  int64_t fallCount = 0;
  for (int64_t entry = 1; entry < entries; ++entry) {
    low = std::min(low, minor.read<Index>(entry));
    high = std::max(high, minor.read<Index>(entry));
    fallCount += falls(entry);
  }
  for (int64_t line = 1; line < lines; ++line)
    if (int64_t start = offsets[line];
        start != offsets[line - 1] && start != entries)
      fallCount -= falls(start);
  return fallCount == 0 && low >= 0 && high < width;
}

void checkCanonical(const ingot_layout &sparse) {
  Indices major = {sparse.major, sparse.major_dtype};
  Indices minor = {sparse.minor, sparse.minor_dtype};
  EntryChecker checker(sparse);
  if (sparse.format == INGOT_COO) {
    for (int64_t entry = 0; entry < sparse.entries; ++entry)
      checker.check(entry, major[entry], minor[entry]);
    return;
  }

  int64_t lines = sparse.shape[sparse.format == INGOT_CSR ? 0 : 1];
  checkOffsets(major, lines, sparse.entries);
  auto areSound = minor.dtype == INGOT_I32 ? areLinesSound<int32_t>
                                           : areLinesSound<int64_t>;
  if (areSound(major, minor, lines, sparse.entries,
               sparse.shape[sparse.format == INGOT_CSR ? 1 : 0]))
    return;
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t entry = major[line]; entry < major[line + 1]; ++entry)
      checker.check(entry, line, minor[entry]);
  }
}

} // namespace ingot::rt
