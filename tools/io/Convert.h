//===- Convert.h - Changing an array's element type or format -------------===//

#ifndef INGOT_TOOLS_IO_CONVERT_H
#define INGOT_TOOLS_IO_CONVERT_H

#include "tools/io/HostArray.h"

namespace ingot::io {

/// Loses nothing but float precision: fails on the first value that is out of
/// the range of `dtype`, or that is fractional when `dtype` is not a float.
Elements convertElements(const Elements &elements, ingot_dtype dtype);

/// A dense matrix that becomes sparse stores its nonzero elements.
HostArray convertFormat(HostArray array, ingot_format format);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_CONVERT_H
