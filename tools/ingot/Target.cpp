//===- Target.cpp - What `compile` and `explain` generate code for --------===//

#include "tools/ingot/Target.h"

namespace ingot::driver {

TargetedKernel::TargetedKernel(const KernelOptions &kernelOptions,
                               const TargetOptions &targetOptions,
                               bool takesList) {
  Invocation invocation(kernelOptions);
  const auto &[arch, device] = targetOptions;
  Device gpu;
  if (arch) {
    if (!takesList && !arch->starts_with("sm_"))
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
  arguments.load(kernel, invocation.getValues(kernel));
}

std::string TargetedKernel::emit(const std::string &stage) const {
  return createText(ingot_kernel_emit, kernel.get(), stage.c_str(), getTarget(),
                    arguments.data(), arguments.size());
}

std::pair<std::string, std::string>
TargetedKernel::emitObject(const std::optional<std::string> &name) const {
  ingot_text object{};
  std::unique_ptr<ingot_text, Releaser<ingot_text_release>> owner(&object);
  std::string header = createText(ingot_kernel_emit_object, kernel.get(),
                                  name ? name->c_str() : nullptr, getTarget(),
                                  arguments.data(), arguments.size(), &object);
  return {{object.data, object.size}, header};
}

std::string TargetedKernel::explain(bool asJson) const {
  return createText(ingot_kernel_explain, kernel.get(), asJson, getTarget(),
                    arguments.data(), arguments.size());
}

} // namespace ingot::driver
