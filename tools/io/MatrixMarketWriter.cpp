//===- MatrixMarketWriter.cpp - Writing the Matrix Market format ----------===//

#include "tools/io/MatrixMarket.h"

#include "tools/io/Error.h"

namespace ingot::io {

template <typename T>
static void writeColumns(TextOutput &text, const Shape &shape,
                         std::span<const T> values) {
  int64_t rows = shape.empty() ? 1 : shape[0];
  int64_t columns = shape.size() == 2 ? shape[1] : 1;
  text.write(concat(rows, " ", columns, "\n"));
  for (size_t i = 0; i < values.size(); ++i)
    text.write(values[i % rows * columns + i / rows], "\n");
}

static int64_t getIndex(const Elements &indices, int64_t i) {
  return indices.getDType() == INGOT_I32 ? indices.as<int32_t>()[i]
                                         : indices.as<int64_t>()[i];
}

template <typename T>
static void writeEntries(TextOutput &text, const HostArray &array,
                         std::span<const T> values, int64_t firstRow) {
  int64_t major = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (array.format == INGOT_COO)
      major = getIndex(array.major, i);
    else
      while (getIndex(array.major, major + 1) <= i)
        ++major;
    int64_t minor = getIndex(array.minor, i);
    text.write((array.format == INGOT_CSC ? minor : major) + firstRow + 1, " ");
    text.write((array.format == INGOT_CSC ? major : minor) + 1, " ");
    text.write(values[i], "\n");
  }
}

static void writeBanner(TextOutput &text, const HostArray &array) {
  array.values.visit([&]<typename T>(std::span<const T>) {
    text.write(concat(
        "%%MatrixMarket matrix ", array.isSparse() ? "coordinate " : "array ",
        std::is_integral_v<T> ? "integer" : "real", " general\n"));
  });
}

void writeCoordinateHeader(TextOutput &text, const HostArray &array,
                           int64_t rows, int64_t entries) {
  writeBanner(text, array);
  text.write(concat(rows, " ", array.shape[1], " ", entries, "\n"));
}

void writeCoordinates(TextOutput &text, const HostArray &array,
                      int64_t firstRow) {
  array.values.visit(
      [&](auto values) { writeEntries(text, array, values, firstRow); });
}

void writeMatrixMarket(Output &output, const HostArray &array, bool compress) {
  assert(array.shape.size() <= 2);
  TextOutput text(output, compress);
  if (array.isSparse()) {
    writeCoordinateHeader(text, array, array.shape[0], array.values.size());
    writeCoordinates(text, array, 0);
  } else {
    writeBanner(text, array);
    array.values.visit(
        [&](auto values) { writeColumns(text, array.shape, values); });
  }
  text.finish();
}

} // namespace ingot::io
