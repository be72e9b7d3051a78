//===- Libdevice.h - NVIDIA's device math library -------------------------===//

#ifndef INGOT_CODEGEN_BACKEND_LIBDEVICE_H
#define INGOT_CODEGEN_BACKEND_LIBDEVICE_H

#include <string_view>

namespace ingot::codegen {

/// Its bitcode, embedded at build time so that running needs only the driver.
std::string_view getLibdevice();

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_BACKEND_LIBDEVICE_H
