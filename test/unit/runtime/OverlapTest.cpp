//===- OverlapTest.cpp - Overlap against brute force ----------------------===//

#include "runtime/Overlap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

namespace ingot::rt {
namespace {

constexpr intptr_t Base = 1 << 20;

ingot_layout makeRandomLayout(std::mt19937 &random) {
  auto pick = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  ingot_layout layout = {INGOT_DENSE,
                         std::array{INGOT_U8, INGOT_F32, INGOT_F64}[pick(0, 2)],
                         pick(0, 3)};
  for (int axis = 0; axis < layout.rank; ++axis) {
    layout.shape[axis] = pick(0, 30) ? pick(1, 4) : 0;
    layout.strides[axis] = pick(-12, 12);
  }
  auto bytes = static_cast<intptr_t>(ingot_dtype_size(layout.dtype));
  layout.data = reinterpret_cast<void *>(Base + pick(-8, 8) * bytes);
  return layout;
}

/// The address of every byte of every element, with repeats.
std::vector<intptr_t> listBytes(const ingot_layout &layout) {
  auto bytes = static_cast<intptr_t>(ingot_dtype_size(layout.dtype));
  std::vector<intptr_t> addresses = {reinterpret_cast<intptr_t>(layout.data)};
  auto spread = [&](int64_t count, int64_t step) {
    for (intptr_t address : std::exchange(addresses, {})) {
      for (int64_t i = 0; i < count; ++i)
        addresses.push_back(address + i * step);
    }
  };
  for (int axis = 0; axis < layout.rank; ++axis)
    spread(layout.shape[axis], layout.strides[axis] * bytes);
  spread(bytes, 1);
  return addresses;
}

TEST(OverlapTest, IsExactOnSmallArrays) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 30000; ++trial) {
    ingot_layout first = makeRandomLayout(random);
    ingot_layout second = makeRandomLayout(random);
    std::vector<intptr_t> bytes = listBytes(first);
    std::set<intptr_t> distinct(bytes.begin(), bytes.end());
    bool shares = std::ranges::any_of(listBytes(second), [&](intptr_t address) {
      return distinct.contains(address);
    });
    ASSERT_EQ(mayOverlap(first, second), shares) << "trial " << trial;
    ASSERT_EQ(mayOverlapItself(first), distinct.size() < bytes.size())
        << "trial " << trial;
  }
}

TEST(OverlapTest, IsExactOnSlicesOfHugeArrays) {
  constexpr int64_t N = 1 << 24;
  auto slice = [](int64_t offset, int64_t rows, int64_t rowStride,
                  int64_t columns, int64_t columnStride) {
    return ingot_layout{INGOT_DENSE,
                        INGOT_F32,
                        2,
                        /*is_read_only=*/0,
                        {rows, columns},
                        {rowStride, columnStride},
                        reinterpret_cast<void *>(Base + 4 * offset)};
  };
  // x[::2] and x[1::4].
  EXPECT_FALSE(mayOverlap(slice(0, 1, 0, N / 2, 2), slice(1, 1, 0, N / 4, 4)));
  // A[:, :5] with A[:, 5:], its transpose, and A[:, 4:].
  EXPECT_FALSE(mayOverlap(slice(0, N, N, 5, 1), slice(5, N, N, N - 5, 1)));
  EXPECT_FALSE(mayOverlap(slice(0, N, N, 5, 1), slice(5, N - 5, 1, N, N)));
  EXPECT_TRUE(mayOverlap(slice(0, N, N, 5, 1), slice(4, N, N, N - 4, 1)));
  // A[::2, :5] and A[::3, 5:].
  EXPECT_FALSE(mayOverlap(slice(0, N / 2, 2 * N, 5, 1),
                          slice(5, N / 3, 3 * N, N - 5, 1)));
  // A.T, A[::3, ::2].T, and a sliding window.
  EXPECT_FALSE(mayOverlapItself(slice(0, N, 1, N, N)));
  EXPECT_FALSE(mayOverlapItself(slice(0, N / 2, 2, N / 3, 3 * N)));
  EXPECT_TRUE(mayOverlapItself(slice(0, N, 1, 3, 1)));
}

} // namespace
} // namespace ingot::rt
