add_subdirectory(lower)

ingot_add_mlir_library(IngotCodegen
  SOURCES
    Compilation.cpp
    Explain.cpp
    LocalArrays.cpp
    Pipeline.cpp
  Report.cpp
  Session.cpp
    Target.cpp
    api/Api.cpp
    api/Canonicalize.cpp
    api/Dispatchers.cpp
    api/Evaluate.cpp
    api/GpuKernel.cpp
    api/GpuLauncher.cpp
    api/Kernel.cpp
    api/LoadedKernel.cpp
    api/PanelKernel.cpp
    api/PhasedKernel.cpp
    api/Pins.cpp
    api/Program.cpp
    api/StoredModule.cpp
    api/TextLimits.cpp
    api/TypeMapping.cpp
    api/UpstreamModule.cpp
    backend/Dispatcher.cpp
    backend/Gate.cpp
    backend/HostCode.cpp
    backend/LLVMModule.cpp
    backend/Machines.cpp
    backend/Ptx.cpp
    backend/Ptxas.cpp
    backend/SimChecks.cpp
    cache/BuildId.cpp
    cache/Cache.cpp
    cache/Folder.cpp
    cache/Keys.cpp
    cache/Record.cpp
    object/Header.cpp
    object/ObjectFile.cpp
  LINK
    IngotFrontend
    IngotLowering
    MLIRBuiltinToLLVMIRTranslation
    MLIRLLVMToLLVMIRTranslation
    MLIRNVVMToLLVMIRTranslation
    MLIRParser)

add_library(IngotLibdevice OBJECT backend/Libdevice.cpp)
target_compile_definitions(IngotLibdevice PRIVATE INGOT_LIBDEVICE="${INGOT_LIBDEVICE}")
set_source_files_properties(backend/Libdevice.cpp PROPERTIES
  OBJECT_DEPENDS "${INGOT_LIBDEVICE}")

# The whole C API. LLVM and MLIR are linked in once, with their symbols hidden,
# so that the library can share a process with another copy of them.
ingot_add_shared_library(Ingot jit ingot IngotCodegen IngotRuntime)
target_sources(Ingot PRIVATE $<TARGET_OBJECTS:IngotLibdevice>)
