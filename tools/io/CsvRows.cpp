//===- CsvRows.cpp - Splitting CSV text into rows and cells ---------------===//

#include "tools/io/CsvRows.h"

#include <algorithm>

namespace ingot::io {

static std::string_view trim(std::string_view text) {
  constexpr std::string_view NoBreakSpace = "\xC2\xA0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t')
      text.remove_prefix(1);
    else if (text.back() == ' ' || text.back() == '\t')
      text.remove_suffix(1);
    else if (text.starts_with(NoBreakSpace))
      text.remove_prefix(NoBreakSpace.size());
    else if (text.ends_with(NoBreakSpace))
      text.remove_suffix(NoBreakSpace.size());
    else
      break;
  }
  return text;
}

static size_t findClosingQuote(std::string_view text, size_t opening) {
  size_t quote = text.find('"', opening + 1);
  while (quote != std::string_view::npos &&
         text.substr(quote).starts_with("\"\""))
    quote = text.find('"', quote + 2);
  return quote;
}

size_t CsvRows::findCellEnd(size_t from) const {
  while (from < rest.size() && rest[from] != separator && rest[from] != '\n' &&
         rest[from] != '\r')
    ++from;
  return from;
}

std::string_view CsvRows::takeCell() {
  size_t end = findCellEnd(0);
  std::string_view cell = trim(rest.substr(0, end));
  // A quote that does not wrap the whole cell is just a character of it.
  if (cell.starts_with('"')) {
    size_t opening = cell.data() - rest.data();
    size_t closing = findClosingQuote(rest, opening);
    if (closing != std::string_view::npos) {
      size_t after = findCellEnd(closing);
      if (trim(rest.substr(closing, after - closing)) == "\"") {
        cell = trim(rest.substr(opening + 1, closing - opening - 1));
        line += std::ranges::count(cell, '\n');
        end = after;
      }
    }
  }
  rest.remove_prefix(end);
  return cell;
}

bool CsvRows::takeLineEnd() {
  if (rest.empty())
    return true;
  if (rest.front() != '\n' && rest.front() != '\r')
    return false;
  // Python's csv module ends lines in CR CR LF, if used carelessly on Windows.
  rest.remove_prefix(rest.starts_with("\r\r\n") ? 3
                     : rest.starts_with("\r\n") ? 2
                                                : 1);
  ++line;
  return true;
}

bool CsvRows::next(CsvRow &row) {
  row.emptyLine = row.emptyCellsLine = 0;
  while (!rest.empty()) {
    std::string_view start = rest;
    row.line = line;
    row.cells.clear();
    row.begin = row.end = 0;
    for (;; rest.remove_prefix(1)) {
      if (!row.cells.emplace_back(takeCell()).empty()) {
        if (row.end == 0)
          row.begin = row.cells.size() - 1;
        row.end = row.cells.size();
      }
      row.text = start.substr(0, start.size() - rest.size());
      if (takeLineEnd())
        break;
    }
    // This is how pandas writes a lone empty cell, to tell it from a gap.
    if (row.text == "\"\"")
      row.end = 1;
    if (row.end != 0)
      return true;
    if (row.emptyLine == 0)
      row.emptyLine = row.line;
    if (row.emptyCellsLine == 0 && row.cells.size() > 1)
      row.emptyCellsLine = row.line;
  }
  return false;
}

} // namespace ingot::io
