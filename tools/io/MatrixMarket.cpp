//===- MatrixMarket.cpp - The Matrix Market exchange format ---------------===//
//
// A banner, a line of sizes, and a line for each entry, counting from 1:
//
//   %%MatrixMarket matrix coordinate real symmetric
//   3 3 2
//   1 1 0.5
//   3 1 -2
//
// An `array` file lists only values, by column. A symmetric file of either kind
// holds one triangle.
//
//===----------------------------------------------------------------------===//

#include "tools/io/MatrixMarket.h"

#include "tools/io/Error.h"
#include "tools/io/Sparse.h"

#include <charconv>
#include <fast_float/fast_float.h>

namespace ingot::io {
namespace {

enum class Field { Real, Integer, Pattern };
enum class Symmetry { General, Symmetric, Skew };

class Reader {
public:
  explicit Reader(Input &input) : lines(input) {}

  HostArray read(ingot_format sparseFormat) {
    readBanner();
    readSizes();
    return field == Field::Integer ? readBody<int64_t>(INGOT_I64, sparseFormat)
                                   : readBody<double>(INGOT_F64, sparseFormat);
  }

private:
  void readBanner();
  void readSizes();
  template <typename T>
  HostArray readBody(ingot_dtype dtype, ingot_format sparseFormat);
  template <typename T> HostArray unfoldArray(const Elements &listed) const;
  template <typename T> void mirrorEntries(Triplets &matrix) const;

  /// Moves to the next line that is neither blank nor a comment.
  bool nextLine();
  void skipSpace();
  std::string_view nextWord();
  std::string nextKeyword();
  template <typename T> T nextNumber(const char *what);
  int64_t nextSize(const char *what);
  int64_t nextIndex(const char *what, int64_t extent);
  template <typename T> T nextValue();
  void endLine();

  template <typename... Parts>
  [[noreturn]] void failHere(const Parts &...parts) const {
    throw Error(concat(parts...), lines.getLine());
  }

