# These see only the public headers and libingot, as a user's program does.
add_executable(ingot-api-tests
  ArgumentsTest.cpp
  BatchesTest.cpp
  CApi.c
  CApiTest.cpp
  CacheTest.cpp
  CompileTest.cpp
  EachTest.cpp
  EnsembleTest.cpp
  FaultsTest.cpp
  GraphTest.cpp
  LeakTest.cpp
  ProgramsTest.cpp
  SparseTest.cpp)
target_link_libraries(ingot-api-tests
  PRIVATE Ingot GTest::gtest_main GTest::gmock ${CMAKE_DL_LIBS})
