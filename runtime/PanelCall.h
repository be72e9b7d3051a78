//===- PanelCall.h - A sparse result, some rows at a time -----------------===//

#ifndef INGOT_RUNTIME_PANELCALL_H
#define INGOT_RUNTIME_PANELCALL_H

#include "runtime/Executable.h"

#include <functional>

namespace ingot::rt {

/// Ends the error about a product that does not fit.
constexpr std::string_view PanelAdvice =
    ". A call in panels gives it some rows at a time, as ingot run -o does";

/// Returns whether to go on.
using PanelReceiver = std::function<bool(const ingot_panel &)>;

/// See `ingot_kernel_call_in_panels`, and passes/batch/Panels.h for the two
/// kernels. `arguments` are the counter's, and that of its result is ignored.
void callInPanels(Executable &counter, Executable &maker,
                  std::span<const ingot_value> arguments,
                  const PanelReceiver &receive);

} // namespace ingot::rt

#endif // INGOT_RUNTIME_PANELCALL_H
