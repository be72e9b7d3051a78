//===- Object.cpp - Kernels that were compiled ahead of time --------------===//

#include "runtime/Object.h"

#include "runtime/Device.h"
#include "runtime/InlineArray.h"
#include "runtime/Kernel.h"
#include "runtime/Message.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/Gpus.h"

#include <algorithm>
#include <bit>

namespace ingot::rt {

static std::span<void *const> getFunctions() {
#define INGOT_ADDRESS(function) reinterpret_cast<void *>(function),
  static const std::array addresses = {INGOT_RUNTIME_FUNCTIONS(INGOT_ADDRESS)};
#undef INGOT_ADDRESS
  return addresses;
}

static std::string describe(const ObjectTarget &target) {
  return target.architecture == 0 ? target.kind
                                  : concat("sm_", target.architecture);
}

/// A later GPU may have less shared memory than the code counts on.
static bool fitsSharedMemory(const ObjectTarget &target, ingot_device *device) {
  return std::ranges::all_of(
      std::span(target.variants, target.variantCount),
      [&](const ObjectVariant &variant) {
        return variant.sharedBytes <=
               cuda::getGpu(Device::from(device)).maxSharedBytes;
      });
}

/// PTX runs on later GPUs too, so this takes the newest that is old enough.
static const ObjectTarget &chooseTarget(const ingot_object &object,
                                        ingot_device *device) {
  bool isGpu = getKind(device) == DeviceKind::Cuda;
  const std::string &name = Device::from(device).getName();
  int capability = isGpu ? getComputeCapability(device) : 0;
  const ObjectTarget *best = nullptr;
  std::string all;
  for (const ObjectTarget &target :
       std::span(object.targets, object.targetCount)) {
    all += concat(all.empty() ? "" : ", ", describe(target));
    if (!name.starts_with(target.kind) || target.architecture > capability)
      continue;
    if (isGpu && !fitsSharedMemory(target, device))
      all += " (which needs more shared memory)";
    else if (!best || target.architecture > best->architecture)
      best = &target;
  }
  if (!best)
    fail(INGOT_ERROR_DEVICE, "'", object.name, "' has no code for ", name,
         isGpu ? concat(", which is sm_", capability) : "",
         "; it was compiled for ", all);
  if (!isGpu &&
      !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")))
    fail(INGOT_ERROR_DEVICE, "'", object.name,
         "' was compiled for a processor with AVX2, which this is not");
  return *best;
}

static CompiledKernel describeCode(const ingot_object &object,
                                   const ObjectTarget &target) {
  CompiledKernel kernel{
      object.name, {}, target.host, static_cast<int32_t>(target.variantCount)};
  for (const ObjectParameter &own :
       std::span(object.parameters, object.parameterCount))
    kernel.parameters.push_back(
        {own.name, static_cast<ingot_access>(own.access), own.isScalar != 0,
         static_cast<ingot_format>(own.format),
         static_cast<ingot_dtype>(own.dtype), static_cast<int32_t>(own.rank),
         static_cast<ingot_dtype>(own.majorDtype),
         static_cast<ingot_dtype>(own.minorDtype)});
  kernel.getDeviceCode = [&target](int32_t index) {
    const ObjectVariant &variant = target.variants[index];
    return DeviceCode{variant.name,
                      variant.image,
                      variant.function,
                      variant.sharedBytes,
                      variant.synchronizes != 0,
                      variant.isElastic != 0,
                      variant.isCooperative != 0};
  };
  return kernel;
}

namespace {
class ObjectKernel final : public ingot_kernel {
public:
  ObjectKernel(const ingot_object &object, ingot_device *device)
      : object(object),
        code(device, describeCode(object, chooseTarget(object, device))) {
    for (const ObjectParameter &own :
         std::span(object.parameters, object.parameterCount))
      parameters.push_back({own.name, static_cast<ingot_access>(own.access),
                            own.defaultKind != INGOT_VALUE_NONE ? 1 : 0, 1,
                            static_cast<ingot_format>(own.format),
                            static_cast<ingot_dtype>(own.dtype),
                            static_cast<int32_t>(own.rank)});
  }

  std::span<const ingot_parameter> getParameters() const override {
    return parameters;
  }
  void apply(std::span<const ingot_argument> arguments,
             const Action &action) override;

private:
  const ingot_object &object;
  std::vector<ingot_parameter> parameters;
  Executable code;
};
} // namespace

void ObjectKernel::apply(std::span<const ingot_argument> arguments,
                         const Action &action) {
  InlineArray<ingot_value, 32> room(parameters.size());
  std::span values(room.data(), parameters.size());
  std::ranges::fill(values, ingot_value{});
  Signature signature{object.name, parameters};
  signature.match(arguments, values);
  signature.requireAll(values);
  for (size_t index = 0; index < values.size(); ++index)
    if (const ObjectParameter &own = object.parameters[index];
        values[index].kind == INGOT_VALUE_NONE)
      values[index] = {
          static_cast<ingot_value_kind>(own.defaultKind),
          std::bit_cast<decltype(ingot_value::as)>(own.defaultBits)};
  action(code, values);
}

ingot_kernel *loadObject(const ingot_object &object, ingot_device *device) {
  if (object.version != ObjectVersion ||
      object.functionCount > std::ssize(getFunctions()))
    fail(INGOT_ERROR_USAGE,
         "the object file is from a release of Ingot that this one, ",
         ingot_version(), ", cannot run; compile it again");
  // Only the first load writes, since later ones may meet running calls.
  void *const *unset = nullptr;
  std::atomic_ref(*object.functions)
      .compare_exchange_strong(unset, getFunctions().data());
  return Ref<ObjectKernel>::make(object, device).take();
}

} // namespace ingot::rt
