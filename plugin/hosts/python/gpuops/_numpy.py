"""Runs graphs on NumPy arrays, and on whatever NumPy can make one of."""

import functools
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuops import _native
from gpuops._errors import InvalidError
from gpuops._types import ELEMENTS, NAMES, NUMBERS, Layout, element_of

if TYPE_CHECKING:
    from gpuops._graph import Graph

_ELEMENTS = {np.dtype(name): element for name, element in ELEMENTS.items() if name != "bfloat16"}
_DTYPES = {element: dtype for dtype, element in _ELEMENTS.items()}


def dtype_of(element: int) -> np.dtype[Any]:
    try:
        return _DTYPES[element] if element in _DTYPES else np.dtype(NAMES[element])
    except TypeError:
        raise InvalidError("NumPy has no bf16 until ml_dtypes is imported; import it") from None


def as_array(value: Any) -> Any:
    if isinstance(value, np.ma.MaskedArray):
        raise InvalidError("gpuops would ignore an array's mask; give array.filled(value)")
    only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    return np.from_dlpack(value) if only_dlpack else np.asarray(value)


def export(value: Any) -> Any:
    """Copies only an array whose bytes are swapped, or whose strides are not whole elements."""
    if type(value) is not np.ndarray:
        if isinstance(value, NUMBERS):
            return value
        value = as_array(value)
    element = _ELEMENTS.get(value.dtype)
    if element is None:
        element = element_of(value.dtype)
        value = value.astype(value.dtype.newbyteorder("="), copy=False)
        value = value.view(f"V{value.itemsize}")
    if not value.flags.c_contiguous and any(step % value.itemsize for step in value.strides):
        value = value.copy()
    return value, element


def _maker(layout: Layout, _card: int) -> Any:
    return functools.partial(np.empty, layout[0], dtype_of(layout[1]))


_FRAMEWORK = _maker, operator.attrgetter("ctypes.data"), None


def run(graph: "Graph", values: list[Any]) -> list[Any]:
    return _native.run(graph._source, [*map(export, values)], _FRAMEWORK, graph._constants(values))
