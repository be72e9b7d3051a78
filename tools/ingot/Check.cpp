//===- Check.cpp - ingot check --------------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Invocation.h"

namespace ingot::driver {

void checkProgram(const KernelOptions &options) {
  Invocation invocation(options);
  if (!invocation.getValues().empty())
    failUsage("check takes no values; give a parameter a type with --type");
  Program program = invocation.compile(nullptr);
  if (options.words.empty() && options.types.empty())
    return;
  Kernel kernel = invocation.findKernel(program);
  // Faults that depend on the types show only once the kernel is specialised.
  if (!options.types.empty())
    createText(ingot_kernel_emit, kernel.get(), "ir", nullptr, nullptr,
               size_t{0});
}

} // namespace ingot::driver
