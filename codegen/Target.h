//===- Target.h - What code is generated for ------------------------------===//

#ifndef INGOT_CODEGEN_TARGET_H
#define INGOT_CODEGEN_TARGET_H

#include "ingot/ingot.h"
#include "passes/Passes.h"

namespace ingot::codegen {

struct Target {
  /// "sm_NN", "cpu" or "sim". Throws INGOT_ERROR_USAGE for anything else.
  static Target parse(llvm::StringRef name);
  /// Some of those, with commas between.
  static std::vector<Target> parseList(llvm::StringRef names);
  /// Without a device, the first GPU, or else the oldest that is supported.
  static Target forDevice(const ingot_device *device);

  std::string getName() const;
  /// The most shared memory that a block can have.
  int64_t getSharedBytes() const;

  DeviceKind kind = DeviceKind::Cuda;
  /// 90 for sm_90.
  int architecture = 0;
};

/// The width of the vectors that `cpu` code uses on this machine.
unsigned getHostVectorBits();

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_TARGET_H
