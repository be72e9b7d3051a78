//===- DeviceCode.h - The code that a launch can reach --------------------===//

#ifndef INGOT_PASSES_ESCAPE_DEVICECODE_H
#define INGOT_PASSES_ESCAPE_DEVICECODE_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {

struct Mention {
  mlir::Operation *op = nullptr;
  /// The scope that `op` is in, and the function that it names.
  mlir::Operation *from = nullptr;
  mlir::Operation *to = nullptr;
};

/// The *scopes* of device code: its entry points, and every function that they
/// name, directly or not. Any mention counts, since a function whose address is
/// taken can be called.
class DeviceCode {
public:
  explicit DeviceCode(mlir::Operation *root);

  /// The entry points come first.
  auto getScopes() const { return llvm::make_first_range(scopes); }
  llvm::ArrayRef<Mention> getMentions(mlir::Operation *scope) const {
    return scopes.find(scope)->second.mentions;
  }
  /// `scope`, and those that it can reach.
  llvm::SetVector<mlir::Operation *>
  findReachable(mlir::Operation *scope) const;
  /// A mention that closes a cycle.
  std::optional<Mention> findRecursion() const;

  /// Adds a note for each call on a shortest path to `scope`.
  void explainPath(mlir::InFlightDiagnostic &error,
                   mlir::Operation *scope) const;

private:
  struct Scope {
    /// Empty for an entry point.
    Mention reachedBy;
    llvm::SmallVector<Mention> mentions;
  };

  llvm::MapVector<mlir::Operation *, Scope> scopes;
};

} // namespace ingot

#endif // INGOT_PASSES_ESCAPE_DEVICECODE_H
