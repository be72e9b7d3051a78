//===- Check.cpp - ingot check --------------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Invocation.h"

#include <algorithm>

namespace ingot::driver {

/// Faults that depend on the types, and arrays that would need the device heap,
/// show only once a kernel is compiled.
static void compileToLaunches(const Kernel &kernel) {
  createText(ingot_kernel_emit, kernel.get(), "gpu", "sm_90", nullptr,
             size_t{0});
}

static void compileIfTyped(const Kernel &kernel) {
  if (std::ranges::all_of(getParameters(kernel), [](const ingot_parameter *p) {
        return p->access == INGOT_OUT || p->has_type || p->has_default;
      }))
    compileToLaunches(kernel);
}

void checkProgram(const KernelOptions &options) {
  Invocation invocation(options);
  if (invocation.hasValues())
    failUsage("check takes no values; give a parameter a type with --type");
  Program program = invocation.compile(nullptr);
  if (!options.types.empty())
    return compileToLaunches(invocation.findKernel(program));
  if (!options.words.empty())
    return compileIfTyped(invocation.findKernel(program));
  for (size_t i = 0; i < ingot_program_kernel_count(program.get()); ++i)
    compileIfTyped(create<Kernel>(ingot_program_kernel, program.get(),
                                  ingot_program_kernel_name(program.get(), i)));
}

} // namespace ingot::driver
