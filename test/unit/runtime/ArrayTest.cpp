//===- ArrayTest.cpp - Uploads, views and downloads -----------------------===//

#include "test/unit/runtime/Harness.h"

namespace ingot::test {
namespace {

class ArrayTest : public OnEachDevice {
protected:
  Array upload(const ingot_layout &layout) {
    return Array(
        detail::ArrayHandle::make(ingot_array_upload, device().get(), &layout));
  }
};
INSTANTIATE_ON_EACH_DEVICE(ArrayTest);

TEST_P(ArrayTest, RoundTripsEachType) {
  Array matrix = device().upload(ramp(6), {2, size_t{3}});
  EXPECT_THAT(Ints(matrix.shape().begin(), matrix.shape().end()),
              ElementsAre(2, 3));
  EXPECT_EQ(matrix.to_vector<float>(), ramp(6));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(getData(matrix)) % 256, 0U);

  EXPECT_THAT(device().upload(std::array{true, false}).to_vector<bool>(),
              ElementsAre(true, false));
  EXPECT_THAT(device().upload(std::array{INT64_MIN}).to_vector<int64_t>(),
              ElementsAre(INT64_MIN));
  EXPECT_THAT(device().upload(std::array{0.1}, {}).to_vector<double>(),
              ElementsAre(0.1));
  EXPECT_THAT(device().upload(Floats(), {4, 0}).to_vector<float>(),
              ElementsAre());
}

TEST_P(ArrayTest, UploadPacksStridedMemory) {
  Floats host = ramp(6);
  Array packed = upload(view(host.data() + 2, {3, 2}, {-1, 3}).layout());
  EXPECT_THAT(packed.to_vector<float>(), ElementsAre(2, 5, 1, 4, 0, 3));
  EXPECT_EQ(packed.layout().strides[0], 2);
  EXPECT_EQ(packed.layout().strides[1], 1);
}

TEST_P(ArrayTest, DownloadsViewsThatNoCallHasUsed) {
  Array base = device().upload(ramp(6));
  EXPECT_THAT(view(getData(base) + 1, {2}).to_vector<float>(),
              ElementsAre(1, 2));
  EXPECT_THAT(view(getData(base) + 5, {2, 2}, {0, -2}).to_vector<float>(),
              ElementsAre(5, 3, 5, 3));
}

TEST_P(ArrayTest, ArrayKeepsItsDeviceAlive) {
  Array array = Device(GetParam()).upload(ramp(3));
  EXPECT_EQ(array.to_vector<float>(), ramp(3));
}

TEST_P(ArrayTest, RefusesWrongDownloads) {
  Array array = device().upload(ramp(3));
  EXPECT_FAILS(array.to_vector<double>(), DATA,
               "cannot read an array of f32 as f64");
  float one = 0;
  EXPECT_FAILS(detail::check(ingot_array_download(array.get(), &one, 4)), DATA,
               "an array of 12 bytes into 4 bytes");
  EXPECT_FAILS(Array().to_vector<float>(), USAGE, "empty handle");
}

TEST_P(ArrayTest, RefusesBadShapes) {
  int64_t big = int64_t{1} << 40;
  EXPECT_FAILS(device().allocate<float>({2, -1}), DATA,
               "shape [2, -1] has a negative extent");
  EXPECT_FAILS(device().allocate<float>({big, big}), DATA, "is too large");
  EXPECT_FAILS(device().allocate<float>(Ints(9, 1)), DATA, "rank");
  EXPECT_FAILS(device().upload(ramp(5), {2, 3}), DATA,
               "expected 6 values, but got 5");
}

TEST_P(ArrayTest, RefusesBytesThatAreNotBooleans) {
  std::array<uint8_t, 3> bytes = {1, 0, 7};
  ingot_layout layout = view(bytes.data(), {3}).layout();
  layout.dtype = INGOT_BOOL;
  EXPECT_FAILS(upload(layout), DATA, "element 2 of a bool array is 7");
}

TEST_P(ArrayTest, UploadsEachSparseFormat) {
  // [[1, 0, 2], [0, 0, 3]]
  Floats values = {1, 2, 3};
  std::vector<int64_t> rows = {0, 0, 1};
  Ints columns = {0, 2, 2};
  for (const Sparse &matrix :
       {device().upload_csr({2, 3}, Ints{0, 2, 3}, columns, values),
        device().upload_csc({2, 3}, Ints{0, 1, 1, 3}, rows, values),
        device().upload_coo({2, 3}, rows, columns, values)}) {
    EXPECT_EQ(matrix.entries(), 3);
    EXPECT_EQ(matrix.to_vector<float>(), values);
  }

  Sparse coo = device().upload_coo({2, 3}, rows, columns, values);
  EXPECT_EQ(view(static_cast<int64_t *>(coo.layout().major), {3})
                .to_vector<int64_t>(),
            rows);
  EXPECT_EQ(view(static_cast<int32_t *>(coo.layout().minor), {3})
                .to_vector<int32_t>(),
            columns);
  EXPECT_EQ(device().upload_csr({0, 0}, Ints{0}, Ints(), Floats()).entries(),
            0);
}

TEST_P(ArrayTest, RefusesSparseArraysThatAreNotCanonical) {
  auto csr = [&](const Ints &offsets, const Ints &columns) {
    device().upload_csr({2, 3}, offsets, columns, ramp(3));
  };
  EXPECT_FAILS(csr({1, 2, 3}, {0, 1, 2}), DATA, "offset 0 is 1, not 0");
  EXPECT_FAILS(csr({0, 9, 3}, {0, 1, 2}), DATA,
               "offset 2 is 3, less than the 9 before it");
  EXPECT_FAILS(csr({0, 2, 4}, {0, 1, 2}), DATA,
               "the last, is 4, but the number of entries is 3");
  EXPECT_FAILS(csr({0, 3}, {0, 1, 2}), DATA, "expected 3 offsets, but got 2");
  EXPECT_FAILS(csr({0, 2, 3}, {0, 1}), DATA, "expected 3 indices, but got 2");
  EXPECT_FAILS(csr({0, 2, 3}, {0, 1, 3}), DATA,
               "entry 2, at row 1 and column 3, is outside the 2 x 3 matrix");
  EXPECT_FAILS(csr({0, 2, 3}, {-1, 1, 2}), DATA, "column -1, is outside");
  EXPECT_FAILS(csr({0, 2, 3}, {1, 1, 2}), DATA,
               "entry 1, at row 0 and column 1, repeats");
  EXPECT_FAILS(csr({0, 2, 3}, {1, 0, 2}), DATA,
               "entry 1, at row 0 and column 0, is out of order");
  EXPECT_FAILS(device().upload_csc({2, 1}, Ints{0, 1}, Ints{2}, ramp(1)), DATA,
               "at row 2 and column 0, is outside");
  EXPECT_FAILS(device().upload_coo({2, 2}, Ints{1, 0}, Ints{0, 1}, ramp(2)),
               DATA, "sort entries by row, then column");
  EXPECT_EQ(device().counter(INGOT_COUNTER_ALLOCATIONS), 0U);
}

/// The lines of a large matrix are checked in pieces, on several threads.
template <typename Offset, typename Index>
void refuseFaultsInEachPiece(const Device &device) {
  constexpr int64_t Rows = 90'000;
  // Rows of none, one and two entries take turns.
  std::vector<Offset> offsets = {0};
  std::vector<Index> columns;
  for (int64_t row = 0; row < Rows; ++row) {
    for (int64_t entry = 0; entry < row % 3; ++entry)
      columns.push_back(static_cast<Index>(entry + 1));
    offsets.push_back(static_cast<Offset>(columns.size()));
  }
  Floats values(columns.size());
  auto uploadWith = [&](auto &slot, int64_t value) {
    auto old = std::exchange(slot, value);
    auto spoiled = std::pair(offsets, columns);
    slot = old;
    return device.upload_csr({Rows, 3}, spoiled.first, spoiled.second, values);
  };
  EXPECT_EQ(uploadWith(columns[0], 0).entries(), Rows);
  for (int64_t row = 2; row < Rows; row += 2727) {
    Index &second = columns[offsets[row] + 1];
    EXPECT_FAILS(uploadWith(second, 3), DATA, "column 3, is outside");
    EXPECT_FAILS(uploadWith(second, 1), DATA, "repeats");
    EXPECT_FAILS(
        uploadWith(columns[offsets[row]], std::numeric_limits<Index>::min()),
        DATA, "is outside");
    EXPECT_FAILS(uploadWith(offsets[row], -1), DATA, "less than");
    EXPECT_FAILS(uploadWith(offsets[row], std::numeric_limits<Offset>::max()),
                 DATA, "less than");
  }
}

TEST_P(ArrayTest, FindsAFaultAnywhereInALargeMatrix) {
  refuseFaultsInEachPiece<int32_t, int32_t>(device());
  refuseFaultsInEachPiece<int32_t, int64_t>(device());
  refuseFaultsInEachPiece<int64_t, int32_t>(device());
  refuseFaultsInEachPiece<int64_t, int64_t>(device());
}

TEST(ViewTest, RefusesBadLayouts) {
  Floats host = ramp(4);
  auto *odd =
      reinterpret_cast<float *>(reinterpret_cast<char *>(host.data()) + 1);
  EXPECT_FAILS(view(odd, {2}), DATA,
               "not aligned to the 4 bytes that f32 needs");
  EXPECT_FAILS(view<float>(nullptr, {2}), DATA, "elements is null");
  EXPECT_FAILS(view(host.data(), {3}, {INT64_MIN}), DATA,
               "are too large for shape [3]");
  EXPECT_FAILS(view(host.data(), {2}, {-(int64_t{1} << 55)}), DATA,
               "outside the address space");
  EXPECT_FAILS(view(host.data(), {2, 2}, {1}), DATA, "expected 2 strides");
  Ints index = {0};
  EXPECT_FAILS(view_coo({1, 1}, -1, index.data(), index.data(), host.data()),
               DATA, "cannot have -1 entries");
  EXPECT_FAILS(view_csc({1}, 0, index.data(), index.data(), host.data()), DATA,
               "has rank 2, not 1");

  ingot_layout unset = {};
  ingot_array *array = nullptr;
  EXPECT_FAILS(detail::check(ingot_array_view(&unset, &array)), USAGE,
               "unknown array format 0");
  EXPECT_FAILS(detail::check(ingot_array_view(nullptr, &array)), USAGE,
               "'layout' must not be null");
  EXPECT_EQ(array, nullptr);
}

} // namespace
} // namespace ingot::test
