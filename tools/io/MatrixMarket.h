//===- MatrixMarket.h - The Matrix Market exchange format -----------------===//

#ifndef INGOT_TOOLS_IO_MATRIXMARKET_H
#define INGOT_TOOLS_IO_MATRIXMARKET_H

#include "tools/io/HostArray.h"
#include "tools/io/Input.h"
#include "tools/io/TextOutput.h"

namespace ingot::io {

/// A coordinate file becomes `sparseFormat`, and an array file is dense. Real
/// and pattern values are f64, and integers are i64.
HostArray readMatrixMarket(Input &input, ingot_format sparseFormat);

/// Writes a sparse array as coordinates, and a dense one of rank 2 or less as
/// an array. A vector is one column.
void writeMatrixMarket(Output &output, const HostArray &array, bool compress);

/// The two parts of that for a sparse array, which may be some of `rows` rows.
void writeCoordinateHeader(TextOutput &text, const HostArray &array,
                           int64_t rows, int64_t entries);
void writeCoordinates(TextOutput &text, const HostArray &array,
                      int64_t firstRow);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_MATRIXMARKET_H
