# Finds LLVM and MLIR, and defines how the compiler's libraries are built.

set(INGOT_LLVM_MAJOR 22)
find_package(MLIR REQUIRED CONFIG HINTS "/usr/lib/llvm-${INGOT_LLVM_MAJOR}")
if(NOT LLVM_VERSION_MAJOR EQUAL INGOT_LLVM_MAJOR)
  message(FATAL_ERROR "Ingot needs LLVM and MLIR ${INGOT_LLVM_MAJOR}, but "
    "${MLIR_DIR} has ${LLVM_PACKAGE_VERSION}. Set MLIR_DIR.")
endif()

# A wheel's build gets it from NVIDIA's, which is on the prefix path.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cuda_nvcc OUTPUT_VARIABLE wheels)
find_file(INGOT_LIBDEVICE libdevice.10.bc
  HINTS ENV CUDA_HOME ENV CUDA_PATH ${wheels}
  PATHS /usr/local/cuda /opt/cuda /usr/lib/cuda /usr/lib/nvidia-cuda-toolkit
  PATH_SUFFIXES nvvm/libdevice libdevice
  DOC "NVIDIA's device math library, which is embedded in libingot")
if(NOT INGOT_LIBDEVICE)
  message(FATAL_ERROR "libdevice.10.bc was not found. Install the CUDA Toolkit, "
    "set INGOT_LIBDEVICE, or run ./dev build, which fetches it.")
endif()

# The packaged MLIR archives name the shared libLLVM, which is large and brings
# Z3 and ICU with it. Point them at the static components instead.
llvm_map_components_to_libnames(INGOT_LLVM_LIBRARIES
  BitReader BitWriter Core FrontendOpenMP Linker OrcJIT Passes Support TargetParser
  NVPTXCodeGen NVPTXDesc NVPTXInfo X86CodeGen X86Desc X86Info)
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  if(TARGET ${target})
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    if(libraries)
      list(REMOVE_ITEM libraries LLVM MLIR)
      set_target_properties(${target} PROPERTIES
        INTERFACE_LINK_LIBRARIES "${libraries};${INGOT_LLVM_LIBRARIES}")
    endif()
  endif()
endforeach()

# What every file that includes MLIR is compiled with. Nearly all of a compile's
# time is spent in the packaged libraries, so -O1 costs nothing measurable and
# builds much faster. NDEBUG must agree with those libraries.
add_library(IngotMLIRFlags INTERFACE)
target_include_directories(IngotMLIRFlags SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} "${PROJECT_BINARY_DIR}/generated")
target_compile_options(IngotMLIRFlags INTERFACE $<$<CONFIG:Release>:-O1>)
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_compile_definitions(IngotMLIRFlags INTERFACE NDEBUG)
endif()

file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/Precompiled.cpp" CONTENT "")
add_library(IngotPrecompiled OBJECT "${PROJECT_BINARY_DIR}/generated/Precompiled.cpp")
target_link_libraries(IngotPrecompiled PRIVATE IngotMLIRFlags)
target_precompile_headers(IngotPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Matchers.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>)

add_custom_target(IngotGenerated)

# ingot_tablegen(<file.td> <suffix> <generator options>...) writes
# generated/<this folder>/<file><suffix>.inc.
function(ingot_tablegen source suffix)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}"
    OUTPUT_VARIABLE name)
  string(REGEX REPLACE "\\.td$" "${suffix}.inc" name "${name}")
  set(output "${PROJECT_BINARY_DIR}/generated/${name}")
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT "${output}"
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen" ${ARGN} ${includes}
      -I "${PROJECT_SOURCE_DIR}" "${source}" -o "${output}" --write-if-changed
      -d "${output}.d"
    DEPENDS "${source}" DEPFILE "${output}.d" COMMENT "Generating ${name}" VERBATIM)
  string(MAKE_C_IDENTIFIER "${name}" target)
  add_custom_target(${target} DEPENDS "${output}")
  add_dependencies(IngotGenerated ${target})
endfunction()

# ingot_add_mlir_library(<name> SOURCES <files>... LINK <libraries>...)
function(ingot_add_mlir_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINK")
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC IngotMLIRFlags ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM IngotPrecompiled)
  add_dependencies(${name} IngotGenerated)
endfunction()
