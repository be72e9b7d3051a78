"""The part of Ingot's C API that the benchmarks use, through ctypes.

Arrays are views of PyTorch tensors, so Ingot and its peers work on the same memory.
"""

import ctypes as c
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import torch

MAX_RANK = 8
FORMATS = {"dense": 1, "csr": 2, "csc": 3, "coo": 4}
DTYPES = {torch.int32: 3, torch.int64: 4, torch.float32: 7, torch.float64: 8}
VALUE_ARRAY, VALUE_INT, VALUE_FLOAT = 1, 3, 4
COUNTER_LAUNCHES, COUNTER_BYTES_IN_USE = 0, 2
DETERMINISTIC, FAST_MATH = 1, 2


class Layout(c.Structure):
    _fields_ = [
        ("format", c.c_int),
        ("dtype", c.c_int),
        ("rank", c.c_int32),
        ("is_read_only", c.c_int32),
        ("shape", c.c_int64 * MAX_RANK),
        ("strides", c.c_int64 * MAX_RANK),
        ("data", c.c_void_p),
        ("entries", c.c_int64),
        ("major", c.c_void_p),
        ("minor", c.c_void_p),
        ("major_dtype", c.c_int),
        ("minor_dtype", c.c_int),
    ]


class Payload(c.Union):
    _fields_ = [("array", c.c_void_p), ("integer", c.c_int64), ("real", c.c_double)]


class Argument(c.Structure):
    """An ingot_argument, with the fields of its ingot_value written in line."""

    _fields_ = [("name", c.c_char_p), ("kind", c.c_int), ("payload", Payload)]


class Text(c.Structure):
    _fields_ = [("data", c.c_void_p), ("size", c.c_size_t)]


POINTER = c.c_void_p
# Each function's result, then its parameters.
SIGNATURES: dict[str, list[Any]] = {
    "ingot_error_message": [c.c_char_p, POINTER],
    "ingot_error_release": [None, POINTER],
    "ingot_device_open": [POINTER, c.c_char_p, POINTER],
    "ingot_device_release": [None, POINTER],
    "ingot_device_description": [c.c_char_p, POINTER],
    "ingot_device_wait": [POINTER, POINTER],
    "ingot_device_set_memory_limit": [None, POINTER, c.c_uint64],
    "ingot_device_counter": [c.c_uint64, POINTER, c.c_int],
    "ingot_array_view": [POINTER, POINTER, POINTER],
    "ingot_array_allocate": [POINTER, POINTER, c.c_int, c.c_int32, POINTER, POINTER],
    "ingot_array_release": [None, POINTER],
    "ingot_array_empty": [POINTER, POINTER],
    "ingot_array_layout": [c.POINTER(Layout), POINTER],
    "ingot_array_download": [POINTER, POINTER, POINTER, c.c_size_t],
    "ingot_array_download_indices": [
        POINTER,
        POINTER,
        POINTER,
        c.c_size_t,
        POINTER,
        c.c_size_t,
    ],
    "ingot_compile_with_flags": [
        POINTER,
        c.c_char_p,
        c.c_size_t,
        c.c_char_p,
        POINTER,
        c.c_uint32,
        POINTER,
    ],
    "ingot_program_release": [None, POINTER],
    "ingot_program_kernel": [POINTER, POINTER, c.c_char_p, POINTER],
    "ingot_kernel_release": [None, POINTER],
    "ingot_kernel_call": [POINTER, POINTER, POINTER, c.c_size_t, POINTER],
    "ingot_kernel_call_each": [
        POINTER,
        POINTER,
        POINTER,
        c.c_size_t,
        c.c_size_t,
        POINTER,
    ],
    "ingot_kernel_emit": [
        POINTER,
        POINTER,
        c.c_char_p,
        c.c_char_p,
        POINTER,
        c.c_size_t,
        POINTER,
    ],
    "ingot_text_release": [None, POINTER],
}


class IngotError(Exception):
    """A failure that the library reported."""


class Handle:
    """Owns an object of the C API, and keeps alive the tensors that it views."""

    def __init__(self, pointer: c.c_void_p, release: Any) -> None:
        self.pointer = pointer
        self.tensors: tuple[torch.Tensor, ...] = ()
        weakref.finalize(self, release, pointer)


