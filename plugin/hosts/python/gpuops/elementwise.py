"""The functions of the expression language, for traced values and for arrays."""

from collections.abc import Callable, Sequence
from typing import Any

from gpuops._frameworks import is_compiling
from gpuops._operations import apply
from gpuops._tracing import Tensor, current, formula, state

# fmt: off
__all__ = [
    "abs2",
    "angle",
    "atan2",
    "ceil",
    "clip",
    "complex",
    "conj",
    "cos",
    "erf",
    "exp",
    "expm1",
    "fftfreq",
    "floor",
    "hypot",
    "imag",
    "index",
    "isnan",
    "log",
    "log1p",
    "log2",
    "log10",
    "map",
    "maximum",
    "minimum",
    "real",
    "round",
    "sign",
    "sin",
    "size",
    "sqrt",
    "tan",
    "tanh",
    "where",
]
# fmt: on


def map(
    expr: str | Tensor,
    /,
    *,
    dtype: object = None,
    shape: Sequence[Any] | None = None,
    like: Any = None,
    **arrays: Any,
) -> Any:
    """Evaluates an expression at every element: `map("a * index(-1)", a=x)`.

    `dtype` casts the result; `shape`, or the shape of `like`, joins the broadcast."""
    parameters = ("expr", expr), ("dtype", dtype), ("shape", shape)
    return apply("map", [*arrays.items(), ("like", like)], parameters)


def _evaluate(pattern: str, *operands: Any) -> Any:
    if not is_compiling() and state.trace is not None:
        return formula(pattern, *operands)
    return map(pattern.format(*"abc"), **dict(zip("abc", operands, strict=False)))


def _unary(name: str) -> Callable[[Any], Any]:
    return lambda x: _evaluate(name + "({})", x)


def _binary(name: str) -> Callable[[Any, Any], Any]:
    return lambda a, b: _evaluate(name + "({}, {})", a, b)


def where(condition: Any, a: Any, b: Any) -> Any:
    return _evaluate("({} ? {} : {})", condition, a, b)


def clip(x: Any, low: Any, high: Any) -> Any:
    return _evaluate("clip({}, {}, {})", x, low, high)


def _position(name: str) -> Callable[[int], Tensor]:
    return lambda axis: Tensor(f"{name}({axis:d})", current(), positional=True)


abs2 = _unary("abs2")
sqrt = _unary("sqrt")
exp = _unary("exp")
expm1 = _unary("expm1")
log = _unary("log")
log2 = _unary("log2")
log10 = _unary("log10")
log1p = _unary("log1p")
sin = _unary("sin")
cos = _unary("cos")
tan = _unary("tan")
tanh = _unary("tanh")
erf = _unary("erf")
sign = _unary("sign")
floor = _unary("floor")
ceil = _unary("ceil")
round = _unary("round")
isnan = _unary("isnan")
real = _unary("real")
imag = _unary("imag")
conj = _unary("conj")
angle = _unary("angle")
atan2 = _binary("atan2")
hypot = _binary("hypot")
minimum = _binary("min")
maximum = _binary("max")
complex = _binary("complex")
# These are of the result of the expression that they are used in.
index = _position("index")
size = _position("size")
fftfreq = _position("fftfreq")
