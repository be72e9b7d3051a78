"""Compiles array expressions, sparse matrices and ODE models into fused GPU kernels."""

from . import _core
from ._errors import (
    DataError,
    DeviceError,
    Error,
    OutOfMemoryError,
    ProgramError,
    UsageError,
)
from ._programs import Device, Kernel, Program, compile, compile_file

__version__: str = _core.version()
__all__ = [
    "DataError",
    "Device",
    "DeviceError",
    "Error",
    "Kernel",
    "OutOfMemoryError",
    "Program",
    "ProgramError",
    "UsageError",
    "compile",
    "compile_file",
]
