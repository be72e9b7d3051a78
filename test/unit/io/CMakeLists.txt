add_executable(ingot-io-tests
  ConvertTest.cpp
  MatrixMarketTest.cpp
  NumPyTest.cpp
  OutputTest.cpp)
target_link_libraries(ingot-io-tests PRIVATE IngotIO GTest::gmock GTest::gtest_main)
