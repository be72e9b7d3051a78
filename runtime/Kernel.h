//===- Kernel.h - A kernel of the C API, compiled now or earlier ----------===//

#ifndef INGOT_RUNTIME_KERNEL_H
#define INGOT_RUNTIME_KERNEL_H

#include "runtime/Executable.h"
#include "runtime/RefCounted.h"

// NOLINTNEXTLINE(readability-identifier-naming): the C API's name.
struct ingot_kernel : ingot::rt::RefCounted {
  /// Refers to a callable that takes the code for some arguments, and one value
  /// for each of its parameters. Unlike a `std::function`, it never allocates.
  class Action {
  public:
    using Values = std::span<const ingot_value>;

    template <typename Body>
    Action(const Body &body)
        : body(&body),
          run([](const void *own, ingot::rt::Executable &code, Values values) {
            (*static_cast<const Body *>(own))(code, values);
          }) {}
    void operator()(ingot::rt::Executable &code, Values values) const {
      run(body, code, values);
    }

  private:
    const void *body;
    void (*run)(const void *, ingot::rt::Executable &, Values);
  };

  virtual std::span<const ingot_parameter> getParameters() const = 0;
  virtual void apply(std::span<const ingot_argument> arguments,
                     const Action &action) = 0;
};

namespace ingot::rt {

/// Checks the C API's arguments of these names.
std::span<const ingot_argument> getArguments(const ingot_kernel *kernel,
                                             const ingot_argument *arguments,
                                             size_t count);

/// Matches a call's arguments to parameters.
struct Signature {
  /// Sets the `values`, one for each parameter, that have an argument.
  /// `refuseName` may throw a better error for an unknown name.
  void match(std::span<const ingot_argument> arguments,
             std::span<ingot_value> values,
             void (*refuseName)(const Signature &,
                                const char *) = nullptr) const;
  /// Throws unless each parameter has a value or a default.
  void requireAll(std::span<const ingot_value> values) const;

  std::string_view name;
  std::span<const ingot_parameter> parameters;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_KERNEL_H
