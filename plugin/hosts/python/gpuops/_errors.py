"""The exceptions, one for each status of the library."""

from typing import NoReturn


class Error(Exception):
    """Whatever gpuops reports. The message gives the place, the fact and the way out."""


class NumericalError(Error, ArithmeticError):
    """A problem in the batch has no answer: a singular system, say."""


class InvalidError(Error, ValueError):
    """A bad graph, array or argument."""


class DeviceError(Error, RuntimeError):
    """The device is absent, or its driver or compiler failed."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or the device."""


class GradientError(Error, NotImplementedError):
    """PyTorch or JAX asked for a derivative."""


def raise_status(status: int, message: bytes) -> NoReturn:
    kind = (NumericalError, InvalidError, DeviceError, OutOfMemoryError)[status - 1]
    raise kind(message.decode(errors="replace"))


def refuse_gradient(name: str, way_out: str) -> NoReturn:
    raise GradientError(f"{name}: gpuops has no gradients; {way_out}")
