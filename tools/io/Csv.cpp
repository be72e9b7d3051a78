//===- Csv.cpp - Reading the numbers of a CSV file ------------------------===//

#include "tools/io/Csv.h"

#include "tools/io/CsvCell.h"
#include "tools/io/CsvTable.h"
#include "tools/io/Error.h"

namespace ingot::io {
namespace {

/// Sees to it that a file's points or commas can only be decimal marks.
class DecimalMarks {
public:
  void note(std::string_view number, int64_t line) {
    auto mark = std::ranges::find_if(
        number, [](char c) { return c == '.' || c == ','; });
    if (mark == number.end())
      return;
    if (first.empty()) {
      first = number;
      firstLine = line;
      firstMark = *mark;
    } else if (*mark != firstMark) {
      throw Error(concat(quote(number), " and ", quote(first), " on line ",
                         firstLine,
                         " disagree on the decimal mark; use one mark, and no "
                         "thousands separators"),
                  line);
    }
    isCertain = isCertain || !mayBeThousands(number);
  }

  /// Semicolons go with decimal commas, and the other separators with points.
  void finish(char separator) const {
    if (first.empty() || isCertain || (firstMark == ',') == (separator == ';'))
      return;
    throw Error(concat("the '", firstMark, "' in ", quote(first),
                       " may mark decimals or thousands; write ", first,
                       "0 for decimals, or save without thousands separators"),
                firstLine);
  }

private:
  std::string_view first;
  int64_t firstLine = 0;
  char firstMark = 0;
  bool isCertain = false;
};

class Reader {
public:
  explicit Reader(CsvTable table) : table(std::move(table)) {}

  HostArray read() {
    measure();
    Shape shape = {rowCount};
    if (end - begin > 1)
      shape.push_back(end - begin);
    Elements values = isInteger ? readCells<int64_t>(INGOT_I64)
                                : readCells<double>(INGOT_F64);
    // A fault in the data explains more than the header's mismatch with it.
    if (!table.column)
      table.header ? checkHeader(*table.header) : checkForNumberedHeader();
    return {INGOT_DENSE, shape, std::move(values)};
  }

private:
  void measure();
  void checkHeader(const CsvRow &header) const;
  void checkForNumberedHeader() const;
  void checkRow(const CsvRow &row, bool isFirst, bool isLast) const;
  template <typename T> Elements readCells(ingot_dtype dtype) const;
  [[noreturn]] void failAtCell(const CsvRow &row, size_t column) const;

