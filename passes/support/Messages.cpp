//===- Messages.cpp - The text of a check, as the runtime takes it --------===//

#include "passes/support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace ingot;

std::string ingot::getMessagePieces(Location location, StringRef message) {
  std::string pieces;
  llvm::raw_string_ostream stream(pieces);
  if (auto place = location->findInstanceOf<FileLineColLoc>())
    stream << place.getFilename().getValue() << ':' << place.getLine() << ':'
           << place.getColumn() << ": error: ";
  for (StringRef piece : llvm::split(message, "{}"))
    stream << piece << '\0';
  return pieces;
}

Val ingot::getMessageKey(Emitter &e, StringRef pieces) {
  return e.integer(e.getI64Type(),
                   static_cast<int64_t>(llvm::xxh3_64bits(pieces)));
}
