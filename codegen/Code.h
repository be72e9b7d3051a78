//===- Code.h - All that a call needs of a compilation --------------------===//
//
// Plain data, which refers to no IR and no address, so that a cache can hold
// it.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_CODEGEN_CODE_H
#define INGOT_CODEGEN_CODE_H

#include "runtime/Executable.h"

namespace ingot::codegen {

struct CompiledParameter {
  rt::Parameter type;
  /// A number, or INGOT_VALUE_NONE.
  ingot_value defaultValue;
};

struct KernelCode {
  std::string name;
  std::vector<CompiledParameter> parameters;
  int32_t variantCount = 0;
  /// An object file that defines the host function.
  std::string launcher;
  /// Whether any variant is.
  bool isCooperative = false;
};

struct VariantCode {
  std::string name;
  /// PTX for `cuda`, and otherwise an object file.
  std::string image;
  /// As in `rt::DeviceCode`.
  int64_t sharedBytes = 0;
  bool synchronizes = false;
  bool isElastic = false;
  bool isCooperative = false;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_CODE_H