Value: TypeAlias = torch.Tensor | Handle | int | float


class Ingot:
    """The library, and one device."""

    def __init__(self, library: Path, device: str) -> None:
        self.library = library.resolve()
        self.api = c.CDLL(str(self.library))
        for name, (result, *parameters) in SIGNATURES.items():
            function = getattr(self.api, name)
            function.restype, function.argtypes = result, parameters
        self.device = self._create(
            "device", self.api.ingot_device_open, device.encode()
        )

    def check(self, error: int | None) -> None:
        if error:
            message = self.api.ingot_error_message(error).decode(errors="replace")
            self.api.ingot_error_release(error)
            raise IngotError(message)

    def description(self) -> str:
        return str(self.api.ingot_device_description(self.device.pointer).decode())

    def launches(self) -> int:
        return int(self.api.ingot_device_counter(self.device.pointer, COUNTER_LAUNCHES))

    def bytes_in_arrays(self) -> int:
        # The counter includes idle workspace, which a refused allocation frees.
        with self.memory_limit(0), suppress(IngotError):
            scalar = DTYPES[torch.float32], 0, None
            allocate = self.api.ingot_array_allocate
            self._create("array", allocate, self.device.pointer, *scalar)
        return int(
            self.api.ingot_device_counter(self.device.pointer, COUNTER_BYTES_IN_USE)
        )

    @contextmanager
    def memory_limit(self, size: int) -> Iterator[None]:
        self.api.ingot_device_set_memory_limit(self.device.pointer, size)
        try:
            yield
        finally:
            self.api.ingot_device_set_memory_limit(self.device.pointer, 2**63 - 1)

    def wait(self) -> None:
        self.check(self.api.ingot_device_wait(self.device.pointer))

    def kernel(
        self, path: Path, name: str, text: str | None = None, flags: int = 0
    ) -> Handle:
        """Compiles the file, or `text` in its place."""
        source = path.read_bytes() if text is None else text.encode()
        program = self._create(
            "program",
            self.api.ingot_compile_with_flags,
            source,
            len(source),
            bytes(path),
            self.device.pointer,
            flags,
        )
        return self._create(
            "kernel", self.api.ingot_program_kernel, program.pointer, name.encode()
        )

    def view(self, tensor: torch.Tensor) -> Handle:
        layout = Layout(
            format=FORMATS["dense"],
            dtype=DTYPES[tensor.dtype],
            rank=tensor.dim(),
            shape=tuple(tensor.shape),
            strides=tuple(tensor.stride()),
            data=tensor.data_ptr(),
        )
        return self._view(layout, tensor)

    def view_sparse(
        self,
        format_name: str,
        shape: tuple[int, int],
        major: torch.Tensor,
        minor: torch.Tensor,
        values: torch.Tensor,
    ) -> Handle:
        """The three tensors are contiguous vectors."""
        layout = Layout(
            format=FORMATS[format_name],
            dtype=DTYPES[values.dtype],
            rank=2,
            shape=shape,
            data=values.data_ptr(),
            entries=values.numel(),
            major=major.data_ptr(),
            minor=minor.data_ptr(),
            major_dtype=DTYPES[major.dtype],
            minor_dtype=DTYPES[minor.dtype],
        )
        return self._view(layout, major, minor, values)

    def empty(self) -> Handle:
        return self._create("array", self.api.ingot_array_empty)

    def borrow_csr(self, array: Handle) -> tuple[torch.Tensor, ...]:
        """Waits, and views the offsets, columns and values of a matrix of f32."""
        self.wait()
        layout = self.api.ingot_array_layout(array.pointer).contents
        names = {DTYPES[torch.int32]: "<i4", DTYPES[torch.int64]: "<i8"}

        def borrow(data: int, size: int, typestr: str) -> torch.Tensor:
            interface = {
                "shape": (size,),
                "typestr": typestr,
                "data": (data, False),
                "version": 2,
            }
            return torch.as_tensor(
                SimpleNamespace(__cuda_array_interface__=interface, owner=array),
                device="cuda",
            )

        return (
            borrow(layout.major, layout.shape[0] + 1, names[layout.major_dtype]),
            borrow(layout.minor, layout.entries, names[layout.minor_dtype]),
            borrow(layout.data, layout.entries, "<f4"),
        )

    def download_csr(self, array: Handle) -> scipy.sparse.csr_array:
        """Of a matrix of f32."""
        layout = self.api.ingot_array_layout(array.pointer).contents
        values = np.empty(layout.entries, np.float32)
        offsets = np.empty(layout.shape[0] + 1, np.int64)
        columns = np.empty(layout.entries, np.int64)
        self.check(
            self.api.ingot_array_download(
                array.pointer, values.ctypes.data, values.nbytes
            )
        )
        self.check(
            self.api.ingot_array_download_indices(
                array.pointer,
                offsets.ctypes.data,
                offsets.size,
                columns.ctypes.data,
                columns.size,
            )
        )
        return scipy.sparse.csr_array((values, columns, offsets), layout.shape[:2])

    def _view(self, layout: Layout, *tensors: torch.Tensor) -> Handle:
        array = self._create("array", self.api.ingot_array_view, c.byref(layout))
        array.tensors = tensors
        return array

    def _create(self, kind: str, function: Any, *arguments: Any) -> Handle:
        pointer = c.c_void_p()
        self.check(function(*arguments, c.byref(pointer)))
        return Handle(pointer, getattr(self.api, f"ingot_{kind}_release"))


