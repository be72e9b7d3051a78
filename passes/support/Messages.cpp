//===- Messages.cpp - Text that the runtime shows to the user -------------===//

#include "passes/support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace ingot;

std::string ingot::describeAt(const Twine &what, Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return what.str();
  return (what + " at " + place.getFilename().getValue() + ":" +
          Twine(place.getLine()))
      .str();
}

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
