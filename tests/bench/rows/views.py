"""Maps, alone and with views."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from checks import whole
from row import NEAR_CUDA, ONE_LAUNCH, Array, HostPeer, Input, Node, Row, Target, formula, node

NEIGHBOURS = {"north": (0, 1), "south": (0, -1), "west": (1, 1), "east": (1, -1)}


def heat_step(x: Array) -> Array:
    padded = np.pad(x, 1)
    around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return np.asarray(x + 0.2 * (around - 4 * x))


def rows(total: int) -> Iterator[Row]:
    n = math.isqrt(total)
    x = Input("x", "f32", (n, n))

    def row(name: str, inputs: list[Input], nodes: list[Node], f: Callable[..., Array]) -> Row:
        family, size = name.split("/")
        targets = [Target("floor", 1.15), ONE_LAUNCH, NEAR_CUDA]
        return Row(family, size, inputs, nodes, whole(f), targets, scipy=HostPeer(f))

    for name, shape in (("add", (n, n)), ("add_row", (n,)), ("add_column", (n, 1))):
        yield row(f"map/{name}", [x, Input("z", "f32", shape)], [formula("x + z")], np.add)
    transpose = [node("transpose", "x", "turned", axes=[1, 0]), formula("2 * turned + 1")]
    yield row("view/transpose", [x], transpose, lambda x: 2 * np.ascontiguousarray(x.T) + 1)
    shifts = [node("shift", "x", name, axis=axis, by=by) for name, (axis, by) in NEIGHBOURS.items()]
    stencil = [*shifts, formula("x + 0.2 * (north + south + west + east - 4 * x)")]
    yield row("view/stencil", [x], stencil, heat_step)
