//===- Target.cpp - What `compile` and `explain` generate code for --------===//

#include "tools/ingot/Target.h"

namespace ingot::driver {

TargetedKernel::TargetedKernel(const KernelOptions &kernelOptions,
                               const TargetOptions &targetOptions) {
  Invocation invocation(kernelOptions);
  const auto &[arch, device] = targetOptions;
  Device gpu;
  if (arch) {
    if (!arch->starts_with("sm_"))
      failUsage("--arch takes an architecture such as sm_90, not '", *arch,
                "'");
    target = arch;
  } else if (device == "cpu" || device == "sim") {
    target = device;
  } else if (device != "auto") {
    // A GPU that is named must be there; its program then knows the target.
    gpu = openDevice(device);
  }
  kernel = invocation.findKernel(invocation.compile(gpu.get()));
  arguments.load(kernel, invocation.getValues());
}

std::string TargetedKernel::emit(const std::string &stage) const {
  return createText(ingot_kernel_emit, kernel.get(), stage.c_str(), getTarget(),
                    arguments.data(), arguments.size());
}

std::string TargetedKernel::explain(bool asJson) const {
  return createText(ingot_kernel_explain, kernel.get(), asJson, getTarget(),
                    arguments.data(), arguments.size());
}

} // namespace ingot::driver
