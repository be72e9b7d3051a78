//===- Npz.h - NumPy's .npz archives and SciPy's sparse ones --------------===//

#ifndef INGOT_TOOLS_IO_NPZ_H
#define INGOT_TOOLS_IO_NPZ_H

#include "tools/io/HostArray.h"
#include "tools/io/Output.h"

#include <optional>

namespace ingot::io {

/// Reads the array called `name`. Without one, the archive must hold a single
/// array or a SciPy matrix. CSR, CSC and COO keep their format; DIA and BSR
/// become CSR.
HostArray readNpz(const std::string &path,
                  const std::optional<std::string> &name);

std::vector<std::string> listNpz(const std::string &path);

/// Writes a dense array under `name`, or a sparse one as SciPy does.
void writeNpz(Output &output, const HostArray &array, const std::string &name);

using NamedArrays = std::vector<std::pair<std::string, const HostArray *>>;
/// Writes several arrays, which must be dense.
void writeNpz(Output &output, const NamedArrays &arrays);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_NPZ_H
