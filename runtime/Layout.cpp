//===- Layout.cpp - Sizes and addresses of an array's elements ------------===//

#include "runtime/Layout.h"

#include "runtime/Message.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace {

struct ElementType {
  const char *name;
  size_t bytes;
};

ElementType getElementType(ingot_dtype dtype) {
  switch (dtype) {
  case INGOT_BOOL:
    return {"bool", 1};
  case INGOT_U8:
    return {"u8", 1};
  case INGOT_I32:
    return {"i32", 4};
  case INGOT_I64:
    return {"i64", 8};
  case INGOT_F16:
    return {"f16", 2};
  case INGOT_BF16:
    return {"bf16", 2};
  case INGOT_F32:
    return {"f32", 4};
  case INGOT_F64:
    return {"f64", 8};
  }
  return {nullptr, 0};
}

} // namespace

const char *ingot_dtype_name(ingot_dtype dtype) {
  return getElementType(dtype).name;
}

size_t ingot_dtype_size(ingot_dtype dtype) {
  return getElementType(dtype).bytes;
}

namespace ingot::rt {

void *&getPartAddress(ingot_layout &layout, int part) {
  if (part == 0)
    return layout.data;
  return part == 1 ? layout.major : layout.minor;
}

ingot_layout getPart(const ingot_layout &layout, int part) {
  if (layout.format == INGOT_DENSE)
    return layout;
  auto makeVector = [](void *data, ingot_dtype dtype, int64_t length) {
    ingot_layout vector = makeRowMajor(dtype, 1, &length);
    vector.data = data;
    return vector;
  };
  if (part == 0)
    return makeVector(layout.data, layout.dtype, layout.entries);
  if (part == 2)
    return makeVector(layout.minor, layout.minor_dtype, layout.entries);
  if (layout.format == INGOT_COO)
    return makeVector(layout.major, layout.major_dtype, layout.entries);
  int64_t lines = layout.shape[layout.format == INGOT_CSR ? 0 : 1];
  return makeVector(layout.major, layout.major_dtype, lines + 1);
}

const char *getPartName(const ingot_layout &layout, int part) {
  if (part == 0)
    return layout.format == INGOT_DENSE ? "elements" : "values";
  if (part == 1)
    return layout.format == INGOT_COO ? "row indices" : "offsets";
  return layout.format == INGOT_CSC ? "row indices" : "column indices";
}

int64_t getPackedBytes(const ingot_layout &dense) {
  int64_t bytes = getElementBytes(dense.dtype);
  for (int64_t extent : getShape(dense))
    bytes *= extent;
  return bytes;
}

/// A layout with a checked element type, rank and shape, and nothing else.
static ingot_layout startLayout(ingot_format format, ingot_dtype dtype,
                                int32_t rank, const int64_t *shape) {
  if (!ingot_dtype_name(dtype))
    fail(INGOT_ERROR_USAGE, "unknown element type ", static_cast<int>(dtype));
  if (rank < 0 || rank > INGOT_MAX_RANK)
    fail(INGOT_ERROR_DATA, "an array's rank must be from 0 to ", INGOT_MAX_RANK,
         ", not ", rank);
  ingot_layout layout = {format, dtype, rank};
  std::copy_n(shape, rank, layout.shape);
  for (int64_t extent : getShape(layout)) {
    if (extent < 0 || extent > MaxBytes)
      fail(INGOT_ERROR_DATA, "shape ", formatList(getShape(layout)),
           extent < 0 ? " has a negative extent" : " is too large");
  }
  return layout;
}

ingot_layout makeRowMajor(ingot_dtype dtype, int32_t rank,
                          const int64_t *shape) {
  ingot_layout layout = startLayout(INGOT_DENSE, dtype, rank, shape);
  int64_t limit = MaxBytes / getElementBytes(dtype);
  int64_t stride = 1;
  for (int32_t axis = rank - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<int64_t>(shape[axis], 1),
                               &stride) ||
        stride > limit)
      fail(INGOT_ERROR_DATA, "shape ", formatList(getShape(layout)),
           " is too large");
  }
  return layout;
}

static ingot_layout checkDense(const ingot_layout &given) {
  ingot_layout layout = makeRowMajor(given.dtype, given.rank, given.shape);
  std::copy_n(given.strides, given.rank, layout.strides);
  layout.data = given.data;
  if (getPackedBytes(layout) == 0)
    return layout;

  int64_t room = MaxBytes / getElementBytes(layout.dtype);
  for (int32_t axis = 0; axis < layout.rank; ++axis) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(layout.strides[axis], layout.shape[axis] - 1,
                               &reach) ||
        reach > room || reach < -room)
      fail(INGOT_ERROR_DATA, "strides ",
           formatList({layout.strides, getShape(layout).size()}),
           " are too large for shape ", formatList(getShape(layout)));
    room -= std::abs(reach);
  }
  return layout;
}

