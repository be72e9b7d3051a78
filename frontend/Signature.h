//===- Signature.h - What a kernel is specialised on ----------------------===//

#ifndef INGOT_FRONTEND_SIGNATURE_H
#define INGOT_FRONTEND_SIGNATURE_H

#include "frontend/syntax/Ast.h"

namespace ingot::frontend {

/// What is known of one parameter, besides what the source says.
struct ArgumentType {
  /// From `--type`.
  const ast::TypeName *declared = nullptr;
  /// The argument's type, or null if there is none, or an empty `out` handle.
  /// A scalar is `i1`, `i64` or `f64`. In a tensor every size is either 1 or
  /// dynamic and known not to be 1: which axes broadcast is part of the layout.
  mlir::Type type;
  std::optional<std::string> string;
  /// Stands for every argument that could be passed, to check a kernel early.
  bool isUnknown = false;
};

/// One entry for each parameter.
using Signature = std::vector<ArgumentType>;

/// A value that is known without running anything.
using Constant = std::variant<bool, int64_t, double, std::string>;

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SIGNATURE_H
