# Devices, memory and launches. This library uses neither LLVM nor the CUDA
# Toolkit: it finds the NVIDIA driver at run time.

find_package(Threads REQUIRED)

# Linked statically, so that a built Ingot does not need Boost.
if(NOT DEFINED Boost_USE_STATIC_LIBS)
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

add_library(IngotRuntime STATIC
  Array.cpp
  ArrayApi.cpp
  Batch.cpp
  Call.cpp
  Canonical.cpp
  Device.cpp
  DeviceApi.cpp
  DeviceCall.cpp
  Dispatch.cpp
  DispatchTable.cpp
  Error.cpp
  Executable.cpp
  Faults.cpp
  HostDevice.cpp
  Layout.cpp
  Message.cpp
  Overlap.cpp
  PanelCall.cpp
  PhasedCall.cpp
  PlanCall.cpp
  RecordedCall.cpp
  ResidentKernel.cpp
  Scratch.cpp
  Tally.cpp
  Version.cpp
  cpu/CpuDevice.cpp
  cpu/ThreadPool.cpp
  cuda/Cublas.cpp
  cuda/CudaDevice.cpp
  cuda/CudaFunction.cpp
  cuda/Driver.cpp
  cuda/Gemm.cpp
  cuda/Gpus.cpp
  sim/MemoryMap.cpp
  sim/SimDevice.cpp
  sim/Simulator.cpp
)
target_include_directories(IngotRuntime PUBLIC include)
target_link_libraries(IngotRuntime
  PRIVATE Boost::context Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS INGOT_VERSION="${PROJECT_VERSION}")
