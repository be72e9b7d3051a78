//===- SimDevice.h - The sim device ---------------------------------------===//

#ifndef INGOT_RUNTIME_SIM_SIMDEVICE_H
#define INGOT_RUNTIME_SIM_SIMDEVICE_H

#include "runtime/Device.h"

namespace ingot::rt {

/// Runs kernels that were scheduled for a GPU on the host, and checks what a
/// GPU would let pass. The environment's INGOT_SIM_SEED, or 0, orders the
/// threads.
Ref<Device> openSimDevice();

} // namespace ingot::rt

#endif // INGOT_RUNTIME_SIM_SIMDEVICE_H
