//===- Source.h - A file's text, and places in it -------------------------===//

#ifndef INGOT_FRONTEND_SOURCE_H
#define INGOT_FRONTEND_SOURCE_H

#include "mlir/IR/Location.h"

#include <memory>
#include <string>
#include <vector>

namespace ingot::frontend {

/// Lines end at LF, CRLF or CR. Lines and columns count from 1, and a column
/// counts characters, not bytes.
class Source {
public:
  Source(std::string name, llvm::StringRef text);

  llvm::StringRef getName() const { return name; }
  llvm::StringRef getText() const { return text; }

  mlir::Location getLocation(mlir::MLIRContext *context, size_t offset) const;

  /// The line, then a caret under the column, each ending in a newline. Empty
  /// if there is no such line.
  std::string quote(size_t line, size_t column) const;

  /// Keeps a file that this one imports, directly or not, for diagnostics.
  const Source &addImport(std::string name, llvm::StringRef text);
  /// This source or one of its imports, or null.
  const Source *find(llvm::StringRef file) const;

private:
  std::string name;
  std::string text;
  std::vector<size_t> lineStarts;
  /// The offsets of the bytes that go on with a character.
  std::vector<size_t> continuations;
  std::vector<std::unique_ptr<Source>> imports;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SOURCE_H
