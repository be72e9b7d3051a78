"""What Ingot knows of each array library. None is imported until it is used."""

import functools
import importlib
import numbers
import sys
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _core
from ._errors import DataError, UsageError

# CU_STREAM_LEGACY, which the libraries call 0.
DEFAULT_STREAM = 1
DENSE = 1
FORMATS = {"csr": 2, "csc": 3, "coo": 4}
FORMAT_NAMES = {number: name for name, number in FORMATS.items()}


@dataclass(slots=True)
class Place:
    """Where a call runs."""

    # -1 for the host, which has no stream.
    gpu: int
    stream: int = 0
    # Whether the call must have finished before it returns.
    must_wait: bool = True
    # Keeps the stream alive. Without one, it lasts as long as the process.
    owner: object = None


@dataclass(slots=True)
class Result:
    """A part of an array that a call made, for `from_dlpack`."""

    array: "_core.Array"
    part: int
    place: Place

    def __dlpack__(self, max_version: tuple[int, int] | None = None, **_: Any) -> Any:
        place = self.place
        stream = 0 if place.owner else place.stream
        is_versioned = max_version is not None and max_version[0] >= 1
        return _core.export(self.array, self.part, place.gpu, stream, is_versioned)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self.place.gpu < 0 else (2, self.place.gpu)


class Library:
    """Any that has DLPack. Its results are NumPy's."""

    def choose_place(self, gpu: int) -> Place:
        return Place(gpu, 0 if gpu < 0 else DEFAULT_STREAM)

    def view(
        self, value: Any, is_written: bool, place: Place, is_leader: bool
    ) -> "_core.Array":
        """`place` is this library's own choice if it `is_leader`."""
        return _core.view(export(value, place), False)

    def is_capturing(self, place: Place) -> bool:
        return False

    def wrap(self, array: "_core.Array", place: Place) -> Any:
        number, shape, _ = _core.describe(array)
        if number == DENSE:
            return self.wrap_part(Result(array, 0, place))
        parts = [self.wrap_part(Result(array, part, place)) for part in range(3)]
        return self.assemble(FORMAT_NAMES[number], shape, *parts)

    def wrap_part(self, result: Result) -> Any:
        import numpy as np

        _, shape, name = _core.describe(result.array, result.part)
        if name == "bf16":
            raise DataError("a result is bf16, which NumPy does not have")
        if result.place.gpu < 0:
            return np.from_dlpack(result)
        host = np.empty(
            shape, name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}"
        )
        _core.download(result.array, result.part, host)
        return host

    def assemble(
        self, format: str, shape: tuple[int, ...], values: Any, major: Any, minor: Any
    ) -> Any:
        make = getattr(importlib.import_module("scipy.sparse"), f"{format}_array")
        return assemble_like_scipy(make, format, shape, values, major, minor)


def export(value: Any, place: Place) -> object:
    """A DLPack capsule, whose memory is ready on the place's stream."""
    is_on_gpu = place.gpu >= 0 and value.__dlpack_device__()[0] in (2, 13)
    stream = place.stream if is_on_gpu else None
    try:
        return value.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return value.__dlpack__(stream=stream)


def assemble_like_scipy(
    make: Callable[..., Any],
    format: str,
    shape: tuple[int, ...],
    values: Any,
    major: Any,
    minor: Any,
) -> Any:
    parts = (values, (major, minor)) if format == "coo" else (values, minor, major)
    matrix = make(parts, shape=shape)
    matrix.has_canonical_format = True
    return matrix


def split_like_scipy(matrix: Any, is_written: bool) -> tuple[str, Sequence[Any]]:
    """The format, and the values, major and minor indices in canonical order."""
    if matrix.ndim != 2:
        raise DataError(f"a sparse array must have 2 axes, not {matrix.ndim}")
    is_strided = matrix.format in FORMATS and not matrix.data.flags.c_contiguous
    if is_strided and not is_written:
        matrix = matrix.copy()
    if matrix.format not in FORMATS or not matrix.has_canonical_format:
        if is_written:
            raise DataError(
                "it is written, so it must be CSR, CSC or COO, after sum_duplicates()"
            )
        matrix = matrix.copy() if matrix.format in FORMATS else matrix.tocsr()
        matrix.sum_duplicates()
    if matrix.format == "coo":
        return "coo", (matrix.data, matrix.row, matrix.col)
    return matrix.format, (matrix.data, matrix.indptr, matrix.indices)


