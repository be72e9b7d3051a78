//===- CApiTest.cpp - The C API, from C -----------------------------------===//

#include "test/api/OnEachDevice.h"

extern "C" ingot_error *computeSquares(const char *name, double scale,
                                       double *result);

ON_EACH_DEVICE(CApi);

TEST_P(CApi, CompilesAndCalls) {
  double squares[4] = {};
  ASSERT_EQ(computeSquares(GetParam(), 0.5, squares), nullptr);
  EXPECT_THAT(squares, testing::ElementsAre(0, 0.5, 2, 4.5));
}

TEST(CApiErrors, AMissingDeviceIsNeverReplaced) {
  ingot_error *error = computeSquares("cuda:999", 1, nullptr);
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(ingot_error_get_kind(error), INGOT_ERROR_DEVICE);
  ingot_error_release(error);
}
