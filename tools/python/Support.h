//===- Support.h - Handles and errors, in the terms of Python -------------===//

#ifndef INGOT_TOOLS_PYTHON_SUPPORT_H
#define INGOT_TOOLS_PYTHON_SUPPORT_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "ingot/ingot.h"

namespace ingot::python {

/// Raises `ingot.Error`, and returns null.
PyObject *raise(ingot_error_kind kind, const char *message);
/// Raises and releases `error` if there is one, and returns whether there was.
bool failed(ingot_error *error);

/// Runs a function of the C API while other threads run Python.
template <typename Body> bool failedUnlocked(Body body) {
  PyThreadState *state = PyEval_SaveThread();
  ingot_error *error = body();
  PyEval_RestoreThread(state);
  return failed(error);
}

/// A capsule's name says what handle it holds.
template <typename T> inline constexpr const char *CapsuleName = nullptr;
template <>
inline constexpr const char *CapsuleName<ingot_array> = "ingot_array";
template <>
inline constexpr const char *CapsuleName<ingot_device> = "ingot_device";
template <>
inline constexpr const char *CapsuleName<ingot_kernel> = "ingot_kernel";

template <typename T> T *unwrap(PyObject *capsule) {
  return static_cast<T *>(PyCapsule_GetPointer(capsule, CapsuleName<T>));
}

/// These two are for the "O&" of `PyArg_ParseTuple`.
template <typename T> int toHandle(PyObject *capsule, void *result) {
  *static_cast<T **>(result) = unwrap<T>(capsule);
  return *static_cast<T **>(result) ? 1 : 0;
}
inline int toAddress(PyObject *number, void *result) {
  *static_cast<void **>(result) = PyLong_AsVoidPtr(number);
  return PyErr_Occurred() ? 0 : 1;
}

/// Takes over `handle`. The capsule also keeps alive `owner`, if there is one.
template <auto Release, typename T>
PyObject *wrap(T *handle, PyObject *owner = nullptr) {
  PyObject *capsule = PyCapsule_New(handle, CapsuleName<T>, [](PyObject *self) {
    Release(unwrap<T>(self));
    Py_XDECREF(static_cast<PyObject *>(PyCapsule_GetContext(self)));
  });
  if (capsule)
    PyCapsule_SetContext(capsule, Py_XNewRef(owner));
  else
    Release(handle);
  return capsule;
}

// _core.pyi describes these.
PyObject *view(PyObject *module, PyObject *arguments);
PyObject *viewSparse(PyObject *module, PyObject *arguments);
PyObject *makeEmpty(PyObject *module, PyObject *arguments);
PyObject *upload(PyObject *module, PyObject *arguments);
PyObject *describe(PyObject *module, PyObject *arguments);
PyObject *exportPart(PyObject *module, PyObject *arguments);
PyObject *download(PyObject *module, PyObject *arguments);

} // namespace ingot::python

#endif // INGOT_TOOLS_PYTHON_SUPPORT_H
