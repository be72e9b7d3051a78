//===- Layout.h - Sizes and addresses of an array's elements --------------===//
//
// An array has one part if it is dense and three if it is sparse. Each part is
// itself described as a dense layout, so that most code handles only those.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_RUNTIME_LAYOUT_H
#define INGOT_RUNTIME_LAYOUT_H

#include "ingot/ingot.h"

#include <cstdint>
#include <span>
#include <string>

namespace ingot::rt {

/// No array or workspace is larger. The margin below 2^63 lets address
/// arithmetic add a few sizes together without checks.
inline constexpr int64_t MaxBytes = int64_t{1} << 58;

/// Parts are numbered: the elements or values, then `major`, then `minor`.
inline constexpr int MaxParts = 3;

inline int getPartCount(const ingot_layout &layout) {
  return layout.format == INGOT_DENSE ? 1 : MaxParts;
}

/// The field of `layout` that holds the address of a part.
void *&getPartAddress(ingot_layout &layout, int part);

/// A part as a dense array.
ingot_layout getPart(const ingot_layout &layout, int part);

/// What messages call a part: "elements", "offsets", "row indices" and so on.
const char *getPartName(const ingot_layout &layout, int part);

inline std::span<const int64_t> getShape(const ingot_layout &layout) {
  return {layout.shape, static_cast<size_t>(layout.rank)};
}

inline int64_t getElementBytes(ingot_dtype dtype) {
  return static_cast<int64_t>(ingot_dtype_size(dtype));
}

/// The size of a dense array's elements, if they had no gaps between them.
int64_t getPackedBytes(const ingot_layout &dense);

/// Checks all that can be checked without reading the array, and returns a copy
/// in which the fields that its format and rank leave unused are zero.
ingot_layout checkLayout(const ingot_layout &layout);

/// A checked row-major layout whose `data` is null.
ingot_layout makeRowMajor(ingot_dtype dtype, int32_t rank,
                          const int64_t *shape);

bool isRowMajor(const ingot_layout &dense);

/// Copies a dense array in host memory to `target`, in row-major order.
void pack(const ingot_layout &dense, void *target);

/// The addresses from a dense array's lowest byte to just past its highest.
struct ByteRange {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  static ByteRange of(const ingot_layout &dense);
  static ByteRange of(const void *data, int64_t bytes) {
    auto begin = reinterpret_cast<uintptr_t>(data);
    return {begin, begin + bytes};
  }

  bool empty() const { return begin == end; }
  int64_t size() const { return static_cast<int64_t>(end - begin); }
  bool intersects(ByteRange other) const {
    return begin < other.end && other.begin < end;
  }
};

/// Addresses are integers where they are compared, or belong to a device.
inline void *toPointer(uintptr_t address) {
  return reinterpret_cast<void *>(address);
}

/// "a dense f32 array of rank 2" or "a csr<f64> matrix".
std::string describeType(ingot_format format, ingot_dtype dtype, int32_t rank);

} // namespace ingot::rt

#endif // INGOT_RUNTIME_LAYOUT_H
