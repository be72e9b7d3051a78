add_executable(ingot-opt ingot-opt.cpp)
target_link_libraries(ingot-opt PRIVATE IngotLowering MLIROptLib)
