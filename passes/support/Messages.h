//===- Messages.h - Text that the runtime shows to the user ---------------===//

#ifndef INGOT_PASSES_SUPPORT_MESSAGES_H
#define INGOT_PASSES_SUPPORT_MESSAGES_H

#include "dialects/support/Emitter.h"

namespace ingot {

/// `what`, with its file and line if those are known.
std::string describeAt(const llvm::Twine &what, mlir::Location location);

/// The text of a failed check, cut where its values go.
std::string getMessagePieces(mlir::Location location, llvm::StringRef message);
/// The constant by which a fault names those.
Val getMessageKey(Emitter &e, llvm::StringRef pieces);

} // namespace ingot

#endif // INGOT_PASSES_SUPPORT_MESSAGES_H
