//===- CudaDevice.h - The cuda device -------------------------------------===//

#ifndef INGOT_RUNTIME_CUDA_CUDADEVICE_H
#define INGOT_RUNTIME_CUDA_CUDADEVICE_H

#include "runtime/Device.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Gpus.h"

namespace ingot::rt::cuda {

/// Opens a GPU in its primary context, which the CUDA runtime API and libraries
/// built on it also use, so that memory and streams pass freely between them.
Ref<Device> openDevice(int ordinal, Context context = nullptr);

/// Passes it this thread's context instead.
Ref<Device> openCurrentContext();

/// `device` is one that `openDevice` returned.
const Gpu &getGpu(const Device &device);

} // namespace ingot::rt::cuda

#endif // INGOT_RUNTIME_CUDA_CUDADEVICE_H
