//===- Simulator.h - Running a GPU launch on the host ---------------------===//

#ifndef INGOT_RUNTIME_SIM_SIMULATOR_H
#define INGOT_RUNTIME_SIM_SIMULATOR_H

#include "runtime/Device.h"

namespace ingot::rt {

/// Runs every thread of the launch on the calling thread, in an order that
/// depends on `seed` alone. Throws at the first fault.
void simulate(const DeviceCode &code, const Launch &launch, uint64_t seed);

} // namespace ingot::rt

#endif // INGOT_RUNTIME_SIM_SIMULATOR_H
