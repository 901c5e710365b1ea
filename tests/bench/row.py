"""What a row of the benchmark is: a graph, its inputs, a check, its peers and its targets."""

import functools
import json
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Node = dict[str, Any]
# Takes the row's inputs and gives a function from an output to its relative error.
Judge = Callable[[Array], float]
Check = Callable[..., Judge]

DTYPES = {"i16": "int16", "f32": "float32", "f64": "float64", "c64": "complex64"}
DTYPES |= {"i32": "int32", "c128": "complex128"}


class BenchError(Exception):
    """A row or a peer failed or gave a wrong result."""


class RefusalError(BenchError):
    """The library or the device does not support a row."""


@dataclass(frozen=True)
class Pool:
    """Uniform random numbers. Inputs of one name, type and range are prefixes of one pool."""

    name: str
    dtype: str
    count: int
    low: float
    high: float
    source: Callable[[], Array] | None = None

    @functools.cache  # noqa: B019 (pools last as long as the process)
    def values(self) -> Array:
        if self.source:
            given = self.source()
            return np.pad(given, (0, self.count - given.size))
        generator = np.random.default_rng(zlib.crc32(self.name.encode()))
        values: Array = generator.random(self.count, np.promote_types(self.dtype, np.float32))
        values *= self.high - self.low
        values += self.low
        return values.astype(self.dtype, copy=False)


@dataclass(frozen=True)
class Input:
    name: str
    dtype: str
    shape: tuple[int, ...]
    low: float = -1
    high: float = 1
    constant: bool = False
    # Gives the values in place of random ones; zeros follow them.
    source: Callable[[], Array] | None = None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * np.dtype(DTYPES[self.dtype]).itemsize

    @property
    def pool(self) -> Pool:
        part = np.empty(0, DTYPES[self.dtype]).real.dtype
        count = 1 << (self.nbytes // part.itemsize - 1).bit_length()
        if self.source:
            return Pool(self.name, part.name, math.prod(self.shape), 0, 0, self.source)
        return Pool(self.name, part.name, count, self.low, self.high)

    def values(self) -> Array:
        prefix = self.pool.values().view(np.uint8)[: self.nbytes]
        return prefix.view(DTYPES[self.dtype]).reshape(self.shape)


@dataclass(frozen=True)
class Target:
    """At least `limit` times as fast as the fastest of the "peers" ("mean": over the family), or
    at most `limit` times the "floor" or the time on "cuda", or at most `limit` "us" or "launches",
    or at most `limit` times SciPy's "error".
    """

    against: Literal["peers", "mean", "floor", "cuda", "us", "launches", "error"]
    limit: float


ONE_LAUNCH = Target("launches", 1)
NEAR_CUDA = Target("cuda", 1.2)
UNTUNED = Target("peers", 1 / 1.1)


@dataclass(frozen=True)
class NativePeer:
    """`make_peer(kind, arguments)` in native/LIBRARY.cu."""

    label: str
    library: str
    kind: str
    arguments: tuple[int, ...]


@dataclass(frozen=True)
class PythonPeer:
    """A function of the row's inputs in peers_FRAMEWORK.py."""

    label: str
    framework: Literal["torch", "jax"]
    function: str
    compiled: bool = True
    # From the row's inputs to the function's: its work on constants.
    setup: Callable[..., list[Array]] | None = None


@dataclass(frozen=True)
class TunedPeer:
    """gpuops itself, with another tuning."""

    label: str
    tuning: str


@dataclass(frozen=True)
class BoostPeer:
    """An algorithm in native/boost_compute.cpp, which OpenCL must beat `speedup` times."""

    kind: str
    speedup: float


@dataclass(frozen=True)
class HostPeer:
    """The peer of the `cpu` device, which may take `slack` times as long."""

    function: Callable[..., Array]
    slack: float = 1.5


@dataclass(frozen=True)
class Baseline:
    """Its times, unchecked, are taken from a row's, and the rest divided by `steps`."""

    row: "Row"
    steps: int = 1


@dataclass(frozen=True)
class Row:
    """The graph's output is the tensor "y"."""

    family: str
    size: int | str
    inputs: Sequence[Input]
    nodes: Sequence[Node]
    check: Check
    targets: Sequence[Target] = ()
    peers: Sequence[NativePeer | PythonPeer | TunedPeer] = ()
    scipy: HostPeer | None = None
    # The unit of the last input's elements per microsecond, where the literature reports it.
    rate: str = ""
    # What the rate counts, if not those elements.
    work: float = 0
    same_bits: bool = False
    baseline: Baseline | None = None
    boost: BoostPeer | None = None
    more_outputs: Sequence[str] = ()  # Written too, but not checked.
    measures: Literal["device", "transfers", "host", "cold plan", "cached plan", "interface"] = (
        "device"
    )
    dims: Mapping[str, int | str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.family}/{self.size}"

    def graph(self) -> str:
        inputs = {
            x.name: {"dtype": x.dtype, "shape": x.shape, "constant": x.constant}
            for x in self.inputs
        }
        outputs = ["y", *self.more_outputs]
        graph = {"inputs": inputs, "dims": self.dims, "nodes": self.nodes, "outputs": outputs}
        return json.dumps({"gpuops": 1} | graph)

    def judge(self) -> Judge:
        return self.check(*(x.values() for x in self.inputs))


def node(op: str, source: str | dict[str, str], out: str = "y", **parameters: object) -> Node:
    return {"op": op, "in": source, "out": out, **parameters}


def formula(expression: str, out: str = "y") -> Node:
    return {"op": "map", "expr": expression, "out": out}


def powers_of_two(first: int = 4, last: int = 4096) -> list[int]:
    return [1 << power for power in range(first.bit_length() - 1, last.bit_length())]


def batch_shape(total: int, n: int, axis: int = -1) -> tuple[int, int]:
    """About `total` elements in rows of `n` along `axis`."""
    return (n, total // n) if axis == 0 else (total // n, n)
