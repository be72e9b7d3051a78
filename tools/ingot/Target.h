//===- Target.h - What `compile` and `explain` generate code for ----------===//

#ifndef INGOT_TOOLS_INGOT_TARGET_H
#define INGOT_TOOLS_INGOT_TARGET_H

#include "tools/ingot/Values.h"

namespace ingot::driver {

/// A kernel that is looked at and never run. Its arguments stay on the CPU,
/// since only their types and sizes matter.
class TargetedKernel {
public:
  TargetedKernel(const KernelOptions &kernelOptions,
                 const TargetOptions &targetOptions, bool takesList = false);

  std::string emit(const std::string &stage) const;
  std::string explain(bool asJson) const;
  /// The object file and its header.
  std::pair<std::string, std::string>
  emitObject(const std::optional<std::string> &name) const;

private:
  const char *getTarget() const { return target ? target->c_str() : nullptr; }

  std::optional<std::string> target;
  Device host = openDevice("cpu");
  Kernel kernel;
  Arguments arguments{host.get()};
};

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_TARGET_H
