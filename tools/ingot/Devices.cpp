//===- Devices.cpp - ingot devices ----------------------------------------===//

#include "tools/ingot/Api.h"
#include "tools/ingot/Commands.h"

#include <iomanip>
#include <iostream>

namespace ingot::driver {

static std::ostream &startRow(const std::string &name) {
  return std::cout << std::left << std::setw(7) << name << ' ';
}

static void listDevice(const std::string &name) {
  try {
    Device device = openDevice(name);
    startRow(name) << ingot_device_description(device.get()) << '\n';
  } catch (const Failure &failure) {
    startRow(name) << "unavailable: " << failure.what() << '\n';
  }
}

void listDevices() {
  int gpus = 0;
  if (Error error{ingot_gpu_count(&gpus)})
    startRow("cuda") << "unavailable: " << ingot_error_message(error.get())
                     << '\n';
  for (int i = 0; i < gpus; ++i)
    listDevice(io::concat("cuda:", i));
  listDevice("cpu");
  listDevice("sim");
}

} // namespace ingot::driver
