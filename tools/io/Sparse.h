//===- Sparse.h - Canonical sparse arrays from loose entries --------------===//

#ifndef INGOT_TOOLS_IO_SPARSE_H
#define INGOT_TOOLS_IO_SPARSE_H

#include "tools/io/HostArray.h"

namespace ingot::io {

/// A matrix's entries in any order, possibly with duplicates.
struct Triplets {
  int64_t rowCount = 0;
  int64_t columnCount = 0;
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
  Elements values;
};

/// Checks the indices, sorts the entries, sums duplicates in their given order
/// and keeps explicit zeros. Indices are 32-bit if they all fit.
HostArray assemble(Triplets triplets, ingot_format format);

/// The entries of a sparse array, in its order.
Triplets disassemble(HostArray array);

/// The row of each entry, given CSR offsets; likewise for CSC. Fails unless
/// there are `extent + 1` offsets that rise from 0 to at most `entries`.
std::vector<int64_t> expandOffsets(std::span<const int64_t> offsets,
                                   int64_t extent, int64_t entries);

/// Fails unless the elements are integers.
std::vector<int64_t> toIndices(const Elements &elements);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_SPARSE_H
