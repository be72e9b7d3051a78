//===- ArgumentsTest.cpp - Layouts, outputs and wrong arguments -----------===//

#include "test/api/OnEachDevice.h"

#include <numeric>

using testing::ElementsAre;

ON_EACH_DEVICE(Arguments);

static std::vector<float> countTo(size_t size) {
  std::vector<float> values(size);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

static float *getData(const ingot::Array &array) {
  return static_cast<float *>(array.layout().data);
}

// Between them these reach every variant, and both sides of each guard.
TEST_P(Arguments, EveryLayoutGivesTheSameValues) {
  ingot::Kernel kernel = compile("kernel k(x, b, inout y) { y += 2 * x + b }");
  constexpr int64_t Rows = 9, Room = 4096, Middle = 2048;
  struct Strides {
    int64_t row, column;
  };
  ingot::Array x = device->upload(countTo(Room));
  for (int64_t columns : {3, 16, 33})
    for (int64_t offset : {Middle, Middle + 1, Middle + 2, Middle + 3})
      for (auto [row, column] :
           {Strides{columns, 1}, {40, 1}, {-40, 1}, {1, Rows}, {80, -2}})
        for (int64_t biasRows : {int64_t{1}, Rows}) {
          ingot::Array y = device->upload(countTo(Room));
          kernel(
              ingot::view(getData(x) + Middle, {Rows, columns}, {row, column}),
              ingot::view(getData(x), {biasRows, columns},
                          {row < 0 ? 0 : row, 1}),
              ingot::view(getData(y) + offset, {Rows, columns}, {row, column}));

          std::vector<float> expected = countTo(Room);
          for (int64_t i = 0; i < Rows; ++i)
            for (int64_t j = 0; j < columns; ++j)
              expected[offset + i * row + j * column] += static_cast<float>(
                  2 * (Middle + i * row + j * column) +
                  (biasRows == 1 || row < 0 ? 0 : i * row) + j);
          ASSERT_EQ(y.to_vector<float>(), expected)
              << columns << " columns at " << offset << ", strides " << row
              << ", " << column;
        }
}

TEST_P(Arguments, AnInputMayOverlapADestination) {
  ingot::Kernel add = compile("kernel k(inout y, x) { y += x }");
  constexpr int64_t Size = 20000;
  ingot::Array all = device->upload(std::vector<float>(Size + 1, 1));
  add(ingot::view(getData(all) + 1, {Size}), ingot::view(getData(all), {Size}));
  std::vector<float> expected(Size + 1, 2);
  expected[0] = 1;
  EXPECT_EQ(all.to_vector<float>(), expected);
}

TEST_P(Arguments, ASuppliedOutputGivesItsTypeAndMustFit) {
  ingot::Kernel third = compile("kernel k(x, out y) { y = x / 3 }");
  ingot::Array x = device->upload(std::vector<double>{1, 6});
  ingot::Array y = device->allocate<float>({2});
  third(x, y);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1.0F / 3, 2));
  EXPECT_THAT([&] { third(x, device->allocate<float>({3})); },
              failsWith(INGOT_ERROR_DATA, "'y'"));
  EXPECT_THAT([&] { third(x, device->allocate<int32_t>({2})); },
              failsWith(INGOT_ERROR_PROGRAM, "convert with i32(...)"));
}

TEST_P(Arguments, AFailedCheckWritesNothing) {
  ingot::Kernel kernel =
      compile("kernel k(inout a, inout b, c) {\n  a += 1\n  b += c\n}");
  ingot::Array a = device->upload(countTo(2));
  EXPECT_THAT(
      [&] {
        kernel(a, device->upload(countTo(3)), device->upload(countTo(4)));
      },
      failsWith(INGOT_ERROR_DATA,
                "<source>:3:5: error: shapes [3] and [4] do not "
                "broadcast\n  b += c\n    ^"));
  EXPECT_THAT(a.to_vector<float>(), ElementsAre(0, 1));
  EXPECT_EQ(countLaunches(), 0U);
}

TEST_P(Arguments, WrongOnesAreNamed) {
  ingot::Kernel kernel =
      compile("kernel k(inout x, step: i32, rate = 1) { x += step * rate }");
  ingot::Array x = device->upload(countTo(2));
  EXPECT_THAT([&] { kernel(x); },
              failsWith(INGOT_ERROR_USAGE, "a value for 'step'"));
  EXPECT_THAT([&] { kernel(x, 1, 2, 3); },
              failsWith(INGOT_ERROR_USAGE, "too many arguments"));
  EXPECT_THAT([&] { kernel(x, 1, ingot::arg("rat", 2)); },
              failsWith(INGOT_ERROR_USAGE, "did you mean 'rate'?"));
  EXPECT_THAT([&] { kernel(x, 1, ingot::arg("step", 2)); },
              failsWith(INGOT_ERROR_USAGE, "given twice"));
  EXPECT_THAT([&] { kernel(1.0, 1); },
              failsWith(INGOT_ERROR_DATA, "must be an array"));
  EXPECT_THAT([&] { kernel(ingot::Array(), 1); },
              failsWith(INGOT_ERROR_DATA, "empty handle"));
  const float *constant = getData(x);
  EXPECT_THAT([&] { kernel(ingot::view(constant, {2}), 1); },
              failsWith(INGOT_ERROR_DATA, "read-only"));
  EXPECT_THAT([&] { kernel(x, 1.5); }, failsWith(INGOT_ERROR_DATA, "'step'"));
  EXPECT_THAT([&] { kernel(x, "one"); }, failsWith(INGOT_ERROR_DATA, "'step'"));
}
