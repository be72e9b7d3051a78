//===- Panels.cpp - Writing a product that does not fit the device --------===//

#include "tools/ingot/Panels.h"

#include "tools/ingot/ProgressMeter.h"
#include "tools/ingot/Terminal.h"
#include "tools/io/PanelWriter.h"

#include <iostream>

namespace ingot::driver {
namespace {

class Receiver {
public:
  Receiver(Arguments &arguments, const std::string &path)
      : arguments(arguments), path(path) {}

  /// No exception may pass through the C API, so it is kept for `finish`.
  static int callback(void *self, const ingot_panel *panel) {
    auto &receiver = *static_cast<Receiver *>(self);
    try {
      receiver.take(*panel);
      return 0;
    } catch (...) {
      receiver.fault = std::current_exception();
      return 1;
    }
  }

  bool hasBegun() const { return writer != nullptr; }

  void finish() {
    if (fault)
      std::rethrow_exception(fault);
    writer->finish();
    outputs->commit();
  }

private:
  void take(const ingot_panel &panel);

  Arguments &arguments;
  const std::string &path;
  /// It holds back Ctrl-C, so it is not made until the counting is over.
  std::optional<io::OutputSet> outputs;
  std::unique_ptr<io::PanelWriter> writer;
  std::exception_ptr fault;
  std::chrono::steady_clock::time_point start;
  int64_t written = 0;
};

} // namespace

void Receiver::take(const ingot_panel &panel) {
  io::HostArray rows = arguments.readWhole(panel.matrix);
  if (!writer) {
    std::cerr << "ingot: writing " << panel.total_entries
              << " entries in panels, as they do not fit the device\n";
    writer = io::makePanelWriter(outputs.emplace(), path, rows,
                                 panel.total_rows, panel.total_entries);
    start = std::chrono::steady_clock::now();
  }
  writer->write(rows);
  written += rows.values.size();
  if (!hasTerminal() || written == 0)
    return;
  std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  double fraction =
      static_cast<double>(written) / static_cast<double>(panel.total_entries);
  showStatus(drawBar(fraction, elapsed.count(),
                     elapsed.count() * (1 - fraction) / fraction,
                     getStatusWidth()));
}

bool writeInPanels(const Kernel &kernel, Arguments &arguments,
                   const std::string &path) {
  Receiver receiver(arguments, path);
  Error error{ingot_kernel_call_in_panels(kernel.get(), arguments.data(),
                                          arguments.size(), Receiver::callback,
                                          &receiver)};
  if (hasTerminal())
    showStatus("");
  if (error && !receiver.hasBegun() &&
      ingot_error_get_kind(error.get()) == INGOT_ERROR_USAGE)
    return false;
  check(error.release());
  receiver.finish();
  return true;
}

} // namespace ingot::driver
