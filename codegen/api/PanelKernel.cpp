//===- PanelKernel.cpp - A specialisation that gives its rows in panels ---===//

#include "codegen/api/PanelKernel.h"

#include "passes/batch/Panels.h"
#include "runtime/DeviceInfo.h"
#include "runtime/Message.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

void PanelKernel::refuse(StringRef kernel) {
  rt::fail(INGOT_ERROR_USAGE, "'", kernel,
           "' cannot run in panels: it must write just one 'out' parameter, "
           "which is a "
           "product of sparse matrices, scaled, mapped or filtered");
}

PanelKernel::PanelKernel(Session &session, ingot_device *device,
                         const Digest &key, const LoadedKernel::Start &start)
    : session(session) {
  std::scoped_lock lock(session.mutex);
  auto began = std::chrono::steady_clock::now();
  auto load = [&](StringRef purpose, void (*change)(func::FuncOp)) {
    return std::make_unique<LoadedKernel>(
        session, device, Record().add(key, purpose).hash(),
        [&session, start, change] {
          std::unique_ptr<Compilation> whole = start();
          OwningOpRef<ModuleOp> module = whole->advanceTo(Stage::Ir).clone();
          func::FuncOp kernel = host::getKernel(*module);
          if (!hasPanels(kernel))
            refuse(whole->getName());
          change(kernel);
          return std::make_unique<Compilation>(session, std::move(module),
                                               whole->getTarget());
        });
  };
  // If the second throws, the first must go while the mutex is held.
  std::unique_ptr<LoadedKernel> first = load("panel counts", countPanelRows);
  maker = load("panel", restrictToPanel);
  counter = std::move(first);
  rt::addCompileTime(device, std::chrono::steady_clock::now() - began);
}

PanelKernel::~PanelKernel() {
  std::scoped_lock lock(session.mutex);
  counter.reset();
  maker.reset();
}
