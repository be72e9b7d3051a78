//===- KernelApi.cpp - The C API of kernels that needs no compiler --------===//

#include "runtime/Error.h"
#include "runtime/Kernel.h"
#include "runtime/Object.h"

using namespace ingot::rt;

static ingot_error *withCode(ingot_kernel *kernel,
                             const ingot_argument *arguments, size_t count,
                             const ingot_kernel::Action &action) {
  return guard([&] {
    std::span<const ingot_argument> given =
        getArguments(kernel, arguments, count);
    kernel->apply(given, action);
  });
}

ingot_error *ingot_kernel_load(const ingot_object *object, ingot_device *device,
                               ingot_kernel **kernel) {
  return guard([&] {
    requireNonNull(object, "object");
    requireNonNull(device, "device");
    requireNonNull(kernel, "kernel");
    *kernel = loadObject(*object, device);
  });
}

void ingot_kernel_retain(ingot_kernel *kernel) {
  if (kernel)
    kernel->retain();
}

void ingot_kernel_release(ingot_kernel *kernel) {
  if (kernel)
    kernel->release();
}

size_t ingot_kernel_parameter_count(const ingot_kernel *kernel) {
  return kernel ? kernel->getParameters().size() : 0;
}

const ingot_parameter *ingot_kernel_parameter(const ingot_kernel *kernel,
                                              size_t index) {
  if (index >= ingot_kernel_parameter_count(kernel))
    return nullptr;
  return &kernel->getParameters()[index];
}

ingot_error *ingot_kernel_call(ingot_kernel *kernel,
                               const ingot_argument *arguments, size_t count,
                               void *stream) {
  return withCode(kernel, arguments, count, [&](Executable &code, auto values) {
    code.call(values, stream);
  });
}

ingot_error *ingot_kernel_workspace_size(ingot_kernel *kernel,
                                         const ingot_argument *arguments,
                                         size_t count, size_t *bytes) {
  return withCode(kernel, arguments, count, [&](Executable &code, auto values) {
    requireNonNull(bytes, "bytes");
    *bytes = code.measureWorkspace(values);
  });
}

ingot_error *ingot_kernel_call_with_workspace(ingot_kernel *kernel,
                                              const ingot_argument *arguments,
                                              size_t count, void *stream,
                                              void *workspace, size_t bytes) {
  return withCode(kernel, arguments, count, [&](Executable &code, auto values) {
    code.call(values, stream, {static_cast<char *>(workspace), bytes});
  });
}