  CsvTable table;
  int64_t rowCount = 0;
  /// The columns to read. Empty ones may lie on either side of a table.
  size_t begin = SIZE_MAX, end = 0;
  bool isInteger = true;
};

} // namespace

static std::string countCells(size_t count) {
  return concat(count, count == 1 ? " cell" : " cells");
}

void Reader::checkRow(const CsvRow &row, bool isFirst, bool isLast) const {
  bool isOnlyColumn = table.column ? table.header->end == 1 : end - begin == 1;
  if (isOnlyColumn && !isFirst && row.emptyLine != 0)
    throw Error("the line is empty, which in a single column may be a missing "
                "value; write a number or nan, or delete the line",
                row.emptyLine);
  if (!isFirst && row.emptyCellsLine != 0)
    throw Error("all of the row's cells are empty, which may be a gap or "
                "missing values; write numbers or nan, or delete the line",
                row.emptyCellsLine);
  if (table.column && isLast && !isFirst && marksTotal(row.cells[row.begin]))
    throw Error(
        concat("the row ", quote(row.text),
               " may be data or a total; delete it, or give it another label"),
        row.line);
  // With more or fewer cells, the wanted one may not be under its name.
  if (table.column && (row.cells.size() < table.header->end ||
                       row.end > table.header->cells.size()))
    throw Error(concat("the row has ", countCells(row.cells.size()),
                       ", but the header on line ", table.header->line, " has ",
                       table.header->end),
                row.line);
}

void Reader::measure() {
  CsvRow row, first;
  for (CsvRows rows = table.rows; rows.next(row); ++rowCount) {
    if (rowCount == 0)
      first = row;
    if (table.column) {
      row.begin = *table.column;
      row.end = std::min(row.begin + 1, row.cells.size());
    } else if (row.cells.size() < end || row.end > first.cells.size()) {
      throw Error(concat("the row ", quote(row.text), " has ",
                         countCells(row.cells.size()), ", but line ",
                         first.line, " has ", first.cells.size()),
                  row.line);
    }
    begin = std::min(begin, row.begin);
    end = std::max(end, row.end);
    for (size_t i = row.begin; i < row.end && isInteger; ++i)
      isInteger = isWholeNumber(row.cells[i]);
  }
  if (rowCount == 0)
    throw Error("no rows follow the header", table.header->line);
  if (table.column)
    end = begin + 1;
  // A column that has a name is part of the table, even if it is empty.
  else if (table.header && table.header->end <= first.cells.size())
    end = std::max(end, table.header->end);
}

void Reader::checkHeader(const CsvRow &header) const {
  if (header.end != end || header.begin < begin)
    throw Error(concat("the header names ", header.end - header.begin,
                       " columns, but the rows fill ", end - begin,
                       "; if the line is a title, start it with '# '"),
                header.line);
  if (header.begin > begin)
    throw Error(concat("column ", begin + 1,
                       " has no name, so it may only number the rows; name "
                       "it, save without it, or pick a column with FILE:NAME"),
                header.line);
}

/// pandas calls unnamed columns 0, 1, 2 and so on.
void Reader::checkForNumberedHeader() const {
  CsvRows rows = table.rows;
  CsvRow first, second;
  if (end - begin == 1 || !rows.next(first) || !rows.next(second))
    return;
  for (size_t i = begin; i < end; ++i)
    if (first.cells[i] != std::to_string(i) || isWholeNumber(second.cells[i]))
      return;
  throw Error(concat(quote(first.text),
                     " may be a header or data; delete the line, or write its "
                     "numbers with decimals"),
              first.line);
}

void Reader::failAtCell(const CsvRow &row, size_t column) const {
  std::string_view cell = row.cells[column];
  const std::optional<CsvRow> &header = table.header;
  bool isNamed = header && column < header->end && column >= header->begin;
  std::string place = concat("column ", isNamed ? quote(header->cells[column])
                                                : std::to_string(column + 1));
  if (cell.empty())
    throw Error(
        concat("the cell in ", place, " is empty; write a number or nan"),
        row.line);
  const char *fix = "";
  if (isWholeNumber(cell))
    fix = "; it is too large for i64, so add .0 to have it rounded to f64";
  else if (marksMissingValue(cell))
    fix = "; write a missing value as nan";
  else if (hasDigitGroups(cell))
    fix = "; save without thousands separators";
  else if (!table.column && end - begin > 1 && header && !endsInFraction(cell))
    fix = "; to leave the column out, pick another with FILE:NAME";
  else if (!header && end - begin == 1 && startsLikeNumber(cell) &&
           cell.find(' ') != std::string_view::npos)
    fix = "; only commas, semicolons and tabs separate cells";
  else if (!header && row.line == table.rows.getLine())
    fix = "; if the line is a title or a header, start it with '# '";
  throw Error(
      concat("expected a number in ", place, ", found ", quote(cell), fix),
      row.line);
}

template <typename T> Elements Reader::readCells(ingot_dtype dtype) const {
  Elements elements(dtype, rowCount * (end - begin));
  std::span<T> values = elements.as<T>();
  size_t count = 0;
  DecimalMarks marks;
  CsvRow row;
  for (CsvRows rows = table.rows; rows.next(row);) {
    checkRow(row, count == 0, count + (end - begin) == values.size());
    row.cells.resize(std::max(row.cells.size(), end));
    for (size_t column = begin; column < end; ++column) {
      std::optional<T> value;
      if constexpr (std::is_integral_v<T>)
        value = parseInteger(row.cells[column]);
      else
        value = parseReal(row.cells[column]);
      if (!value)
        failAtCell(row, column);
      marks.note(row.cells[column], row.line);
      values[count++] = *value;
    }
  }
  marks.finish(table.rows.getSeparator());
  return elements;
}

HostArray readCsv(Input &input, const std::optional<std::string> &columnName,
                  std::optional<size_t> rank) {
  std::string text = toUtf8(input.readAll());
  if (text.starts_with("PK\3\4"))
    fail("not a CSV file: it is a zip archive, perhaps a workbook; export it "
         "as CSV");
  if (text.find('\0') != std::string::npos)
    fail("not a CSV file: it is binary, or UTF-16 with no byte-order mark; "
         "save it as UTF-8 text");
  return Reader(findTable(text, columnName, rank)).read();
}

} // namespace ingot::io
