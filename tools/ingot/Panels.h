//===- Panels.h - Writing a product that does not fit the device ----------===//

#ifndef INGOT_TOOLS_INGOT_PANELS_H
#define INGOT_TOOLS_INGOT_PANELS_H

#include "tools/ingot/Values.h"

namespace ingot::driver {

/// Writes the kernel's one result to `path`, a panel of rows at a time. Returns
/// false, having done nothing, if that is no product of sparse matrices.
bool writeInPanels(const Kernel &kernel, Arguments &arguments,
                   const std::string &path);

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_PANELS_H
