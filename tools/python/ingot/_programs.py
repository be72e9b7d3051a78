"""Devices, programs and kernels."""

import difflib
import functools
import os
import threading
import warnings
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from . import _core, _libraries
from ._errors import DataError, Error, UsageError
from ._libraries import DEFAULT_STREAM, Library, Place

IN, OUT = 1, 2
FLAGS = {"deterministic": 1, "fast_math": 2, "unchecked": 4, "no_reassociate": 16}
MOST_STREAMS = 64
FAILURES = (
    'ran out of steps (status 2; if the model is stiff, use method = "rodas5p")',
    "needed too small a step (status 3)",
    "became NaN or infinite (status 4)",
    "could not meet the algebraic equations (status 5)",
)


class Options(TypedDict, total=False):
    deterministic: bool
    fast_math: bool
    unchecked: bool
    no_reassociate: bool
    # Whose arrays results are. By default, that of a call's first array, or NumPy's.
    arrays: Literal["numpy", "torch", "cupy", "jax"]


class Device:
    """One opening of "cuda", "cuda:N", "cuda:current", "cpu", "sim" or "auto"."""

    __module__ = "ingot"

    def __init__(self, name: str) -> None:
        self._handle, self._name = _core.open_device(name)
        self._gpu = int(self._name.partition(":")[2] or -1)
        # The streams used since the last wait, each with what keeps it alive.
        self._streams: dict[int, object] = {}
        # The device has one record of faults, so a call that waits must be alone in
        # order to get its own.
        self._turn = threading.Lock()
        self._failures = _core.count_failures(self._handle)
        OPEN.add(self)

    @property
    def name(self) -> str:
        return self._name

    @property
    def launches(self) -> int:
        """How many the kernels of this opening have made."""
        return _core.count_launches(self._handle)

    def wait(self) -> None:
        """Waits for the calls so far, and raises a fault that one has found."""
        for stream in list(self._streams):
            self._wait_for(stream)
        # A graph may have been replayed since.
        _core.wait(self._handle, 0)
        self._warn_of_failures(3)

    def _wait_for(self, stream: int) -> None:
        # Dropped first, so that another thread's call meanwhile is not forgotten.
        owner = self._streams.pop(stream, None)
        _core.wait(self._handle, stream)
        del owner

    def _warn_of_failures(self, stacklevel: int) -> None:
        before, self._failures = self._failures, _core.count_failures(self._handle)
        if before != self._failures:
            counts = zip(before, self._failures, FAILURES, strict=True)
            causes = ", ".join(f"{b - a} {why}" for a, b, why in counts if a != b)
            warnings.warn(f"trajectories failed: {causes}", RuntimeWarning, stacklevel)

    def _call_and_wait(
        self, kernel: "_core.Kernel", values: list[Any], stream: int
    ) -> None:
        with self._turn:
            try:
                _core.call(kernel, values, stream)
                _core.wait(self._handle, stream)
            except BaseException:
                # After Ctrl-C too, the next call must not find this one's fault, nor
                # its launches still using the arguments.
                with suppress(Error):
                    _core.wait(self._handle, stream)
                raise
            self._warn_of_failures(4)

    def _upload(self, array: Any) -> Any:
        """A NumPy array as an argument for a kernel of this device."""
        if self._name == "cpu":
            return array
        place = _libraries.named("numpy").choose_place(self._gpu)
        view = _core.view(_libraries.export(array, place), True)
        return _libraries.Result(_core.upload(self._handle, view), 0, place)

    def __repr__(self) -> str:
        return f"ingot.Device({self._name!r})"


OPEN: weakref.WeakSet[Device] = weakref.WeakSet()


def forget_other_threads() -> None:
    for device in OPEN:
        device._turn = threading.Lock()


os.register_at_fork(after_in_child=forget_other_threads)