class Call:
    """A kernel with its arguments already in C form, so that calling it is cheap."""

    def __init__(self, ingot: Ingot, kernel: Handle, *values: Value) -> None:
        self._ingot = ingot
        self._kernel = kernel
        self._arrays: list[Handle] = []
        self._arguments = (Argument * len(values))(*map(self._convert, values))

    def __call__(self) -> None:
        self._ingot.check(
            self._ingot.api.ingot_kernel_call(
                self._kernel.pointer, self._arguments, len(self._arguments), None
            )
        )

    def emit(self, stage: str) -> bytes:
        """The code that the call would run, at a stage such as "ptx"."""
        api, text = self._ingot.api, Text()
        self._ingot.check(
            api.ingot_kernel_emit(
                self._kernel.pointer,
                stage.encode(),
                None,
                self._arguments,
                len(self._arguments),
                c.byref(text),
            )
        )
        code = c.string_at(text.data, text.size)
        api.ingot_text_release(c.byref(text))
        return code

    def count_launches(self) -> int:
        """Makes the call and waits for it."""
        before = self._ingot.launches()
        self()
        self._ingot.wait()
        return self._ingot.launches() - before

    def run_as_one_launch(self) -> None:
        """Makes the call and waits for it. It must fuse into a single launch."""
        launches = self.count_launches()
        if launches != 1:
            raise AssertionError(f"the call made {launches} launches, not 1")

    def _convert(self, value: Value) -> Argument:
        if isinstance(value, int):
            return Argument(None, VALUE_INT, Payload(integer=value))
        if isinstance(value, float):
            return Argument(None, VALUE_FLOAT, Payload(real=value))
        array = value if isinstance(value, Handle) else self._ingot.view(value)
        self._arrays.append(array)
        return Argument(None, VALUE_ARRAY, Payload(array=array.pointer.value))


class CallForNew(Call):
    """Its last argument is a new result, which each call allocates and returns."""

    def __init__(self, ingot: Ingot, kernel: Handle, *values: Value) -> None:
        super().__init__(ingot, kernel, *values, ingot.empty())

    def make(self) -> Handle:
        result = self._ingot.empty()
        self._arguments[-1].payload.array = result.pointer.value
        super().__call__()
        return result

    def __call__(self) -> None:
        self.make()


class CallEach(Call):
    """One call on several sets of arguments."""

    def __init__(self, ingot: Ingot, kernel: Handle, sets: list[list[Value]]) -> None:
        super().__init__(ingot, kernel, *(value for each in sets for value in each))
        self._shape = len(sets[0]), len(sets)

    def __call__(self) -> None:
        self._ingot.check(
            self._ingot.api.ingot_kernel_call_each(
                self._kernel.pointer, self._arguments, *self._shape, None
            )
        )
