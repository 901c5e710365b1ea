"""Scans and reductions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from checks import by_rows, compare, whole, widen
from row import (
    NEAR_CUDA,
    UNTUNED,
    Array,
    BoostPeer,
    HostPeer,
    Input,
    Judge,
    NativePeer,
    Row,
    Target,
    batch_shape,
    node,
    powers_of_two,
)

RATE = "MData/s"
# A prime, so that the checked sums fall at every place in a tile.
CHECK_STEP = 1021


def cub(op: str, total: int, n: int) -> list[NativePeer]:
    return [NativePeer("CUB", "cub", op, (n, total // n))]


def scan(
    family: str, total: int, n: int, *targets: Target, axis: int = -1, method: str = "auto"
) -> Row:
    return Row(
        family,
        n,
        [Input("x", "f32", batch_shape(total, n, axis))],
        [node("scan", "x", axis=axis, method=method)],
        by_rows(lambda x: x.cumsum(-1), axis),
        targets,
        cub("scan", total, n) if axis == -1 and method == "auto" else [],
        HostPeer(lambda x: x.cumsum(axis)),
        RATE,
    )


def check_long_scan(rows: Array) -> Judge:
    """Works from the sums of blocks, which spares an f64 copy of the whole row."""
    x = rows[0]
    covered = (len(x) - 1) // CHECK_STEP * CHECK_STEP
    blocks = x[:covered].reshape(-1, CHECK_STEP).sum(axis=1, dtype=np.float64)
    sums = np.append(blocks, widen(x[covered:]).sum()).cumsum()
    places = np.append(np.arange(CHECK_STEP - 1, covered, CHECK_STEP), len(x) - 1)
    return compare(sums, lambda y: y[0, places])


def recur(a: Array, b: Array) -> Array:
    y = b.copy()
    for i in range(1, y.shape[-1]):
        y[:, i] += a[:, i] * y[:, i - 1]
    return y


def linear_scan(total: int, n: int) -> Row:
    inputs = [Input(name, "f32", batch_shape(total, n)) for name in "ab"]
    nodes = [node("linear_scan", {"a": "a", "b": "b"})]
    return Row("linear_scan", n, inputs, nodes, by_rows(recur), [NEAR_CUDA], rate=RATE)


def reduce(family: str, total: int, n: int, target: Target) -> Row:
    def function(x: Array) -> Array:
        return np.asarray(x.sum(-1))

    inputs, nodes = [Input("x", "f32", batch_shape(total, n))], [node("reduce", "x")]
    peers = cub("reduce", total, n)
    return Row(family, n, inputs, nodes, whole(function), [target], peers, HostPeer(function), RATE)


def variants(total: int) -> Iterator[Row]:
    """Other types, axes and operators, beside the floor alone."""
    for n in (1024, total):
        inputs = [Input("x", "f64", batch_shape(total, n))]
        yield Row("scan_f64", n, inputs, [node("scan", "x")], by_rows(lambda x: x.cumsum(-1)))
    for n in (total // 256, total // 4):
        yield scan("scan_tall", total, n, axis=0)
    for n in (64, 4096, total // 4):
        inputs, nodes = [Input("x", "f32", batch_shape(total, n, 0))], [node("reduce", "x", axis=0)]
        yield Row("reduce_axis0", n, inputs, nodes, whole(lambda x: x.sum(0)))
    for n in (1024, total):
        inputs = [Input("x", "f32", batch_shape(total, n))]
        place = node("reduce", "x", "place", combine="argmax")
        nodes = [place, {"op": "map", "expr": "f32(place)", "out": "y"}]
        yield Row("reduce_argmax", n, inputs, nodes, whole(lambda x: x.argmax(-1) * 1.0))


def rows(total: int) -> Iterator[Row]:
    floor = Target("floor", 1.05)
    for n in powers_of_two():
        yield scan("scan", total, n, floor, NEAR_CUDA)
    for n in powers_of_two():
        yield scan("scan_axis0", total, n, floor, axis=0)
    for method in ("ladner_fischer", "kogge_stone"):
        for n in (64, 1024, 4096):
            yield scan(f"scan_{method}", total, n, floor, method=method)
    for n in (total, 16 * total):
        row = scan("scan_long", n, n, Target("peers", 1.05))
        boost = BoostPeer("scan", 4) if n == total else None
        yield replace(row, check=check_long_scan, same_bits=True, boost=boost)
    for n in (100, 1000, 10000, 100000):
        yield scan("scan_untuned", total, n, UNTUNED)
    for n in (64, 1024):
        yield linear_scan(total, n)
    row = reduce("reduce", total, total, Target("peers", 1 / 1.15))
    yield replace(row, boost=BoostPeer("reduce", 3))
    for n in (64, 1024):
        yield reduce("reduce_rows", total, n, UNTUNED)
    yield from variants(total)
