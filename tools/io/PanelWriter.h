//===- PanelWriter.h - Writing a sparse matrix some rows at a time --------===//

#ifndef INGOT_TOOLS_IO_PANELWRITER_H
#define INGOT_TOOLS_IO_PANELWRITER_H

#include "tools/io/HostArray.h"
#include "tools/io/Output.h"

namespace ingot::io {

/// A panel is a CSR matrix, with `i64` offsets, of the rows that come next.
class PanelWriter {
public:
  virtual ~PanelWriter() = default;
  virtual void write(const HostArray &panel) = 0;
  /// Must follow the last panel.
  virtual void finish() = 0;
};

/// For a matrix of `rows` and `entries` that is otherwise like `panel`. Fails
/// if the disk clearly has no room for it.
std::unique_ptr<PanelWriter> makePanelWriter(OutputSet &outputs,
                                             const std::string &path,
                                             const HostArray &panel,
                                             int64_t rows, int64_t entries);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_PANELWRITER_H