  LineReader lines;
  /// What is left of the current line.
  std::string_view rest;
  bool isCoordinate = false;
  Field field = Field::Real;
  Symmetry symmetry = Symmetry::General;
  int64_t rowCount = 0, columnCount = 0, entryCount = 0;
};

} // namespace

//===----------------------------------------------------------------------===//
// Words
//===----------------------------------------------------------------------===//

static bool isSpace(char c) { return c == ' ' || c == '\t' || c == '\r'; }

void Reader::skipSpace() {
  while (!rest.empty() && isSpace(rest.front()))
    rest.remove_prefix(1);
}

bool Reader::nextLine() {
  while (std::optional<std::string_view> line = lines.next()) {
    rest = *line;
    skipSpace();
    if (!rest.empty() && rest.front() != '%')
      return true;
  }
  return false;
}

std::string_view Reader::nextWord() {
  skipSpace();
  std::string_view word(rest.begin(), std::ranges::find_if(rest, isSpace));
  rest.remove_prefix(word.size());
  return word;
}

std::string Reader::nextKeyword() {
  std::string word(nextWord());
  for (char &c : word)
    if (c >= 'A' && c <= 'Z')
      c += 'a' - 'A';
  return word;
}

/// Returns the end of the number at `begin`, which is `begin` if there is none.
static const char *parseNumber(const char *begin, const char *end,
                               int64_t &value) {
  auto [stop, error] = std::from_chars(begin, end, value);
  return error == std::errc() ? stop : begin;
}

static const char *parseNumber(const char *begin, const char *end,
                               double &value) {
  // Out of range is no error: as with strtod, the value is infinity or zero.
  const char *stop = fast_float::from_chars(begin, end, value).ptr;
  if (stop == begin || stop == end || (*stop != 'D' && *stop != 'd'))
    return stop;
  // Fortran writes the exponent of a double with D.
  std::string copy(begin, end);
  copy[stop - begin] = 'e';
  const char *text = copy.data();
  return begin +
         (fast_float::from_chars(text, text + copy.size(), value).ptr - text);
}

template <typename T> T Reader::nextNumber(const char *what) {
  skipSpace();
  const char *begin = rest.data(), *end = begin + rest.size();
  if (rest.starts_with('+') && !rest.starts_with("+-"))
    ++begin;
  T value{};
  const char *stop = parseNumber(begin, end, value);
  if (stop == begin || (stop != end && !isSpace(*stop)))
    failHere("expected ", what, ", found ",
             rest.empty() ? "the end of the line" : quote(nextWord()));
  rest = {stop, end};
  return value;
}

int64_t Reader::nextSize(const char *what) {
  auto size = nextNumber<int64_t>(what);
  if (size < 0)
    failHere(what, " is negative: ", size);
  return size;
}

int64_t Reader::nextIndex(const char *what, int64_t extent) {
  auto index = nextNumber<int64_t>(what);
  if (index < 1 || index > extent)
    failHere("expected ", what, " from 1 to ", extent, ", found ", index);
  return index - 1;
}

template <typename T> T Reader::nextValue() {
  if (field == Field::Pattern)
    return 1;
  constexpr bool IsInteger = std::is_integral_v<T>;
  T value = nextNumber<T>(IsInteger ? "a 64-bit integer" : "a number");
  if constexpr (IsInteger)
    if (symmetry == Symmetry::Skew && value == INT64_MIN)
      failHere("the negative of ", value, " does not fit in i64");
  return value;
}

void Reader::endLine() {
  skipSpace();
  if (!rest.empty() && rest.front() != '%')
    failHere("expected the end of the line, found ", quote(nextWord()));
}

//===----------------------------------------------------------------------===//
// The header
//===----------------------------------------------------------------------===//

void Reader::readBanner() {
  std::string word;
  while (word.empty()) {
    std::optional<std::string_view> line = lines.next();
    if (!line)
      fail("the file is empty");
    rest = *line;
    word = nextKeyword();
  }
  if (word != "%%matrixmarket" && word != "%matrixmarket")
    failHere("not a Matrix Market file: it does not start with %%MatrixMarket");

  word = nextKeyword();
  if (word != "matrix")
    failHere("the object ", quote(word), " is not supported; only matrix is");

  word = nextKeyword();
  isCoordinate = word == "coordinate";
  if (!isCoordinate && word != "array")
    failHere("expected coordinate or array, found ", quote(word));

  word = nextKeyword();
  if (word == "complex")
    failHere("complex numbers are not supported");
  if (word == "integer" || word == "unsigned-integer")
    field = Field::Integer;
  else if (word == "pattern")
    field = Field::Pattern;
  else if (word != "real" && word != "double")
    failHere("expected real, integer or pattern, found ", quote(word));
  if (field == Field::Pattern && !isCoordinate)
    failHere("a pattern must be in coordinate format, not array");

  word = nextKeyword();
  if (word == "symmetric" || word == "hermitian") // The same for real numbers.
    symmetry = Symmetry::Symmetric;
  else if (word == "skew-symmetric")
    symmetry = Symmetry::Skew;
  else if (word != "general")
    failHere("expected general, symmetric or skew-symmetric, found ",
             quote(word));
  endLine();
}

void Reader::readSizes() {
  if (!nextLine())
    failHere("the file is cut off before its sizes");
  rowCount = nextSize("the number of rows");
  columnCount = nextSize("the number of columns");
  if (symmetry != Symmetry::General && rowCount != columnCount)
    failHere("a symmetric matrix must be square, not ", rowCount, " x ",
             columnCount);
  if (isCoordinate) {
    entryCount = nextSize("the number of entries");
  } else {
    entryCount = countElements({rowCount, columnCount});
    if (symmetry != Symmetry::General)
      entryCount =
          (entryCount + (symmetry == Symmetry::Skew ? -rowCount : rowCount)) /
          2;
  }
  endLine();
}

//===----------------------------------------------------------------------===//
// The entries
//===----------------------------------------------------------------------===//

template <typename T>
HostArray Reader::readBody(ingot_dtype dtype, ingot_format sparseFormat) {
  Triplets matrix{rowCount, columnCount, {}, {}, Elements(dtype, 0)};
  std::span<T> values;
  for (int64_t i = 0; i < entryCount; ++i) {
    if (!nextLine())
      failHere("the file is cut off after ", i, " of its ", entryCount,
               " entries");
    // Allocate in step with what arrives, whatever the header claims.
    if (i == std::ssize(values)) {
      matrix.values.resize(
          std::min(entryCount, std::max<int64_t>(4 * i, 1 << 16)));
      values = matrix.values.as<T>();
      if (isCoordinate) {
        matrix.rows.reserve(values.size());
        matrix.columns.reserve(values.size());
      }
    }
    if (isCoordinate) {
      matrix.rows.push_back(nextIndex("a row", rowCount));
      matrix.columns.push_back(nextIndex("a column", columnCount));
    }
    values[i] = nextValue<T>();
    endLine();
  }
  if (nextLine())
    failHere("there are more than the ", entryCount,
             " entries that the header promises");

  if (!isCoordinate)
    return unfoldArray<T>(matrix.values);
  if (symmetry != Symmetry::General)
    mirrorEntries<T>(matrix);
  return assemble(std::move(matrix), sparseFormat);
}

template <typename T>
HostArray Reader::unfoldArray(const Elements &listed) const {
  Elements dense(listed.getDType(), rowCount * columnCount);
  std::span<T> to = dense.as<T>();
  std::span<const T> from = listed.as<T>();
  bool isSkew = symmetry == Symmetry::Skew;
  size_t next = 0;
  for (int64_t column = 0; next < from.size(); ++column) {
    int64_t firstRow = symmetry == Symmetry::General ? 0 : column + isSkew;
    for (int64_t row = firstRow; row < rowCount; ++row) {
      T value = from[next++];
      to[row * columnCount + column] = value;
      if (symmetry != Symmetry::General)
        to[column * columnCount + row] = isSkew ? -value : value;
    }
  }
  return {INGOT_DENSE, {rowCount, columnCount}, std::move(dense)};
}

template <typename T> void Reader::mirrorEntries(Triplets &matrix) const {
  matrix.rows.reserve(2 * entryCount);
  matrix.columns.reserve(2 * entryCount);
  matrix.values.resize(2 * entryCount);
  std::span<T> values = matrix.values.as<T>();
  for (int64_t i = 0; i < entryCount; ++i) {
    int64_t row = matrix.rows[i], column = matrix.columns[i];
    if (row == column)
      continue;
    values[matrix.rows.size()] =
        symmetry == Symmetry::Skew ? -values[i] : values[i];
    matrix.rows.push_back(column);
    matrix.columns.push_back(row);
  }
  matrix.values.resize(matrix.rows.size());
}

HostArray readMatrixMarket(Input &input, ingot_format sparseFormat) {
  return Reader(input).read(sparseFormat);
}

} // namespace ingot::io
