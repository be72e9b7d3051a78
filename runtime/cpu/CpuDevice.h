//===- CpuDevice.h - The cpu device ---------------------------------------===//

#ifndef INGOT_RUNTIME_CPU_CPUDEVICE_H
#define INGOT_RUNTIME_CPU_CPUDEVICE_H

#include "runtime/Device.h"

namespace ingot::rt {

/// Runs blocks of one thread each on the cores that the process may use.
Ref<Device> openCpuDevice();

} // namespace ingot::rt

#endif // INGOT_RUNTIME_CPU_CPUDEVICE_H