class SparseViews:
    """A view's first call reads its indices back, so one is kept with its matrix."""

    def __init__(self) -> None:
        self.kept: dict[int, tuple[object, _core.Array, object]] = {}

    def get(
        self,
        matrix: Any,
        state: object,
        make: Callable[[], "_core.Array"],
        after: object,
    ) -> "_core.Array":
        """`state` changes if the matrix's arrays do. The call makes it `after`."""
        key = id(matrix)
        old, view, watcher = self.kept.get(key, (None, None, None))
        if view is None or old != state:
            view = make()
            watcher = weakref.ref(matrix, lambda _: self.kept.pop(key, None))
        self.kept[key] = after, view, watcher
        return view


class NumPy(Library):
    def view(
        self, value: Any, is_written: bool, place: Place, is_leader: bool
    ) -> "_core.Array":
        if hasattr(value, "tocsr"):
            format, parts = split_like_scipy(value, is_written)
            views = [self.view(part, is_written, place, True) for part in parts]
            return _core.view_sparse(FORMATS[format], value.shape, *views)
        if hasattr(value, "mask"):
            raise DataError("a kernel would ignore its mask; pass its filled()")
        return super().view(value, is_written, place, is_leader)


class Jax(Library):
    def view(
        self, value: Any, is_written: bool, place: Place, is_leader: bool
    ) -> "_core.Array":
        if (
            not hasattr(value, "unsafe_buffer_pointer")
            or "Tracer" in type(value).__name__
        ):
            raise DataError("only a dense JAX array can be passed, and not under jit")
        return _core.view(export(value, place), True)

    def wrap_part(self, result: Result) -> Any:
        _, _, name = _core.describe(result.array, result.part)
        if (
            name in ("i64", "f64")
            and not importlib.import_module("jax").config.jax_enable_x64
        ):
            raise DataError(
                f"a result is {name}, which JAX narrows without jax_enable_x64"
            )
        # JAX uses it on streams of its own.
        result.place.owner = self
        return importlib.import_module("jax.numpy").from_dlpack(result)

    def assemble(
        self, format: str, shape: tuple[int, ...], values: Any, major: Any, minor: Any
    ) -> Any:
        sparse = importlib.import_module("jax.experimental.sparse")
        parts = (values, major, minor) if format == "coo" else (values, minor, major)
        return getattr(sparse, format.upper())(parts, shape=shape)


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.sparse_views = SparseViews()

    def choose_place(self, gpu: int) -> Place:
        if gpu < 0:
            return Place(gpu)
        stream = self.cupy.cuda.get_current_stream(gpu)
        return Place(
            gpu, stream.ptr or DEFAULT_STREAM, False, stream if stream.ptr else None
        )

    def view(
        self, value: Any, is_written: bool, place: Place, is_leader: bool
    ) -> "_core.Array":
        if not hasattr(value, "tocsr"):
            return super().view(value, is_written, place, is_leader)
        format, parts = split_like_scipy(value, is_written)

        def make() -> "_core.Array":
            views = [_core.view(export(part, place), False) for part in parts]
            return _core.view_sparse(FORMATS[format], value.shape, *views)

        if not is_leader:
            return make()
        state = (
            format,
            value.shape,
            [(part.data.ptr, part.size, part.dtype) for part in parts],
        )
        return self.sparse_views.get(value, state, make, state)

    def is_capturing(self, place: Place) -> bool:
        return bool(self.cupy.cuda.get_current_stream(place.gpu).is_capturing())

    def wrap_part(self, result: Result) -> Any:
        if result.place.gpu < 0:
            raise DataError("CuPy cannot hold a result that is on the host")
        return self.cupy.from_dlpack(result)

    def assemble(
        self, format: str, shape: tuple[int, ...], values: Any, major: Any, minor: Any
    ) -> Any:
        if values.size >= 2**31:
            raise DataError("a result has more entries than CuPy's indices can count")
        make = getattr(
            importlib.import_module("cupyx.scipy.sparse"), f"{format}_matrix"
        )
        return assemble_like_scipy(make, format, shape, values, major, minor)


