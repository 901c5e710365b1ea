"""Element types, and the plain values that the modules pass to each other."""

from collections.abc import Callable
from typing import Any

from gpuops._errors import InvalidError

# A graph's text, its name, and the device for host arrays ("" for the default).
Source = tuple[str, str, str]
# A shape and an element type, which is DLPack's code plus 256 times the bits.
Layout = tuple[tuple[int, ...], int]
# Three functions. From a layout and a CUDA card (-1 for the host), a function that makes such an
# array. From an array, its address. From a card, its current stream: a number, or what has a `ptr`.
Framework = tuple[Callable[[Layout, int], Callable[[], Any]], Callable[[Any], int], Any]
Node = dict[str, Any]

NUMBERS = (bool, int, float, complex)
INT, UINT, FLOAT, BFLOAT, COMPLEX, BOOL = 0, 1, 2, 4, 5, 6
HOST, CUDA, OPENCL = 1, 2, 4

_FAMILIES = (
    ("int", "i", INT, (8, 16, 32, 64)),
    ("uint", "u", UINT, (8, 16, 32, 64)),
    ("float", "f", FLOAT, (16, 32, 64)),
    ("bfloat", "bf", BFLOAT, (16,)),
    ("complex", "c", COMPLEX, (64, 128)),
)
# By the name that NumPy, PyTorch, CuPy and JAX all give to the type.
ELEMENTS = {"bool": BOOL + 256 * 8} | {
    f"{name}{bits}": code + 256 * bits for name, _, code, widths in _FAMILIES for bits in widths
}
NAMES = {element: name for name, element in ELEMENTS.items()}
GRAPH_NAMES = {
    f"{name}{bits}": f"{short}{bits}" for name, short, _, widths in _FAMILIES for bits in widths
}


def name_of(dtype: object) -> str:
    """Of a framework's dtype, its scalar class, or a name."""
    name = getattr(dtype, "name", None) or getattr(dtype, "__name__", dtype)
    return str(name).removeprefix("torch.")


def element_of(dtype: object) -> int:
    name = name_of(dtype)
    if name not in ELEMENTS:
        raise InvalidError(f"gpuops has no type like {name}; it has {', '.join(ELEMENTS)}")
    return ELEMENTS[name]


def outline(value: Any) -> Any:
    """What the library needs to know of an input that it will not read."""
    if isinstance(value, NUMBERS):
        return value
    return tuple(value.shape), element_of(value.dtype), None
