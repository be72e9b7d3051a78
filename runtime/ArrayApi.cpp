//===- ArrayApi.cpp - The C API of arrays ---------------------------------===//

#include "runtime/Array.h"
#include "runtime/Error.h"

using namespace ingot::rt;

ingot_error *ingot_array_upload(ingot_device *device, const ingot_layout *host,
                                ingot_array **array) {
  return guard([&] {
    requireNonNull(device, "device");
    requireNonNull(host, "host");
    requireNonNull(array, "array");
    *array = Array::upload(Device::from(device), *host).take();
  });
}

ingot_error *ingot_array_allocate(ingot_device *device, ingot_dtype dtype,
                                  int32_t rank, const int64_t *shape,
                                  ingot_array **array) {
  return guard([&] {
    requireNonNull(device, "device");
    if (rank > 0)
      requireNonNull(shape, "shape");
    requireNonNull(array, "array");
    ingot_layout layout = makeRowMajor(dtype, rank, shape);
    *array = Array::allocate(Device::from(device), layout).take();
  });
}

ingot_error *ingot_array_view(const ingot_layout *layout, ingot_array **array) {
  return guard([&] {
    requireNonNull(layout, "layout");
    requireNonNull(array, "array");
    *array = Array::view(*layout).take();
  });
}

ingot_error *ingot_array_empty(ingot_array **array) {
  return guard([&] {
    requireNonNull(array, "array");
    *array = Ref<Array>::make().take();
  });
}

void ingot_array_retain(ingot_array *array) {
  if (array)
    Array::from(array).retain();
}

void ingot_array_release(ingot_array *array) {
  if (array)
    Array::from(array).release();
}

void ingot_array_release_on(ingot_array *array, void *stream) {
  if (array)
    Array::from(array).freeOn(stream);
  ingot_array_release(array);
}

const ingot_layout *ingot_array_layout(const ingot_array *array) {
  if (!array || !Array::from(array).hasStorage())
    return nullptr;
  return &Array::from(array).getLayout();
}

ingot_error *ingot_array_download(const ingot_array *array, void *host,
                                  size_t bytes) {
  return guard([&] {
    requireNonNull(array, "array");
    Array::from(array).download(host, bytes);
  });
}

ingot_error *ingot_array_download_indices(const ingot_array *array,
                                          int64_t *major, size_t majorCount,
                                          int64_t *minor, size_t minorCount) {
  return guard([&] {
    requireNonNull(array, "array");
    if (major)
      Array::from(array).downloadIndices(major, majorCount, 1);
    if (minor)
      Array::from(array).downloadIndices(minor, minorCount, 2);
  });
}
