//===- SparseTest.cpp - Sparse results, destinations and views ------------===//

#include "test/api/OnEachDevice.h"

#include <numeric>

using std::vector;
using testing::ElementsAre;

ON_EACH_DEVICE(Sparse);

/// One row of two columns, with one entry.
static ingot::Sparse makeRow(const ingot::Device &device, int column,
                             float value) {
  return device.upload_csr({1, 2}, vector{0, 1}, vector{column}, vector{value});
}

TEST_P(Sparse, AnEmptyHandleGetsANewPattern) {
  ingot::Sparse sum;
  compile("kernel k(A, B, out C) { C = A + 2 * B }")(
      makeRow(*device, 1, 5), makeRow(*device, 0, 3), sum);
  EXPECT_EQ(sum.format(), INGOT_CSR);
  EXPECT_THAT(sum.major_indices(), ElementsAre(0, 2));
  EXPECT_THAT(sum.minor_indices(), ElementsAre(0, 1));
  EXPECT_THAT(sum.to_vector<float>(), ElementsAre(6, 5));
}

TEST_P(Sparse, ASuppliedOutputKeepsItsPatternAndNeedsNoMemory) {
  ingot::Kernel add = compile("kernel k(A, B, out C) { C = A + B }");
  ingot::Sparse left = makeRow(*device, 0, 3), right = makeRow(*device, 1, 5),
                sum;
  add(left, right, sum);
  add(left, right, sum);
  uint64_t allocations = device->counter(INGOT_COUNTER_ALLOCATIONS);
  add(left, left, sum);
  EXPECT_EQ(device->counter(INGOT_COUNTER_ALLOCATIONS), allocations);
  EXPECT_THAT(sum.to_vector<float>(), ElementsAre(6, 0));

  ingot::Sparse narrow = makeRow(*device, 0, 0);
  auto misfit = [&] {
    add(left, right, narrow);
    device->wait();
  };
  EXPECT_THAT(misfit,
              failsWith(INGOT_ERROR_DATA, "no entry at row 0 and column 1"));
}

