if(NOT INGOT_BUILD_COMPILER)
  return()
endif()

find_package(CLI11 2.1 REQUIRED)

add_executable(ingot-driver
  Check.cpp
  Compile.cpp
  Devices.cpp
  Explain.cpp
  Invocation.cpp
  Main.cpp
  Print.cpp
  Run.cpp
  Target.cpp
  Values.cpp)
set_target_properties(ingot-driver PROPERTIES OUTPUT_NAME ingot)
target_link_libraries(ingot-driver PRIVATE Ingot IngotIO CLI11::CLI11)
