//===- Print.h - Results, briefly, for a person to read -------------------===//

#ifndef INGOT_TOOLS_INGOT_PRINT_H
#define INGOT_TOOLS_INGOT_PRINT_H

#include "tools/io/HostArray.h"

#include <ostream>

namespace ingot::driver {

/// Prints "name: type = elements" in the manner of NumPy: aligned, rounded, and
/// with the middle of a large array left out. `layout` gives the type;
/// `elements` is the array itself or, if that is sparse, its values.
void printResult(std::ostream &stream, std::string_view name,
                 const ingot_layout &layout, const io::HostArray &elements);

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_PRINT_H
