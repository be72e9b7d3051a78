"""An exception for each kind of error of the C API."""

from typing import NoReturn


class Error(Exception):
    """Any failure. Itself, it is a bug in Ingot."""

    __module__ = "ingot"


class ProgramError(Error):
    """The source has a fault. The message holds the diagnostics."""

    __module__ = "ingot"


class UsageError(Error, TypeError):
    """A name is unknown, or an argument is missing or given twice."""

    __module__ = "ingot"


class DataError(Error, ValueError):
    """An argument's type, shape, place or contents do not suit the kernel."""

    __module__ = "ingot"


class DeviceError(Error, RuntimeError):
    """The device is missing, or has failed."""

    __module__ = "ingot"


class OutOfMemoryError(Error, MemoryError):
    """The device has too little memory."""

    __module__ = "ingot"


def throw(kind: int, message: str) -> NoReturn:
    """`kind` is an `ingot_error_kind`."""
    kinds = (ProgramError, UsageError, DataError, DeviceError, OutOfMemoryError, Error)
    raise kinds[kind - 1](message)
