//===- Session.h - What the kernels of one program share ------------------===//

#ifndef INGOT_CODEGEN_SESSION_H
#define INGOT_CODEGEN_SESSION_H

#include "codegen/Options.h"
#include "codegen/cache/Cache.h"
#include "frontend/Source.h"
#include "ingot/ingot.h"

#include "mlir/IR/MLIRContext.h"

#include <mutex>

namespace ingot::codegen {

struct Session {
  Session(std::string fileName, llvm::StringRef text, Options options = {});

  /// Runs `step`, and if it fails throws its diagnostics as an error of `kind`.
  void run(ingot_error_kind kind,
           llvm::function_ref<mlir::LogicalResult()> step);

  /// The source line and caret for a message that starts with its place, as
  /// those of compiled code do. Otherwise empty. Needs no mutex.
  std::string quote(llvm::StringRef message) const;

  frontend::Source source;
  /// Whether the source is MLIR, which unlike the front end's output may be
  /// something that the passes refuse.
  bool isMlir;
  Options options;
  Cache cache;
  /// Guards the context and all IR in it.
  std::mutex mutex;
  mlir::MLIRContext context;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_SESSION_H