class Kernel:
    """Takes arrays, numbers and strings, and returns the `out` parameters."""

    __module__ = "ingot"

    def __init__(
        self,
        name: str,
        handle: "_core.Kernel",
        parameters: tuple[tuple[str, int], ...],
        device: Device,
        library: Library | None,
    ) -> None:
        self._name, self._handle = name, handle
        self._device, self._library = device, library
        self._places = {name: place for place, (name, _) in enumerate(parameters)}
        self._accesses = [access for _, access in parameters]
        self._outs = [i for i, access in enumerate(self._accesses) if access == OUT]

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        """Gives None, the one result, or a tuple of them in the order of the source."""
        device = self._device
        given = self._bind(arguments, named)
        values, library, place = self._convert(given, self._accesses)
        for out in self._outs:
            if given[out] is None:
                if place.stream > DEFAULT_STREAM and library.is_capturing(place):
                    name = list(self._places)[out]
                    raise UsageError(f"to capture a call, pass an array for '{name}'")
                values[out] = _core.empty()
        if place.must_wait:
            device._call_and_wait(self._handle, values, place.stream)
        else:
            if len(device._streams) > MOST_STREAMS and not library.is_capturing(place):
                device._wait_for(next(iter(device._streams)))
            _core.call(self._handle, values, place.stream)
            device._streams[place.stream] = place.owner
        results = [
            library.wrap(values[out], place) if given[out] is None else given[out]
            for out in self._outs
        ]
        return results[0] if len(results) == 1 else tuple(results) or None

    def explain(self, /, *arguments: Any, **named: Any) -> str:
        """What that call would do, without making it."""
        given = self._bind(arguments, named)
        values, _, _ = self._convert(given, [IN] * len(given))
        return _core.explain(self._handle, values)

    def __repr__(self) -> str:
        return f"<ingot.Kernel {self._name}({', '.join(self._places)})>"

    def _bind(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        count = len(self._places)
        if len(arguments) > count:
            raise UsageError(f"too many arguments: '{self._name}' takes {count}")
        given = [*arguments, *[None] * (count - len(arguments))]
        for name, value in named.items():
            place = self._places.get(name)
            if place is None:
                hint = suggest(name, list(self._places))
                raise UsageError(f"'{self._name}' has no parameter '{name}'{hint}")
            if place < len(arguments):
                raise UsageError(f"'{name}' is given twice")
            given[place] = value
        return given

    def _convert(
        self, given: list[Any], accesses: list[int]
    ) -> tuple[list[Any], Library, Place]:
        """The call's values, the library of its results, and where it runs."""
        gpu = self._device._gpu
        leader = self._library
        place = leader.choose_place(gpu) if leader else None
        values = given.copy()
        for index, value in enumerate(given):
            if value is None or type(value) in (float, bool, str):
                continue
            try:
                kind: type = type(value)
                library = _libraries.find(kind)
                if library is None:
                    values[index] = _libraries.to_scalar(value)
                    continue
                if place is None:
                    leader, place = library, library.choose_place(gpu)
                # Another library could reuse the memory, on a stream of its own.
                place.must_wait |= library is not leader
                is_written = accesses[index] != IN
                values[index] = library.view(
                    value, is_written, place, library is leader
                )
            except (DataError, BufferError) as error:
                name = list(self._places)[index]
                raise DataError(
                    f"argument '{name}' of '{self._name}': {error}"
                ) from None
        leader = leader or _libraries.named("numpy")
        return values, leader, place or leader.choose_place(gpu)


class Program:
    """Its kernels are its attributes, and its items."""

    __module__ = "ingot"

    def __init__(self, kernels: dict[str, Kernel], device: Device) -> None:
        self._kernels, self._device = kernels, device
        # As attributes, they are found without a call of __getattr__.
        vars(self).update({k: v for k, v in kernels.items() if not k.startswith("_")})

    @property
    def device(self) -> Device:
        return self._device

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            raise KeyError(f"there is no kernel '{name}'{suggest(name, [*self])}")
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(f"there is no kernel '{name}'{suggest(name, [*self])}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)


def suggest(name: str, known: list[str]) -> str:
    for near in difflib.get_close_matches(name, known, 1):
        return f"; did you mean '{near}'?"
    return "; there are " + ", ".join(f"'{each}'" for each in known) if known else ""


SHARED: dict[str, Device] = {}


@functools.cache
def share_device(name: str) -> Device:
    """Programs that name one device share its memory pool."""
    device = Device(name)
    return SHARED.setdefault(device.name, device)


def build(
    source: bytes, file_name: bytes, device: Device | str, options: Options
) -> Program:
    chosen: dict[str, Any] = dict(options)
    library = _libraries.named(chosen.pop("arrays")) if "arrays" in chosen else None
    for name in chosen.keys() - FLAGS.keys():
        raise UsageError(
            f"there is no option '{name}'{suggest(name, [*FLAGS, 'arrays'])}"
        )
    flags = sum(FLAGS[name] for name, is_on in chosen.items() if is_on)
    if not isinstance(device, Device):
        name = str(device)
        device = Device(name) if name == "cuda:current" else share_device(name)
    kernels = {
        name: Kernel(name, handle, parameters, device, library)
        for name, handle, parameters in _core.compile(
            source, file_name, device._handle, flags
        )
    }
    return Program(kernels, device)


def compile(source: str, device: Device | str, **options: Unpack[Options]) -> Program:
    """Checks `source`. A kernel's first call with each set of types generates code."""
    if not isinstance(source, str):
        raise UsageError("compile takes the source as a str; compile_file takes a path")
    return build(source.encode(), b"<source>", device, options)


def compile_file(
    path: str | os.PathLike[str],
    device: Device | str,
    **options: Unpack[Options],
) -> Program:
    """As `compile`, for an .ing or .mlir file."""
    return build(Path(path).read_bytes(), os.fsencode(path), device, options)
