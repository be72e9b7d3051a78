add_executable(ingot-driver-tests
  MessagesTest.cpp
  "${PROJECT_SOURCE_DIR}/tools/ingot/ProgressMeter.cpp"
  "${PROJECT_SOURCE_DIR}/tools/ingot/Warnings.cpp")
target_link_libraries(ingot-driver-tests PRIVATE GTest::gmock GTest::gtest_main)
