//===- Module.cpp - The C API, as the Python module `ingot._core` ---------===//
//
// The package's Python knows the array libraries, and is all that users see.
//
//===----------------------------------------------------------------------===//

#include "tools/python/Support.h"

#include <array>
#include <cstring>
#include <memory>
#include <new>

namespace ingot::python {

static PyObject *decode(const char *text) {
  return PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)),
                              "replace");
}

PyObject *raise(ingot_error_kind kind, const char *message) {
  if (PyObject *errors = PyImport_ImportModule("ingot._errors")) {
    Py_XDECREF(
        PyObject_CallMethod(errors, "throw", "iN", kind, decode(message)));
    Py_DECREF(errors);
  }
  return nullptr;
}

bool failed(ingot_error *error) {
  if (error)
    raise(ingot_error_get_kind(error), ingot_error_message(error));
  ingot_error_release(error);
  return error != nullptr;
}

static PyObject *getVersion(PyObject *, PyObject *) {
  return decode(ingot_version());
}

static PyObject *openDevice(PyObject *, PyObject *arguments) {
  const char *name = nullptr;
  ingot_device *device = nullptr;
  if (!PyArg_ParseTuple(arguments, "s", &name) ||
      failedUnlocked([&] { return ingot_device_open(name, &device); }))
    return nullptr;
  PyObject *opened = decode(ingot_device_name(device));
  return Py_BuildValue("NN", wrap<ingot_device_release>(device), opened);
}

static PyObject *countLaunches(PyObject *, PyObject *capsule) {
  auto *device = unwrap<ingot_device>(capsule);
  return device ? PyLong_FromUnsignedLong(
                      ingot_device_counter(device, INGOT_COUNTER_LAUNCHES))
                : nullptr;
}

static PyObject *countFailures(PyObject *, PyObject *capsule) {
  auto *device = unwrap<ingot_device>(capsule);
  ingot_tally tally = {};
  if (!device || failed(ingot_device_tally(device, &tally)))
    return nullptr;
  return Py_BuildValue("kkkk", tally.out_of_steps, tally.step_too_small,
                       tally.not_finite, tally.inconsistent);
}

static PyObject *waitFor(PyObject *, PyObject *arguments) {
  ingot_device *device = nullptr;
  void *stream = nullptr;
  if (!PyArg_ParseTuple(arguments, "O&O&", toHandle<ingot_device>, &device,
                        toAddress, &stream) ||
      failedUnlocked([&] { return ingot_device_wait_for(device, stream); }))
    return nullptr;
  return Py_NewRef(Py_None);
}

static PyObject *describeKernel(ingot_program *program, const char *name) {
  ingot_kernel *kernel = nullptr;
  if (failed(ingot_program_kernel(program, name, &kernel)))
    return nullptr;
  auto count = static_cast<Py_ssize_t>(ingot_kernel_parameter_count(kernel));
  PyObject *parameters = PyTuple_New(count);
  for (Py_ssize_t index = 0; parameters && index < count; ++index) {
    const ingot_parameter *parameter = ingot_kernel_parameter(kernel, index);
    PyTuple_SetItem(parameters, index,
                    Py_BuildValue("si", parameter->name, parameter->access));
  }
  return Py_BuildValue("sNN", name, wrap<ingot_kernel_release>(kernel),
                       parameters);
}

static PyObject *compile(PyObject *, PyObject *arguments) {
  const char *source = nullptr, *fileName = nullptr;
  Py_ssize_t size = 0;
  ingot_device *device = nullptr;
  unsigned flags = 0;
  ingot_program *program = nullptr;
  if (!PyArg_ParseTuple(arguments, "y#yO&I", &source, &size, &fileName,
                        toHandle<ingot_device>, &device, &flags) ||
      failedUnlocked([&] {
        return ingot_compile_with_flags(source, size, fileName, device, flags,
                                        &program);
      }))
    return nullptr;
  auto count = static_cast<Py_ssize_t>(ingot_program_kernel_count(program));
  PyObject *kernels = PyTuple_New(count);
  for (Py_ssize_t index = 0; kernels && index < count; ++index)
    if (PyObject *kernel =
            describeKernel(program, ingot_program_kernel_name(program, index)))
      PyTuple_SetItem(kernels, index, kernel);
    else
      Py_CLEAR(kernels);
  ingot_program_release(program);
  return kernels;
}

