//===- PanelKernel.h - A specialisation that gives its rows in panels -----===//

#ifndef INGOT_CODEGEN_API_PANELKERNEL_H
#define INGOT_CODEGEN_API_PANELKERNEL_H

#include "codegen/api/LoadedKernel.h"
#include "runtime/PanelCall.h"

namespace ingot::codegen {

/// Methods throw, and need the session's mutex not to be held.
class PanelKernel {
public:
  /// `key` stands for all that `start`'s result depends on.
  PanelKernel(Session &session, ingot_device *device, const Digest &key,
              const LoadedKernel::Start &start);
  ~PanelKernel();

  [[noreturn]] static void refuse(llvm::StringRef kernel);

  llvm::ArrayRef<CompiledParameter> getParameters() const {
    return counter->getParameters();
  }
  void call(llvm::ArrayRef<ingot_value> values,
            const rt::PanelReceiver &receive) {
    rt::callInPanels(counter->getExecutable(), maker->getExecutable(), values,
                     receive);
  }

private:
  Session &session;
  std::unique_ptr<LoadedKernel> counter, maker;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_PANELKERNEL_H
