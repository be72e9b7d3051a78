find_package(GTest REQUIRED)

# Optimising the tests' own code takes far longer than running it.
add_compile_options(-O0)

add_subdirectory(unit)
if(NOT INGOT_BUILD_COMPILER)
  return()
endif()
add_subdirectory(api)
add_subdirectory(fuzz)

add_executable(ingot-repeater support/Repeater.cpp)
target_link_libraries(ingot-repeater PRIVATE IngotCommands)

# The tests build these programs themselves. This gives clang-tidy their flags, and
# the headers of their kernels.
set(native e2e/Inputs/native)
add_library(ingot-test-inputs OBJECT EXCLUDE_FROM_ALL ${native}/Objects.cpp
  ${native}/Cores.c ${native}/Twice.c ${native}/Twice.cpp tools/Inputs/consumer/Examples.cpp)
target_compile_definitions(ingot-test-inputs PRIVATE EXAMPLES="")
ingot_add_kernels(ingot-test-inputs ${native}/kernels.ing KERNELS centre pick relax
  ARCHITECTURES cpu)
ingot_add_kernels(ingot-test-inputs ${native}/kernels.ing KERNELS pick PREFIX sim_
  ARCHITECTURES sim)
ingot_add_kernels(ingot-test-inputs ../examples/descend.ing KERNELS descend
  TYPES "U=f32[R, C]" "G=csr<f32>[R, C]" ARCHITECTURES cpu)

# With LLVM's test tools beside ours, lit needs to know only the build folder,
# and an unpacked `./dev pack` archive is laid out like one.
file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
foreach(tool FileCheck not split-file)
  find_program(INGOT_TOOL_${tool} NAMES ${tool}-22 ${tool} NAMES_PER_DIR REQUIRED
    HINTS "${LLVM_TOOLS_BINARY_DIR}" "${LLVM_TOOLS_BINARY_DIR}/../libexec/llvm")
  mark_as_advanced(INGOT_TOOL_${tool})
  file(CREATE_LINK "${INGOT_TOOL_${tool}}"
    "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${tool}" SYMBOLIC)
endforeach()

# For those who build without ./dev: ctest --test-dir build/test
enable_testing()
find_program(INGOT_PYTHON python3 HINTS "${PROJECT_SOURCE_DIR}/.deps/venv/bin"
  DOC "A Python that has the packages of test/requirements.txt")
add_test(NAME lit
  COMMAND "${INGOT_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/support/run_tests.py"
    "-Dbuild=${PROJECT_BINARY_DIR}")