static ingot_layout checkSparse(const ingot_layout &given) {
  if (given.rank != 2)
    fail(INGOT_ERROR_DATA, "a sparse array has rank 2, not ", given.rank);
  if (given.entries < 0)
    fail(INGOT_ERROR_DATA, "a sparse array cannot have ", given.entries,
         " entries");
  for (ingot_dtype dtype : {given.major_dtype, given.minor_dtype}) {
    if (dtype != INGOT_I32 && dtype != INGOT_I64)
      fail(INGOT_ERROR_DATA, "a sparse array's indices must be i32 or i64");
  }
  ingot_layout layout = startLayout(given.format, given.dtype, 2, given.shape);
  layout.data = given.data;
  layout.entries = given.entries;
  layout.major = given.major;
  layout.minor = given.minor;
  layout.major_dtype = given.major_dtype;
  layout.minor_dtype = given.minor_dtype;
  return layout;
}

ingot_layout checkLayout(const ingot_layout &layout) {
  if (layout.format < INGOT_DENSE || layout.format > INGOT_COO)
    fail(INGOT_ERROR_USAGE, "unknown array format ",
         static_cast<int>(layout.format));
  ingot_layout checked =
      layout.format == INGOT_DENSE ? checkDense(layout) : checkSparse(layout);
  for (int part = 0; part < getPartCount(checked); ++part) {
    ingot_layout dense = getPart(checked, part);
    if (!dense.data && getPackedBytes(dense) != 0)
      fail(INGOT_ERROR_DATA, "the pointer to the array's ",
           getPartName(checked, part), " is null");
    if (ByteRange range = ByteRange::of(dense); range.end < range.begin)
      fail(INGOT_ERROR_DATA, "the array's ", getPartName(checked, part),
           " reach outside the address space");
  }
  return checked;
}

bool isRowMajor(const ingot_layout &dense) {
  if (getPackedBytes(dense) == 0)
    return true;
  int64_t stride = 1;
  for (int32_t axis = dense.rank - 1; axis >= 0; --axis) {
    if (dense.shape[axis] != 1 && dense.strides[axis] != stride)
      return false;
    stride *= dense.shape[axis];
  }
  return true;
}

/// Packs the axes from `axis` on, and returns the end of what it wrote. The
/// element size is a constant so that each copy is one move.
template <int64_t Bytes>
static char *packAxes(const ingot_layout &dense, int32_t axis,
                      const char *source, char *target) {
  for (int64_t i = 0; i < dense.shape[axis]; ++i) {
    const char *element = source + i * dense.strides[axis] * Bytes;
    if (axis + 1 < dense.rank) {
      target = packAxes<Bytes>(dense, axis + 1, element, target);
    } else {
      std::memcpy(target, element, Bytes);
      target += Bytes;
    }
  }
  return target;
}

void pack(const ingot_layout &dense, void *target) {
  const auto *from = static_cast<const char *>(dense.data);
  auto *to = static_cast<char *>(target);
  int64_t bytes = getElementBytes(dense.dtype);
  if (isRowMajor(dense))
    std::copy_n(from, getPackedBytes(dense), to);
  else if (bytes == 1)
    packAxes<1>(dense, 0, from, to);
  else if (bytes == 2)
    packAxes<2>(dense, 0, from, to);
  else if (bytes == 4)
    packAxes<4>(dense, 0, from, to);
  else
    packAxes<8>(dense, 0, from, to);
}

ByteRange ByteRange::of(const ingot_layout &dense) {
  if (getPackedBytes(dense) == 0)
    return {};
  int64_t bytes = getElementBytes(dense.dtype);
  ByteRange range = of(dense.data, bytes);
  for (int32_t axis = 0; axis < dense.rank; ++axis) {
    int64_t reach = (dense.shape[axis] - 1) * dense.strides[axis] * bytes;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

std::string describeType(ingot_format format, ingot_dtype dtype, int32_t rank) {
  const char *element = ingot_dtype_name(dtype);
  if (format == INGOT_DENSE)
    return concat("a dense ", element, " array of rank ", rank);
  constexpr std::array Names = {"csr", "csc", "coo"};
  return concat("a ", Names[format - INGOT_CSR], "<", element, "> matrix");
}

} // namespace ingot::rt