static bool toValue(PyObject *object, ingot_value &value) {
  if (PyCapsule_CheckExact(object)) {
    value = {INGOT_VALUE_ARRAY, {.array = unwrap<ingot_array>(object)}};
  } else if (PyFloat_Check(object)) {
    value = {INGOT_VALUE_FLOAT, {.real = PyFloat_AsDouble(object)}};
  } else if (PyUnicode_Check(object)) {
    value.kind = INGOT_VALUE_STRING;
    PyArg_Parse(object, "s", &value.as.string);
  } else {
    value = {PyBool_Check(object) ? INGOT_VALUE_BOOL : INGOT_VALUE_INT,
             {.integer = PyLong_AsLongLong(object)}};
  }
  return !PyErr_Occurred();
}

/// Runs `use` on the arguments in `values`, a list with an item or None for
/// each parameter of `kernel`, which it borrows from.
template <typename Use>
static bool failedOn(ingot_kernel *kernel, PyObject *values, Use use) {
  Py_ssize_t size = PyList_Size(values);
  std::unique_ptr<ingot_argument[]> list(new (std::nothrow)
                                             ingot_argument[size]);
  if (!list)
    return PyErr_NoMemory() == nullptr;
  Py_ssize_t count = 0;
  for (Py_ssize_t index = 0; index < size; ++index) {
    PyObject *item = PyList_GetItem(values, index);
    if (item == Py_None)
      continue;
    list[count].name =
        count == index ? nullptr : ingot_kernel_parameter(kernel, index)->name;
    if (!toValue(item, list[count++].value))
      return true;
  }
  return failedUnlocked([&] { return use(list.get(), count); });
}

static PyObject *call(PyObject *, PyObject *arguments) {
  ingot_kernel *kernel = nullptr;
  PyObject *values = nullptr;
  void *stream = nullptr;
  if (!PyArg_ParseTuple(arguments, "O&O!O&", toHandle<ingot_kernel>, &kernel,
                        &PyList_Type, &values, toAddress, &stream) ||
      failedOn(kernel, values, [&](ingot_argument *list, size_t count) {
        return ingot_kernel_call(kernel, list, count, stream);
      }))
    return nullptr;
  return Py_NewRef(Py_None);
}

static PyObject *explain(PyObject *, PyObject *arguments) {
  ingot_kernel *kernel = nullptr;
  PyObject *values = nullptr;
  ingot_text text = {};
  if (!PyArg_ParseTuple(arguments, "O&O!", toHandle<ingot_kernel>, &kernel,
                        &PyList_Type, &values) ||
      failedOn(kernel, values, [&](ingot_argument *list, size_t count) {
        return ingot_kernel_explain(kernel, 0, nullptr, list, count, &text);
      }))
    return nullptr;
  PyObject *report = decode(text.data);
  ingot_text_release(&text);
  return report;
}

} // namespace ingot::python

// NOLINTNEXTLINE(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" __attribute__((visibility("default"))) PyObject *PyInit__core() {
  using namespace ingot::python;
  static std::array<PyMethodDef, 16> methods = {{
      {"version", getVersion, METH_NOARGS},
      {"open_device", openDevice, METH_VARARGS},
      {"count_launches", countLaunches, METH_O},
      {"count_failures", countFailures, METH_O},
      {"wait", waitFor, METH_VARARGS},
      {"compile", compile, METH_VARARGS},
      {"call", call, METH_VARARGS},
      {"explain", explain, METH_VARARGS},
      {"view", view, METH_VARARGS},
      {"view_sparse", viewSparse, METH_VARARGS},
      {"empty", makeEmpty, METH_NOARGS},
      {"upload", upload, METH_VARARGS},
      {"describe", describe, METH_VARARGS},
      {"export", exportPart, METH_VARARGS},
      {"download", download, METH_VARARGS},
      {},
  }};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", nullptr, 0,
                               methods.data()};
  return PyModuleDef_Init(&module);
}
