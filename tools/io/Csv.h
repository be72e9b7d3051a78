//===- Csv.h - Comma-separated values -------------------------------------===//

#ifndef INGOT_TOOLS_IO_CSV_H
#define INGOT_TOOLS_IO_CSV_H

#include "tools/io/HostArray.h"
#include "tools/io/Output.h"

namespace ingot::io {

/// Writes a dense array of rank 2 or less, without a header. A vector is one
/// column. Each number has just the digits that it needs to read back exactly.
void writeCsv(Output &output, const HostArray &array);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_CSV_H
