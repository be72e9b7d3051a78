//===- Values.cpp - From files and expressions to arguments ---------------===//

#include "tools/ingot/Values.h"

#include "tools/io/Convert.h"
#include "tools/io/Files.h"

#include <cctype>

namespace ingot::driver {

/// Whether `text` ends like "data.txt" or "data.csv:column". The dots in "1.5",
/// "1.e5", "f(x).T" and a quoted string start no extension.
static bool endsInExtension(std::string_view text) {
  if (text.find_first_of("([\"") != std::string_view::npos)
    return false;
  size_t dot = text.rfind('.');
  if (dot == std::string_view::npos)
    return false;
  std::string_view extension = text.substr(dot + 1);
  extension = extension.substr(0, extension.find(':'));
  auto isAlphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  return std::ranges::all_of(extension, isAlphanumeric) &&
         extension.find_first_not_of("0123456789eE") != std::string_view::npos;
}

/// Spelling decides, so that a mistyped path is reported as a missing file, and
/// a stray file called "1" does not change what x=1 means.
static bool namesFile(const std::string &text) {
  return io::isReadable(text) || endsInExtension(text) ||
         text.starts_with('/') || text.starts_with("./") ||
         text.starts_with("../");
}

static io::HostArray readFile(const ingot_parameter &parameter,
                              const std::string &name) {
  // Going straight to the declared format spares a matrix with very many rows
  // the offsets of CSR.
  bool wantsSparse = parameter.has_type && parameter.format != INGOT_DENSE;
  return io::readArray(name, wantsSparse ? parameter.format : INGOT_CSR);
}

static bool takesScalar(const ingot_parameter &parameter) {
  return parameter.has_type && parameter.rank == 0 &&
         parameter.access == INGOT_IN;
}

/// A weak scalar as a 0-d array of the type that it has when alone.
static io::HostArray toArray(const ingot_value &scalar) {
  auto make = []<typename T>(ingot_dtype dtype, T value) {
    io::HostArray array{.values = io::Elements(dtype, 1)};
    array.values.as<T>()[0] = value;
    return array;
  };
  if (scalar.kind == INGOT_VALUE_BOOL)
    return make(INGOT_BOOL, scalar.as.integer != 0);
  return scalar.kind == INGOT_VALUE_INT ? make(INGOT_I64, scalar.as.integer)
                                        : make(INGOT_F64, scalar.as.real);
}

static ingot_value toScalar(const io::HostArray &array) {
  return array.values.visit([]<typename T>(std::span<const T> values) {
    if constexpr (std::is_integral_v<T>)
      return ingot_value{std::is_same_v<T, bool> ? INGOT_VALUE_BOOL
                                                 : INGOT_VALUE_INT,
                         {.integer = io::widen(values[0])}};
    else
      return ingot_value{INGOT_VALUE_FLOAT, {.real = io::widen(values[0])}};
  });
}

void Arguments::load(const Kernel &kernel,
                     const std::vector<Assignment> &values) {
  for (const Assignment &value : values) {
    const ingot_parameter &parameter = findParameter(kernel, value.name);
    arguments.push_back({parameter.name, loadValue(parameter, value.text)});
  }
}

ingot_value Arguments::loadValue(const ingot_parameter &parameter,
                                 const std::string &text) {
  if (namesFile(text))
    return adapt(parameter, readFile(parameter, text));

  ingot_value value{};
  std::string label = io::concat("<", parameter.name, ">");
  check(ingot_evaluate(text.c_str(), label.c_str(), device, &value));
  std::unique_ptr<ingot_value, Releaser<ingot_value_release>> owner(&value);

  if (value.kind == INGOT_VALUE_STRING)
    return {value.kind,
            {.string = strings.emplace_back(value.as.string).c_str()}};
  if (value.kind != INGOT_VALUE_ARRAY)
    return takesScalar(parameter) || parameter.access == INGOT_INOUT
               ? adapt(parameter, toArray(value))
               : value;

  // Only a sparse array's values can be read back, so it passes as it is.
  const ingot_layout &layout = *ingot_array_layout(value.as.array);
  if (parameter.has_type && layout.format == INGOT_DENSE &&
      (layout.dtype != parameter.dtype || parameter.format != INGOT_DENSE ||
       takesScalar(parameter)))
    return adapt(parameter, download(value.as.array));
  ingot_array_retain(value.as.array);
  return keep(Array(value.as.array));
}

/// A wrong rank is left for the call to report, with the parameter's source.
ingot_value Arguments::adapt(const ingot_parameter &parameter,
                             io::HostArray array) {
  if (parameter.has_type && std::ssize(array.shape) == parameter.rank) {
    try {
      if (array.values.getDType() != parameter.dtype)
        array.values = io::convertElements(array.values, parameter.dtype);
      array = io::convertFormat(std::move(array), parameter.format);
    } catch (const io::Error &error) {
      io::fail("cannot convert the value of '", parameter.name,
               "': ", error.what());
    }
    if (takesScalar(parameter))
      return toScalar(array);
  }
  ingot_layout layout = array.getLayout();
  return keep(transfers.time(
      [&] { return create<Array>(ingot_array_upload, device, &layout); }));
}

ingot_value Arguments::keep(Array array) {
  return {INGOT_VALUE_ARRAY,
          {.array = arrays.emplace_back(std::move(array)).get()}};
}

void Arguments::addOutputs(const Kernel &kernel) {
  for (const ingot_parameter *parameter : getParameters(kernel))
    if (parameter->access == INGOT_OUT)
      arguments.push_back(
          {parameter->name, keep(create<Array>(ingot_array_empty))});
}

const ingot_array *
Arguments::getResult(const ingot_parameter &parameter) const {
  for (const auto &[name, value] : arguments)
    if (std::string_view(name) == parameter.name &&
        value.kind == INGOT_VALUE_ARRAY && ingot_array_layout(value.as.array))
      return value.as.array;
  throw Failure(
      INGOT_ERROR_INTERNAL,
      io::concat("the call left '", parameter.name, "' without a value"));
}

io::HostArray Arguments::download(const ingot_array *array) {
  const ingot_layout &layout = *ingot_array_layout(array);
  io::Shape shape = layout.format == INGOT_DENSE
                        ? io::Shape(layout.shape, layout.shape + layout.rank)
                        : io::Shape{layout.entries};
  io::Elements values(layout.dtype, io::countElements(shape));
  transfers.time([&] {
    check(ingot_array_download(array, values.data(), values.getBytes()));
  });
  return {INGOT_DENSE, shape, std::move(values)};
}

} // namespace ingot::driver
