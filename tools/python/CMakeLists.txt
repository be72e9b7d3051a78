find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# It keeps to Python's stable ABI, so one build serves every later version.
add_library(ingot-python MODULE Arrays.cpp Module.cpp)
target_compile_definitions(ingot-python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(ingot-python PRIVATE Ingot Python::Module)

# With the sources linked beside it, the build folder's python/ is importable.
set(package "${PROJECT_BINARY_DIR}/python/ingot")
set_target_properties(ingot-python PROPERTIES OUTPUT_NAME _core PREFIX ""
  SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS ingot/*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
