//===- Error.h - Failures, and how they cross the C API -------------------===//

#ifndef INGOT_RUNTIME_ERROR_H
#define INGOT_RUNTIME_ERROR_H

#include "ingot/ingot.h"

#include <stdexcept>
#include <string>
#include <string_view>

namespace ingot::rt {

/// Thrown inside the library and caught at the C API. It must not unwind
/// through LLVM, MLIR or generated code, which are built without exceptions,
/// unless LLVM would otherwise end the process.
class Error : public std::runtime_error {
public:
  Error(ingot_error_kind kind, const std::string &message)
      : std::runtime_error(message), kind(kind) {}

  ingot_error_kind getKind() const { return kind; }

private:
  ingot_error_kind kind;
};

/// The exception being handled, as an error of the C API.
ingot_error *wrapCurrentException() noexcept;

/// Runs the body of a C API function.
template <typename Body> ingot_error *guard(Body &&body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return wrapCurrentException();
  }
}

/// Throws INGOT_ERROR_USAGE if the C API's argument `name` is null.
void requireNonNull(const void *pointer, const char *name);

/// A copy of `bytes` that `ingot_text_release` frees.
ingot_text makeText(std::string_view bytes);

} // namespace ingot::rt

#endif // INGOT_RUNTIME_ERROR_H
