//===- Object.h - What an object file holds -------------------------------===//
//
// Every field is one word, in the order in which codegen/object/ writes them.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_RUNTIME_OBJECT_H
#define INGOT_RUNTIME_OBJECT_H

#include "runtime/Abi.h"

namespace ingot::rt {

/// It changes whenever this header or Abi.h does, other than by a function that
/// is added at the end of INGOT_RUNTIME_FUNCTIONS.
inline constexpr int64_t ObjectVersion = 1;

/// As `Parameter`, and then the default as an `ingot_value`.
struct ObjectParameter {
  const char *name;
  int64_t access, isScalar, format, dtype, rank, majorDtype, minorDtype;
  int64_t defaultKind, defaultBits;
};

/// As `DeviceCode`.
struct ObjectVariant {
  const char *name;
  const char *image;
  DeviceFunction function;
  int64_t sharedBytes, synchronizes, isElastic, isCooperative;
};

struct ObjectTarget {
  /// "cpu", "sim" or "cuda".
  const char *kind;
  int64_t architecture;
  HostFunction host;
  int64_t variantCount;
  const ObjectVariant *variants;
};

ingot_kernel *loadObject(const ingot_object &object, ingot_device *device);

} // namespace ingot::rt

// NOLINTNEXTLINE(readability-identifier-naming): the C API's name.
struct ingot_object {
  int64_t version;
  const char *name;
  /// The code calls the runtime through the table that loading puts here, so
  /// that those functions need not be exported.
  int64_t functionCount;
  void *const **functions;
  int64_t parameterCount;
  const ingot::rt::ObjectParameter *parameters;
  int64_t targetCount;
  const ingot::rt::ObjectTarget *targets;
};

#endif // INGOT_RUNTIME_OBJECT_H
