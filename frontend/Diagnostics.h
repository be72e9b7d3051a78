//===- Diagnostics.h - Errors as users read them --------------------------===//

#ifndef INGOT_FRONTEND_DIAGNOSTICS_H
#define INGOT_FRONTEND_DIAGNOSTICS_H

#include "frontend/Source.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

namespace ingot::frontend {

/// While it lives, collects a context's diagnostics as text, each with its
/// source line and a caret.
class DiagnosticLog {
public:
  DiagnosticLog(mlir::MLIRContext *context, const Source &source);

  bool hasErrors() const { return errorCount != 0; }
  /// Has no final newline.
  std::string getText() const;

private:
  void add(mlir::Diagnostic &diagnostic);
  std::string format(mlir::Location location, llvm::StringRef severity,
                     llvm::StringRef message) const;

  const Source &source;
  std::string text;
  unsigned errorCount = 0;
  /// A function is checked at each call, and a model at each use.
  llvm::StringSet<> seen;
  mlir::ScopedDiagnosticHandler handler;
};

/// "; did you mean 'x'?" for the candidate nearest to `name`, or nothing if
/// none is near.
std::string suggest(llvm::StringRef name,
                    llvm::ArrayRef<llvm::StringRef> candidates);

/// "'a', 'b' and 'c'".
std::string listNames(llvm::ArrayRef<llvm::StringRef> names);

/// A suggestion if there is one, and otherwise "; <lead> 'a', 'b' and 'c'".
std::string suggestOrList(llvm::StringRef name,
                          llvm::ArrayRef<llvm::StringRef> candidates,
                          llvm::StringRef lead);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_DIAGNOSTICS_H
