//===- InlineArray.h - A run-time length without the heap -----------------===//

#ifndef INGOT_RUNTIME_INLINEARRAY_H
#define INGOT_RUNTIME_INLINEARRAY_H

#include <array>
#include <cstddef>
#include <vector>

namespace ingot::rt {

/// `size` elements with unspecified values. They are inside the object unless
/// there are more than `Capacity`.
template <typename T, size_t Capacity> class InlineArray {
public:
  explicit InlineArray(size_t size)
      : spilled(size > Capacity ? size : 0),
        elements(size > Capacity ? spilled.data() : local.data()) {}
  InlineArray(const InlineArray &) = delete;
  InlineArray &operator=(const InlineArray &) = delete;

  T *data() { return elements; }
  T &operator[](size_t index) { return elements[index]; }

private:
  std::array<T, Capacity> local;
  std::vector<T> spilled;
  T *elements;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_INLINEARRAY_H
