//===- Invocation.h - The kernel and values that a command names ----------===//

#ifndef INGOT_TOOLS_INGOT_INVOCATION_H
#define INGOT_TOOLS_INGOT_INVOCATION_H

#include "tools/ingot/Api.h"
#include "tools/ingot/Commands.h"

namespace ingot::driver {

/// A word of the form NAME=TEXT.
struct Assignment {
  std::string name;
  std::string text;

  /// Nothing unless `word` has that form, with neither side empty.
  static std::optional<Assignment> parse(const std::string &word);
};

/// KernelOptions, taken apart and checked.
class Invocation {
public:
  /// Reads the source file.
  explicit Invocation(const KernelOptions &options);

  /// `device` may be null, as for ingot_compile.
  Program compile(ingot_device *device) const;

  /// Finds the kernel, applies --type, and checks that each value has a
  /// parameter that takes one.
  Kernel findKernel(const Program &program) const;

  bool hasValues() const { return !values.empty() || !archives.empty(); }
  /// Those that are named, and then what the archives hold for the other
  /// inputs.
  std::vector<Assignment> getValues(const Kernel &kernel) const;

private:
  std::string file;
  std::string source;
  std::optional<std::string> kernelName;
  std::vector<std::string> types;
  uint32_t flags;
  std::vector<Assignment> values;
  std::vector<std::string> archives;
};

std::vector<const ingot_parameter *> getParameters(const Kernel &kernel);

/// Fails with a list of the parameters if none is called `name`.
const ingot_parameter &findParameter(const Kernel &kernel,
                                     const std::string &name);

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_INVOCATION_H
