//===- CsvRows.h - Splitting CSV text into rows and cells -----------------===//

#ifndef INGOT_TOOLS_IO_CSVROWS_H
#define INGOT_TOOLS_IO_CSVROWS_H

#include <cstdint>
#include <string_view>
#include <vector>

namespace ingot::io {

struct CsvRow {
  int64_t line = 0;
  /// The first of the empty rows just above this one, or 0.
  int64_t emptyLine = 0;
  /// Likewise of those that have separators.
  int64_t emptyCellsLine = 0;
  std::string_view text;
  /// Without their quotes and padding. A doubled quote stays doubled.
  std::vector<std::string_view> cells;
  /// The cells outside this range are empty.
  size_t begin = 0, end = 0;
};

/// A position in the text. A copy reads the same rows again.
class CsvRows {
public:
  /// The separator of a text that has one column.
  static constexpr char NoSeparator = '\n';

  CsvRows(std::string_view text, char separator, int64_t line = 1)
      : rest(text), separator(separator), line(line) {}

  char getSeparator() const { return separator; }
  int64_t getLine() const { return line; }
  CsvRows withSeparator(char other) const { return {rest, other, line}; }

  /// Reads the next row that is not empty, if there is one.
  bool next(CsvRow &row);

private:
  size_t findCellEnd(size_t from) const;
  std::string_view takeCell();
  bool takeLineEnd();

  std::string_view rest;
  char separator;
  int64_t line;
};

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_CSVROWS_H