class Torch(Library):
    def __init__(self) -> None:
        self.torch = torch = importlib.import_module("torch")
        self.strided = torch.strided
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        self.sparse_views = SparseViews()
        # The public way takes as long as the rest of a call.
        self.get_stream = getattr(
            torch._C,
            "_cuda_getCurrentRawStream",
            lambda gpu: torch.cuda.current_stream(gpu).cuda_stream,
        )

    def choose_place(self, gpu: int) -> Place:
        if gpu < 0:
            return Place(gpu)
        return Place(gpu, self.get_stream(gpu) or DEFAULT_STREAM, False)

    def view(
        self, value: Any, is_written: bool, place: Place, is_leader: bool
    ) -> "_core.Array":
        if value.requires_grad and self.torch.is_grad_enabled():
            raise DataError(
                "it requires a gradient, and none passes through a kernel; "
                "use detach() or torch.no_grad()"
            )
        if value.layout is not self.strided:
            view = self.view_sparse(value, is_written)
        elif not value.is_neg():
            view = _core.view(self.to_dlpack(value), False)
        else:
            view = _core.view(self.to_dlpack(value.resolve_neg()), True)
        if is_written and not value.is_inference():
            # Autograd can then tell that what it saved has changed.
            self.torch.autograd.graph.increment_version(value)
        if not is_leader and value.is_cuda:
            self.torch.cuda.current_stream(value.device).synchronize()
        return view

    def is_capturing(self, place: Place) -> bool:
        return bool(self.torch.cuda.is_current_stream_capturing())

    def view_sparse(self, value: Any, is_written: bool) -> "_core.Array":
        format = str(value.layout).removeprefix("torch.sparse_")
        if format not in FORMATS or value.ndim != 2:
            raise DataError("a sparse tensor must be CSR, CSC or COO, with 2 axes")
        matrix = value.detach()
        if format == "coo":
            if is_written and (value.dense_dim() or not value.is_coalesced()):
                raise DataError(
                    "it is written, so it must be coalesced, and not hybrid"
                )
            matrix = matrix.coalesce()
            indices = matrix.indices()
        elif format == "csr":
            indices = matrix.crow_indices(), matrix.col_indices()
        else:
            indices = matrix.ccol_indices(), matrix.row_indices()
        values = matrix.values()
        if matrix.dense_dim() == 1:
            # As an embedding's gradient is: whole rows.
            count, width = values.shape
            columns = self.torch.arange(width, device=values.device).repeat(count)
            indices = indices[0].repeat_interleave(width), columns
        parts = values.reshape(-1), *indices
        if not is_written:
            parts = tuple(part.contiguous() for part in parts)

        def make() -> "_core.Array":
            views = [_core.view(self.to_dlpack(part), False) for part in parts]
            return _core.view_sparse(FORMATS[format], tuple(value.shape), *views)

        if not value.is_cuda:
            return make()
        state = (
            format,
            value.shape,
            [(part.data_ptr(), len(part), part.dtype) for part in parts],
        )
        # Any change in place, such as copy_, may have given it other indices.
        version = 0 if value.is_inference() else value._version
        after = version + (is_written and not value.is_inference())
        return self.sparse_views.get(value, (state, version), make, (state, after))

    def wrap_part(self, result: Result) -> Any:
        return self.torch.from_dlpack(result.__dlpack__())

    def assemble(
        self, format: str, shape: tuple[int, ...], values: Any, major: Any, minor: Any
    ) -> Any:
        torch = self.torch
        if format == "coo":
            indices = torch.stack([major.long(), minor.long()])
            return torch.sparse_coo_tensor(
                indices, values, shape, is_coalesced=True, check_invariants=False
            )
        index = torch.promote_types(major.dtype, minor.dtype)
        make = getattr(torch, f"sparse_{format}_tensor")
        return make(
            major.to(index), minor.to(index), values, shape, check_invariants=False
        )


LIBRARIES: dict[str, type[Library]] = {
    "numpy": NumPy,
    "torch": Torch,
    "cupy": CuPy,
    "jax": Jax,
}
PACKAGES = {"scipy": "numpy", "cupyx": "cupy", "jaxlib": "jax"} | {
    n: n for n in LIBRARIES
}


@functools.cache
def named(name: str) -> Library:
    if name not in LIBRARIES:
        raise UsageError(
            f"arrays is '{name}', but must be one of {', '.join(LIBRARIES)}"
        )
    return LIBRARIES[name]()


@functools.cache
def find(kind: type) -> Library | None:
    """The library whose arrays have this type, if they are arrays."""
    if is_numpy_scalar(kind) or not (
        hasattr(kind, "__dlpack__") or hasattr(kind, "tocsr")
    ):
        return None
    for base in kind.__mro__:
        if name := PACKAGES.get(base.__module__.partition(".")[0]):
            return named(name)
    return Library() if hasattr(kind, "__dlpack__") else None


def is_numpy_scalar(kind: type) -> bool:
    return "numpy" in sys.modules and issubclass(kind, sys.modules["numpy"].generic)


def to_scalar(value: Any) -> bool | int | float | str:
    if is_numpy_scalar(type(value)):
        value = value.item()
    if isinstance(value, (bool, str)):
        return value
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise DataError(f"{value} does not fit in i64")
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    raise DataError(
        f"it is a {type(value).__name__}, not an array, a number or a string"
    )
