"""Sorting, compaction, indexing and random numbers."""

from collections.abc import Iterator

import numpy as np

from checks import by_rows
from row import (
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
    formula,
    node,
)

RATE = "MData/s"
NEAR_CUB = Target("peers", 1 / 1.15)


def cub(kind: str, total: int, n: int) -> list[NativePeer]:
    return [NativePeer("CUB", "cub_algorithms", kind, (n, total // n))]


def sort(family: str, total: int, n: int, target: Target, boost: BoostPeer | None = None) -> Row:
    return Row(
        family,
        n,
        [Input("x", "f32", batch_shape(total, n))],
        [node("sort", "x")],
        by_rows(np.sort),
        [target],
        cub("sort", total, n),
        HostPeer(lambda x: np.sort(x, kind="stable")),
        RATE,
        boost=boost,
    )


def sort_pairs(total: int) -> Row:
    def function(x: Array, values: Array) -> Array:
        """The keys are multiples of 2^-23, so each fits an integer with its position."""
        tagged = (x * 2**23).astype(np.int64) * total + np.arange(total)
        return np.take_along_axis(values, np.sort(tagged) % total, -1)

    inputs = [Input(name, "f32", (1, total)) for name in ("x", "values")]
    ports = {"in": {"x": "x", "values": "values"}, "out": {"y": "keys", "sorted_values": "y"}}
    check = by_rows(function)
    peers = cub("sort_pairs", total, total)
    return Row("sort_pairs", total, inputs, [{"op": "sort"} | ports], check, [UNTUNED], peers)


def keep_positive(x: Array) -> Array:
    kept, y = x > 0, np.zeros_like(x)
    y[np.arange(x.shape[-1]) < kept.sum(-1, keepdims=True)] = x[kept]
    return y


def select(family: str, total: int, n: int) -> Row:
    is_long = n == total
    return Row(
        family,
        n,
        [Input("x", "f32", batch_shape(total, n))],
        [formula("x > 0", "keep"), node("select", {"x": "x", "keep": "keep"})],
        by_rows(keep_positive),
        [NEAR_CUB] if is_long else [],
        cub("select", total, n) if is_long else [],
        HostPeer(keep_positive),
        RATE,
        boost=BoostPeer("select", 3) if is_long else None,
    )


def gather(total: int, n: int) -> Row:
    def function(x: Array, index: Array) -> Array:
        return np.take_along_axis(x, index.astype(np.int64), -1)

    shape = batch_shape(total, n)
    inputs = [Input("x", "f32", shape), Input("index", "i32", shape, 0, n - 1)]
    nodes = [node("gather", {"x": "x", "index": "index"})]
    return Row("gather", n, inputs, nodes, by_rows(function), scipy=HostPeer(function), rate=RATE)


def scatter(total: int, n: int, combine: str) -> Row:
    def function(x: Array, index: Array) -> Array:
        places = (index.astype(np.int64) + n * np.arange(len(x))[:, None]).reshape(-1)
        if combine == "add":
            return x + np.bincount(places, x.reshape(-1), x.size).reshape(x.shape)
        y = x.copy()
        y.reshape(-1)[places] = x.reshape(-1)
        return y

    shape = batch_shape(total, n)
    inputs = [Input("x", "f32", shape), Input("index", "i32", shape, 0, n - 1)]
    nodes = [node("scatter", {"x": "x", "index": "index", "into": "x"}, combine=combine)]
    return Row(f"scatter_{combine}", n, inputs, nodes, by_rows(function), rate=RATE)


def check_moments(mean: float, variance: float) -> Judge:
    """The test suites check the bits. This passes a sample within six standard errors."""

    def judge(y: Array) -> float:
        part = y.reshape(-1)[::16].astype(np.float64)
        errors = abs(part.mean() - mean) / variance**0.5, abs(part.var() / variance - 1) / 2**0.5
        return float(not np.max(errors) < 6 / part.size**0.5)

    return judge


def random(total: int, distribution: str, mean: float, variance: float) -> Row:
    inputs = [Input("seed", "i32", (1,), 0, 1000)]
    nodes = [node("random", "seed", shape=[total], distribution=distribution)]
    return Row("random", distribution, inputs, nodes, lambda _: check_moments(mean, variance))


def rows(total: int) -> Iterator[Row]:
    yield sort("sort", total, total, NEAR_CUB, BoostPeer("sort", 3))
    yield sort_pairs(total)
    for n in (16, 100, 1024, 4096, 100000):
        yield sort("sort_rows", total, n, UNTUNED)
    yield select("select", total, total)
    for n in (64, 1024):
        yield select("select_rows", total, n)
    for n in (1024, total):
        yield gather(total, n)
    for combine in ("replace", "add"):
        for n in (1024, total):
            yield scatter(total, n, combine)
    yield random(total, "uniform", 1 / 2, 1 / 12)
    yield random(total, "normal", 0, 1)
