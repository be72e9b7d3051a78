//===- Kernel.cpp - A kernel of the C API, compiled now or earlier --------===//

#include "runtime/Kernel.h"

#include "runtime/Message.h"

#include <algorithm>

namespace ingot::rt {

std::span<const ingot_argument> getArguments(const ingot_kernel *kernel,
                                             const ingot_argument *arguments,
                                             size_t count) {
  requireNonNull(kernel, "kernel");
  if (count != 0)
    requireNonNull(arguments, "arguments");
  return {arguments, count};
}

static void checkKind(std::string_view kernel, const ingot_parameter &parameter,
                      const ingot_value &value) {
  bool isArray = value.kind == INGOT_VALUE_ARRAY;
  if (value.kind < INGOT_VALUE_ARRAY || value.kind > INGOT_VALUE_STRING ||
      (isArray && !value.as.array) ||
      (value.kind == INGOT_VALUE_STRING && !value.as.string))
    fail(INGOT_ERROR_USAGE, "the argument for '", parameter.name,
         "' holds no value");
  if (parameter.access != INGOT_IN && !isArray)
    fail(INGOT_ERROR_DATA, "'", kernel, "' writes '", parameter.name,
         "', so it must be an array");
  if (parameter.access != INGOT_OUT && isArray &&
      !ingot_array_layout(value.as.array))
    fail(INGOT_ERROR_DATA, "'", kernel, "' reads '", parameter.name,
         "', but its argument is an empty handle");
}

void Signature::match(std::span<const ingot_argument> arguments,
                      std::span<ingot_value> values,
                      void (*refuseName)(const Signature &,
                                         const char *)) const {
  for (size_t position = 0; position < arguments.size(); ++position) {
    const ingot_argument &argument = arguments[position];
    size_t index = position;
    if (argument.name) {
      index = std::ranges::find(parameters, std::string_view(argument.name),
                                &ingot_parameter::name) -
              parameters.begin();
      if (index == parameters.size() && refuseName)
        refuseName(*this, argument.name);
      if (index == parameters.size())
        fail(INGOT_ERROR_USAGE, "'", name, "' has no parameter '",
             argument.name, "'");
    } else if (position != 0 && arguments[position - 1].name) {
      fail(INGOT_ERROR_USAGE,
           "an argument without a name follows one with a name");
    }
    if (index >= parameters.size())
      fail(INGOT_ERROR_USAGE, "too many arguments: '", name, "' takes ",
           parameters.size());
    if (values[index].kind != INGOT_VALUE_NONE)
      fail(INGOT_ERROR_USAGE, "'", parameters[index].name, "' is given twice");
    checkKind(name, parameters[index], argument.value);
    values[index] = argument.value;
  }
}

void Signature::requireAll(std::span<const ingot_value> values) const {
  std::string earlier, last;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (values[index].kind != INGOT_VALUE_NONE || parameters[index].has_default)
      continue;
    earlier += earlier.empty() ? last : ", " + last;
    last = concat("'", parameters[index].name, "'");
  }
  if (!last.empty())
    fail(INGOT_ERROR_USAGE, "'", name, "' needs a value for ", earlier,
         earlier.empty() ? "" : " and ", last);
}

} // namespace ingot::rt
