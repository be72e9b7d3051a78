//===- Convert.cpp - Changing an array's element type or format -----------===//

#include "tools/io/Convert.h"

#include "tools/io/Error.h"
#include "tools/io/Sparse.h"

namespace ingot::io {

/// Whether `value` survived. It is an int64_t or a double.
template <typename To, typename Wide>
static bool convertValue(Wide value, To &result) {
  if constexpr (!std::is_integral_v<To>) {
    if constexpr (std::is_floating_point_v<To>)
      result = static_cast<To>(value);
    else
      result = To(static_cast<double>(value));
    return !std::isinf(widen(result)) || std::isinf(value);
  } else if constexpr (std::is_integral_v<Wide>) {
    result = static_cast<To>(value);
    return widen(result) == value;
  } else {
    return value >= -0x1p63 && value < 0x1p63 && value == std::trunc(value) &&
           convertValue(static_cast<int64_t>(value), result);
  }
}

Elements convertElements(const Elements &elements, ingot_dtype dtype) {
  Elements converted(dtype, elements.size());
  visitDType(dtype, [&]<typename To>(To) {
    std::span<To> to = converted.as<To>();
    elements.visit([&](auto from) {
      for (size_t i = 0; i < from.size(); ++i) {
        if (convertValue(widen(from[i]), to[i]))
          continue;
        std::string value;
        appendNumber(value, widen(from[i]));
        fail(getName(dtype), " cannot hold ", value,
             from.size() > 1 ? concat(" (element ", i, ")") : "");
      }
    });
  });
  return converted;
}

static HostArray scatter(const Triplets &triplets) {
  Shape shape = {triplets.rowCount, triplets.columnCount};
  Elements dense(triplets.values.getDType(), countElements(shape));
  triplets.values.visit([&]<typename T>(std::span<const T> values) {
    std::span<T> to = dense.as<T>();
    for (size_t i = 0; i < values.size(); ++i)
      to[triplets.rows[i] * shape[1] + triplets.columns[i]] = values[i];
  });
  return {INGOT_DENSE, shape, std::move(dense)};
}

static Triplets gatherNonzeros(HostArray dense) {
  if (dense.shape.size() != 2)
    fail("a sparse array has 2 axes, but this one has ", dense.shape.size());
  Triplets triplets{dense.shape[0], dense.shape[1]};
  triplets.values = std::move(dense.values);
  visitDType(triplets.values.getDType(), [&]<typename T>(T) {
    std::span<T> values = triplets.values.as<T>();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (widen(values[i]) == 0)
        continue;
      values[triplets.rows.size()] = values[i];
      triplets.rows.push_back(i / triplets.columnCount);
      triplets.columns.push_back(i % triplets.columnCount);
    }
  });
  triplets.values.resize(triplets.rows.size());
  return triplets;
}

HostArray convertFormat(HostArray array, ingot_format format) {
  if (array.format == format)
    return array;
  if (!array.isSparse())
    return assemble(gatherNonzeros(std::move(array)), format);
  Triplets triplets = disassemble(std::move(array));
  return format == INGOT_DENSE ? scatter(triplets)
                               : assemble(std::move(triplets), format);
}

} // namespace ingot::io
