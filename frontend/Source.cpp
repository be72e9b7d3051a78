//===- Source.cpp - A file's text, and places in it -----------------------===//

#include "frontend/Source.h"

#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace ingot::frontend;

static bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

Source::Source(std::string name, StringRef contents) : name(std::move(name)) {
  contents.consume_front("\xEF\xBB\xBF");
  text = contents;
  lineStarts.push_back(0);
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
      lineStarts.push_back(i + 1);
    else if (!startsCharacter(text[i]))
      continuations.push_back(i);
}

const Source &Source::addImport(std::string file, StringRef contents) {
  return *imports.emplace_back(
      std::make_unique<Source>(std::move(file), contents));
}

const Source *Source::find(StringRef file) const {
  for (const std::unique_ptr<Source> &imported : imports)
    if (imported->name == file)
      return imported.get();
  return file == name ? this : nullptr;
}

Location Source::getLocation(MLIRContext *context, size_t offset) const {
  size_t line = llvm::upper_bound(lineStarts, offset) - lineStarts.begin();
  size_t start = lineStarts[line - 1];
  size_t column = offset - start -
                  (llvm::lower_bound(continuations, offset) -
                   llvm::lower_bound(continuations, start));
  return FileLineColLoc::get(context, name, line, column + 1);
}

std::string Source::quote(size_t line, size_t column) const {
  if (line == 0 || line > lineStarts.size())
    return {};
  StringRef rest =
      getText().drop_front(lineStarts[line - 1]).take_until([](char c) {
        return c == '\n' || c == '\r';
      });

  // Of a very long line, show only the neighbourhood of the column.
  constexpr size_t Reach = 100;
  size_t first = column > Reach ? column - Reach / 2 : 1;
  std::string shown = first > 1 ? "..." : "";
  std::string indent(shown.size(), ' ');
  for (size_t current = 1; !rest.empty(); ++current) {
    if (current > column + Reach) {
      shown += "...";
      break;
    }
    StringRef character = rest.take_front(
        1 + rest.drop_front().take_until(startsCharacter).size());
    rest = rest.drop_front(character.size());
    if (current < first)
      continue;
    // What cannot be shown must not reach the terminal either.
    int width = llvm::sys::unicode::columnWidthUTF8(character);
    bool isTab = character == "\t";
    shown += width < 0 && !isTab ? "?" : character;
    if (current < column)
      indent.append(width < 0 ? 1 : width, isTab ? '\t' : ' ');
  }
  return shown + "\n" + indent + "^\n";
}