/// A column of 1, 2, 3 and so on.
static ingot::Sparse makeColumn(const ingot::Device &device, int rows) {
  vector<int> offsets(rows + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  return device.upload_csr({rows, 1}, offsets, vector<int>(rows),
                           vector<float>(offsets.begin() + 1, offsets.end()));
}

TEST_P(Sparse, AProductKeepsItsPatternAndNeedsNoMemory) {
  ingot::Kernel multiply = compile("kernel k(A, B, out C) { C = A @ B }");
  ingot::Sparse column = makeColumn(*device, 2), product;
  ingot::Sparse first = makeRow(*device, 1, 3), second = makeRow(*device, 1, 5);
  multiply(column, first, product);
  multiply(column, first, product);
  uint64_t allocations = device->counter(INGOT_COUNTER_ALLOCATIONS);
  multiply(column, second, product);
  EXPECT_EQ(device->counter(INGOT_COUNTER_ALLOCATIONS), allocations);
  EXPECT_THAT(product.to_vector<float>(), ElementsAre(5, 10));

  auto misfit = [&] {
    multiply(column, makeRow(*device, 0, 1), product);
    device->wait();
  };
  EXPECT_THAT(misfit, failsWith(INGOT_ERROR_DATA, " and column 0"));
}

TEST_P(Sparse, AProductThatIsTooLargeComesInPanels) {
  constexpr int Size = 200;
  ingot::Kernel gram = compile("kernel k(P, out C) { C = P @ P.T }");
  ingot::Sparse column = makeColumn(*device, Size), whole;
  device->set_memory_limit(device->counter(INGOT_COUNTER_BYTES_IN_USE) +
                           (250 << 10));
  EXPECT_THAT([&] { gram(column, whole); },
              failsWith(INGOT_ERROR_OUT_OF_MEMORY, "40000 entries"));

  int64_t next = 0;
  gram.in_panels(
      [&](const ingot::Panel &panel) {
        EXPECT_EQ(panel.first_row, next);
        EXPECT_EQ(panel.total_entries, Size * Size);
        vector<float> expected;
        for (int64_t end = next + panel.matrix.shape()[0]; next < end; ++next)
          for (int other = 1; other <= Size; ++other)
            expected.push_back(static_cast<float>((next + 1) * other));
        EXPECT_EQ(panel.matrix.to_vector<float>(), expected);
        EXPECT_EQ(panel.matrix.major_indices().back(), std::ssize(expected));
      },
      column);
  EXPECT_EQ(next, Size);

  auto refuse = [](const ingot::Panel &) { throw std::range_error("enough"); };
  EXPECT_THROW(gram.in_panels(refuse, column), std::range_error);
  EXPECT_THAT(
      [&] {
        compile("kernel k(P, out C) { C = 2 * P }").in_panels(refuse, column);
      },
      failsWith(INGOT_ERROR_USAGE, "cannot run in panels"));
  device->set_memory_limit(UINT64_MAX);
}

TEST_P(Sparse, AResultThatDoesNotFitChangesNothing) {
  ingot::Kernel add = compile("kernel k(E, inout F) { F = E + F }");
  ingot::Sparse kept = makeRow(*device, 1, 2);
  EXPECT_THAT([&] { add(makeRow(*device, 0, 1), kept); },
              failsWith(INGOT_ERROR_DATA, "no entry at row 0 and column 0"));
  EXPECT_THAT(kept.to_vector<float>(), ElementsAre(2));
  add(kept, kept);
  EXPECT_THAT(kept.to_vector<float>(), ElementsAre(4));
}

TEST_P(Sparse, AResultThatIsTooLargeLeavesNothingBehind) {
  ingot::Kernel fill = compile("kernel k(n, out S) { S = csr(ones([n, n])) }");
  ingot::Sparse matrix;
  device->set_memory_limit(1 << 20);
  EXPECT_THAT([&] { fill(500, matrix); },
              failsWith(INGOT_ERROR_OUT_OF_MEMORY, "250000"));
  fill(2, matrix);
  EXPECT_THAT(matrix.minor_indices(), ElementsAre(0, 1, 0, 1));
}

TEST_P(Sparse, EachSetGetsItsOwnResult) {
  vector<ingot::Sparse> rows{makeRow(*device, 0, 3), makeRow(*device, 1, 5)};
  vector<ingot::Sparse> scaled(2), sums(2);
  compile("kernel k(A, out C) { C = coo(2 * A) }").each(rows, scaled);
  EXPECT_THAT(scaled[1].minor_indices(), ElementsAre(1));
  EXPECT_THAT(scaled[1].to_vector<float>(), ElementsAre(10));
  compile("kernel k(A, B, out C) { C = A + B }").each(rows, rows[0], sums);
  EXPECT_THAT(sums[0].to_vector<float>(), ElementsAre(6));
  EXPECT_THAT(sums[1].to_vector<float>(), ElementsAre(3, 5));
}

TEST_P(Sparse, CanonicalizingSortsAndSums) {
  vector<int> offsets{0, 3, 4}, lines{0, 0, 0, 1}, indices{2, 0, 2, 1};
  vector<double> values{1, 2, 4, 8};
  for (const ingot::Sparse &view :
       {ingot::view_csr({2, 3}, 4, offsets.data(), indices.data(),
                        values.data()),
        ingot::view_csc({3, 2}, 4, offsets.data(), indices.data(),
                        values.data()),
        ingot::view_coo({2, 3}, 4, lines.data(), indices.data(),
                        values.data())}) {
    ingot::Sparse sorted = device->canonicalize(view);
    EXPECT_EQ(sorted.format(), view.format());
    EXPECT_EQ(sorted.layout().minor_dtype, INGOT_I32);
    EXPECT_EQ(sorted.major_indices(), view.format() == INGOT_COO
                                          ? (vector<int64_t>{0, 0, 1})
                                          : (vector<int64_t>{0, 2, 3}));
    EXPECT_THAT(sorted.minor_indices(), ElementsAre(0, 2, 1));
    EXPECT_THAT(device->canonicalize(sorted).to_vector<double>(),
                ElementsAre(2, 5, 8));
  }

  auto sort = [&] {
    device->canonicalize(ingot::view_csr({2, 3}, 4, offsets.data(),
                                         indices.data(), values.data()));
  };
  indices[1] = 3;
  EXPECT_THAT(sort, failsWith(INGOT_ERROR_DATA,
                              "triplet 1, at row 0 and column 3, is outside"));
  indices[1] = 0;
  offsets[1] = 5;
  EXPECT_THAT(sort, failsWith(INGOT_ERROR_DATA, "less than the one before it"));
}
