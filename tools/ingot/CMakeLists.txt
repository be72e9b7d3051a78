if(NOT INGOT_BUILD_COMPILER)
  return()
endif()

find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)

add_library(IngotCommands OBJECT
  Check.cpp
  CommandLine.cpp
  Compile.cpp
  Devices.cpp
  Explain.cpp
  Invocation.cpp
  Panels.cpp
  Print.cpp
  ProgressBar.cpp
  ProgressMeter.cpp
  Results.cpp
  Run.cpp
  Target.cpp
  Terminal.cpp
  Values.cpp
  Warnings.cpp)
target_link_libraries(IngotCommands PUBLIC Ingot IngotIO IngotPlot CLI11::CLI11 Threads::Threads)

add_executable(ingot-driver Main.cpp)
set_target_properties(ingot-driver PROPERTIES OUTPUT_NAME ingot EXPORT_NAME ingot)
add_executable(Ingot::ingot ALIAS ingot-driver)
target_link_libraries(ingot-driver PRIVATE IngotCommands)
