//===- MatrixMarket.h - The Matrix Market exchange format -----------------===//

#ifndef INGOT_TOOLS_IO_MATRIXMARKET_H
#define INGOT_TOOLS_IO_MATRIXMARKET_H

#include "tools/io/HostArray.h"
#include "tools/io/Input.h"

namespace ingot::io {

/// A coordinate file becomes `sparseFormat`, and an array file is dense. Real
/// and pattern values are f64, and integers are i64.
HostArray readMatrixMarket(Input &input, ingot_format sparseFormat);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_MATRIXMARKET_H
