//===- Frontend.h - From Ingot source to array, ode and host ops ----------===//
//
// Each function reports its errors through the context's diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_FRONTEND_FRONTEND_H
#define INGOT_FRONTEND_FRONTEND_H

#include "frontend/Signature.h"
#include "frontend/Source.h"

#include "mlir/IR/OwningOpRef.h"

namespace ingot::frontend {

/// Parses `source` and what it imports, and checks all that does not depend on
/// arguments.
mlir::FailureOr<ast::Module> parseProgram(mlir::MLIRContext *context,
                                          Source &source);

/// The IR of one kernel of a checked `program`, or null. Every input must have
/// a type, an argument or a default.
mlir::OwningOpRef<mlir::ModuleOp> specialize(const ast::Module &program,
                                             const ast::Function &kernel,
                                             const Signature &signature);

/// An expression's value, or else a kernel whose one output is that value.
struct Evaluation {
  std::optional<Constant> constant;
  mlir::OwningOpRef<mlir::ModuleOp> kernel;
  /// Whether the kernel's output stands for a weak scalar.
  bool isWeakScalar = false;
};
mlir::FailureOr<Evaluation> evaluate(mlir::MLIRContext *context,
                                     const Source &source);

mlir::FailureOr<ast::TypeDeclaration>
parseTypeDeclaration(mlir::MLIRContext *context, const Source &source);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_FRONTEND_H
