//===- Builtins.h - The functions and constants that need no definition ---===//

#ifndef INGOT_FRONTEND_SEMANTICS_BUILTINS_H
#define INGOT_FRONTEND_SEMANTICS_BUILTINS_H

#include "frontend/semantics/Item.h"

#include <functional>

namespace ingot::frontend {

struct Builtin {
  llvm::SmallVector<llvm::StringRef> parameters;
  /// How many of the first parameters must be given.
  size_t required;
  std::function<Item(ArrayBuilder &, const Arguments &)> call;
  /// How many may be given by position. The rest need their names.
  size_t positional = SIZE_MAX;
};

/// Null if there is no such function.
const Builtin *findBuiltin(llvm::StringRef name);
std::optional<Item> getBuiltinConstant(ArrayBuilder &arrays,
                                       llvm::StringRef name);

llvm::SmallVector<llvm::StringRef> getBuiltinNames();
llvm::ArrayRef<llvm::StringRef> getBuiltinConstantNames();

/// For a function that NumPy has and Ingot lacks, what to do instead.
llvm::StringRef getAlternative(llvm::StringRef name);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_BUILTINS_H
