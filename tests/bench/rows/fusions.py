"""Heavy chains of stages, beside the same graphs cut after every stage. Fusing must not lose."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy.fft
import scipy.linalg

from checks import by_rows
from row import Array, Input, Node, Row, Target, TunedPeer, batch_shape, formula, node

CUT = TunedPeer("cut", "most_stages=1")
Step = tuple[Callable[[str, str, int], Node], Callable[[Array], Array]]


def along(op: str, function: Callable[[Array], Array]) -> Step:
    return lambda x, y, axis: node(op, x, y, axis=axis), function


def each(expression: str, function: Callable[[Array], Array]) -> Step:
    return lambda x, y, _axis: formula(expression.replace("x", x), y), function


def solve(x: str, y: str, axis: int) -> Node:
    return node("tridiag", {"lower": "one", "diag": "four", "upper": "one", "rhs": x}, y, axis=axis)


def solve_on_host(x: Array) -> Array:
    bands = np.outer([1, 4, 1], np.ones(x.shape[-1]))
    return np.asarray(scipy.linalg.solve_banded((1, 1), bands, x.T).T)


STEPS: dict[str, Step] = {
    **{op: along(op, getattr(scipy.fft, op)) for op in ("fft", "ifft", "rfft", "dct", "idct")},
    "sort": along("sort", np.sort),
    "scan": along("scan", lambda x: x.cumsum(-1)),
    "square": each("x * x", np.square),
    "abs2": each("abs2(x)", lambda x: abs(x) ** 2),
    "tridiag": (solve, solve_on_host),
}


def chain(total: int, dtype: str, n: int, steps: Sequence[str], axis: int = -1) -> Row:
    names = ["x", *(f"t{i}" for i in range(len(steps) - 1)), "y"]
    nodes = [formula("1", "one"), formula("4", "four")]
    nodes += [STEPS[step][0](names[i], names[i + 1], axis) for i, step in enumerate(steps)]

    def function(x: Array) -> Array:
        for step in steps:
            x = STEPS[step][1](x)
        return x

    label = "_".join([*steps, dtype, str(n), *(["axis0"] if axis == 0 else [])])
    inputs = [Input("x", dtype, batch_shape(total, n, axis))]
    return Row(
        "fusion", label, inputs, nodes, by_rows(function, axis), [Target("peers", 0.98)], [CUT]
    )


def rows(total: int) -> Iterator[Row]:
    convolution = ["fft", "square", "ifft"]
    for dtype, n in (("c64", 1009), ("c64", 8192), ("c64", 16384), ("c128", 8192)):
        yield chain(total, dtype, n, convolution)
    yield chain(total, "c64", 4096, convolution, axis=0)
    yield chain(total, "f32", 1024, ["rfft", "abs2", "sort"])
    yield chain(total, "f32", 4096, ["sort", "dct"])
    yield chain(total, "f32", 16384, ["dct", "scan"])
    yield chain(total, "f32", 1000, ["tridiag", "dct"])
    yield chain(total, "f64", 4096, ["dct", "tridiag", "idct"])
    for n in (1024, 4096):
        yield chain(total, "f32", n, ["dct", "tridiag", "idct"], axis=0)
    yield chain(total, "f32", 4096, ["scan", "dct"], axis=0)
