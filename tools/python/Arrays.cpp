//===- Arrays.cpp - Arrays to and from DLPack -----------------------------===//

#include "tools/python/DLPack.h"
#include "tools/python/Support.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>
#include <utility>

namespace ingot::python {

using dlpack::Code;

constexpr std::array<std::pair<ingot_dtype, dlpack::DataType>, 8> Types = {{
    {INGOT_BOOL, {Code::Bool, 8, 1}},
    {INGOT_U8, {Code::UInt, 8, 1}},
    {INGOT_I32, {Code::Int, 32, 1}},
    {INGOT_I64, {Code::Int, 64, 1}},
    {INGOT_F16, {Code::Float, 16, 1}},
    {INGOT_BF16, {Code::BFloat, 16, 1}},
    {INGOT_F32, {Code::Float, 32, 1}},
    {INGOT_F64, {Code::Float, 64, 1}},
}};

static PyObject *refuseType(dlpack::DataType type) {
  const char *stem = type.code == Code::Int       ? "int"
                     : type.code == Code::UInt    ? "uint"
                     : type.code == Code::Complex ? "complex"
                                                  : "float";
  std::array<char, 128> message;
  std::snprintf(message.data(), message.size(),
                "its elements are %s%d; the types are bool, u8, i32, i64, f16, "
                "bf16, f32 and f64",
                stem, type.bits);
  return raise(INGOT_ERROR_DATA, message.data());
}

// The capsule is kept rather than consumed, so its own destructor frees the
// tensor.
PyObject *view(PyObject *, PyObject *arguments) {
  PyObject *capsule = nullptr;
  int isReadOnly = 0;
  if (!PyArg_ParseTuple(arguments, "Op", &capsule, &isReadOnly))
    return nullptr;
  const dlpack::Tensor *tensor = nullptr;
  if (PyCapsule_IsValid(capsule, dlpack::Versioned::Fresh)) {
    auto *managed = static_cast<dlpack::Versioned *>(
        PyCapsule_GetPointer(capsule, dlpack::Versioned::Fresh));
    if (managed->major != 1)
      return raise(INGOT_ERROR_DATA, "it has a later version of DLPack than 1");
    isReadOnly |= (managed->flags & dlpack::Versioned::ReadOnly) != 0 ? 1 : 0;
    tensor = &managed->tensor;
  } else if (void *managed =
                 PyCapsule_GetPointer(capsule, dlpack::Managed::Fresh)) {
    tensor = &static_cast<dlpack::Managed *>(managed)->tensor;
  } else {
    return nullptr;
  }

  using dlpack::DeviceType;
  if (DeviceType place = tensor->deviceType;
      place != DeviceType::Cpu && place != DeviceType::Cuda &&
      place != DeviceType::CudaHost && place != DeviceType::CudaManaged)
    return raise(INGOT_ERROR_DATA,
                 "it is neither on the host nor on an NVIDIA GPU");
  const auto *type = std::ranges::find(Types, tensor->type,
                                       &decltype(Types)::value_type::second);
  if (type == Types.end())
    return refuseType(tensor->type);
  if (tensor->rank > INGOT_MAX_RANK)
    return raise(INGOT_ERROR_DATA, "it has more than 8 axes");
  ingot_layout layout = {INGOT_DENSE, type->first, tensor->rank, isReadOnly};
  layout.data = static_cast<char *>(tensor->data) + tensor->byteOffset;
  int64_t stride = 1;
  for (int32_t axis = tensor->rank - 1; axis >= 0; --axis) {
    layout.shape[axis] = tensor->shape[axis];
    layout.strides[axis] = tensor->strides ? tensor->strides[axis] : stride;
    stride *= tensor->shape[axis];
  }
  ingot_array *array = nullptr;
  return failed(ingot_array_view(&layout, &array))
             ? nullptr
             : wrap<ingot_array_release>(array, capsule);
}

PyObject *viewSparse(PyObject *, PyObject *arguments) {
  ingot_layout layout = {.rank = 2};
  std::array<ingot_array *, 3> parts = {};
  if (!PyArg_ParseTuple(
          arguments, "i(ll)O&O&O&", &layout.format, &layout.shape[0],
          &layout.shape[1], toHandle<ingot_array>, parts.data(),
          toHandle<ingot_array>, &parts[1], toHandle<ingot_array>, &parts[2]))
    return nullptr;
  for (ingot_array *part : parts)
    if (const ingot_layout *own = ingot_array_layout(part);
        own->rank != 1 || (own->shape[0] > 1 && own->strides[0] != 1))
      return raise(INGOT_ERROR_DATA,
                   "its values and indices must be contiguous vectors");
  const ingot_layout &values = *ingot_array_layout(parts[0]);
  const ingot_layout &major = *ingot_array_layout(parts[1]);
  const ingot_layout &minor = *ingot_array_layout(parts[2]);
  layout.entries = values.shape[0];
  int64_t lines = layout.shape[layout.format == INGOT_CSC ? 1 : 0];
  if (minor.shape[0] != layout.entries ||
      major.shape[0] !=
          (layout.format == INGOT_COO ? layout.entries : lines + 1))
    return raise(INGOT_ERROR_DATA,
                 "the lengths of its values and indices do not fit its shape");
  layout.dtype = values.dtype;
  layout.is_read_only = values.is_read_only;
  layout.data = values.data;
  layout.major = major.data;
  layout.minor = minor.data;
  layout.major_dtype = major.dtype;
  layout.minor_dtype = minor.dtype;
  ingot_array *array = nullptr;
  return failed(ingot_array_view(&layout, &array))
             ? nullptr
             : wrap<ingot_array_release>(array, arguments);
}

PyObject *makeEmpty(PyObject *, PyObject *) {
  ingot_array *array = nullptr;
  return failed(ingot_array_empty(&array)) ? nullptr
                                           : wrap<ingot_array_release>(array);
}

/// Part 0 is a dense array or a sparse one's values; 1 and 2 are its indices.
static ingot_layout getPart(const ingot_array *array, int part) {
  ingot_layout whole = *ingot_array_layout(array);
  if (whole.format == INGOT_DENSE)
    return whole;
  ingot_layout vector = {
      INGOT_DENSE,
      std::array{whole.dtype, whole.major_dtype, whole.minor_dtype}.at(part),
      1};
  vector.data = std::array{whole.data, whole.major, whole.minor}.at(part);
  vector.shape[0] = part == 1 && whole.format != INGOT_COO
                        ? whole.shape[whole.format == INGOT_CSC ? 1 : 0] + 1
                        : whole.entries;
  vector.strides[0] = 1;
  return vector;
}

static PyObject *makeShape(const ingot_layout &layout) {
  PyObject *shape = PyTuple_New(layout.rank);
  for (int32_t axis = 0; shape && axis < layout.rank; ++axis)
    PyTuple_SetItem(shape, axis, PyLong_FromLong(layout.shape[axis]));
  return shape;
}

PyObject *describe(PyObject *, PyObject *arguments) {
  ingot_array *array = nullptr;
  int part = -1;
  if (!PyArg_ParseTuple(arguments, "O&|i", toHandle<ingot_array>, &array,
                        &part))
    return nullptr;
  ingot_layout layout =
      part < 0 ? *ingot_array_layout(array) : getPart(array, part);
  return Py_BuildValue("iNs", layout.format, makeShape(layout),
                       ingot_dtype_name(layout.dtype));
}

PyObject *upload(PyObject *, PyObject *arguments) {
  ingot_device *device = nullptr;
  ingot_array *host = nullptr;
  ingot_array *copy = nullptr;
  if (!PyArg_ParseTuple(arguments, "O&O&", toHandle<ingot_device>, &device,
                        toHandle<ingot_array>, &host) ||
      failedUnlocked([&] {
        return ingot_array_upload(device, ingot_array_layout(host), &copy);
      }))
    return nullptr;
  return wrap<ingot_array_release>(copy);
}

PyObject *download(PyObject *, PyObject *arguments) {
  ingot_array *array = nullptr;
  int part = 0;
  Py_buffer host;
  if (!PyArg_ParseTuple(arguments, "O&iw*", toHandle<ingot_array>, &array,
                        &part, &host))
    return nullptr;
  ingot_layout layout = getPart(array, part);
  ingot_array *dense = nullptr;
  bool hasFailed =
      failed(ingot_array_view(&layout, &dense)) || failedUnlocked([&] {
        return ingot_array_download(part == 0 ? array : dense, host.buf,
                                    host.len);
      });
  ingot_array_release(dense);
  PyBuffer_Release(&host);
  return hasFailed ? nullptr : Py_NewRef(Py_None);
}

/// Its deleter may run on any thread, so it holds no Python object.
template <typename Managed>
static PyObject *makeCapsule(ingot_array *array, int part, int gpu,
                             void *stream) {
  struct Export {
    Managed managed;
    ingot_layout layout;
    ingot_array *array;
    void *stream;
  };
  auto *own =
      new (std::nothrow) Export{{}, getPart(array, part), array, stream};
  if (!own)
    return PyErr_NoMemory();
  ingot_array_retain(array);
  ingot_layout &layout = own->layout;
  own->managed.tensor = {layout.data,
                         gpu < 0 ? dlpack::DeviceType::Cpu
                                 : dlpack::DeviceType::Cuda,
                         std::max(gpu, 0),
                         layout.rank,
                         std::ranges::find(Types, layout.dtype,
                                           &decltype(Types)::value_type::first)
                             ->second,
                         layout.shape,
                         layout.strides,
                         0};
  own->managed.context = own;
  own->managed.deleter = [](Managed *managed) {
    auto *exported = static_cast<Export *>(managed->context);
    ingot_array_release_on(exported->array, exported->stream);
    delete exported;
  };
  PyObject *capsule =
      PyCapsule_New(&own->managed, Managed::Fresh, [](PyObject *self) {
        if (!PyCapsule_IsValid(self, Managed::Fresh))
          return;
        auto *unused =
            static_cast<Managed *>(PyCapsule_GetPointer(self, Managed::Fresh));
        unused->deleter(unused);
      });
  if (!capsule)
    own->managed.deleter(&own->managed);
  return capsule;
}

PyObject *exportPart(PyObject *, PyObject *arguments) {
  ingot_array *array = nullptr;
  int part = 0, gpu = 0, isVersioned = 0;
  void *stream = nullptr;
  if (!PyArg_ParseTuple(arguments, "O&iiO&p", toHandle<ingot_array>, &array,
                        &part, &gpu, toAddress, &stream, &isVersioned))
    return nullptr;
  return isVersioned ? makeCapsule<dlpack::Versioned>(array, part, gpu, stream)
                     : makeCapsule<dlpack::Managed>(array, part, gpu, stream);
}

} // namespace ingot::python
