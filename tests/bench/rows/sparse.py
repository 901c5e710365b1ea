"""Sparse solves and products on the systems of examples/pcg, judged by their true residuals."""

import functools
import runpy
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse

from checks import widen
from row import (
    UNTUNED,
    Array,
    Baseline,
    BenchError,
    Check,
    HostPeer,
    Input,
    Judge,
    NativePeer,
    Row,
    Target,
)

WORKLOAD = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "pcg" / "workload.py"))
TOLERANCE = 1e-5
# Enough for a residual near the tolerance, and too few to reach what f32 can hold.
ITERATIONS = {"random": 7, "local": 25, "mesh": 29}
ITERATION_SPEEDUPS = {"random": 2.5, "local": 3, "mesh": 2.5}
# The arrays have room to spare, so that their shapes are known without making them.
ENTRIES_A_ROW = {"random": 18, "local": 18, "mesh": 27}
PEERS = {
    "colors": "cuSPARSE SpMV per colour",
    "triangles": "cuSPARSE SpSV",
    "jacobi": "cuSPARSE Jacobi",
}
NEAR_CUDA = Target("cuda", 2)
MATRIX = {"indptr": "indptr", "indices": "indices", "values": "values"}
LOCKS = {kind: threading.Lock() for kind in ITERATIONS}
make_system = functools.cache(WORKLOAD["make_system"])


@functools.cache
def source(kind: str, vertices: int, name: str) -> Callable[[], Array]:
    def array() -> Array:
        with LOCKS[kind]:
            values: Array = make_system(kind, vertices)[name]
        return values

    return array


def inputs(kind: str, vertices: int, constant: Sequence[str]) -> list[Input]:
    n = WORKLOAD["rows_of"](kind, vertices)
    entries = n * ENTRIES_A_ROW[kind]
    shapes = {"A.indptr": n + 1, "A.indices": entries, "A.values": entries, "b": n, "colors": n}
    return [
        Input(
            short := name.removeprefix("A."),
            "f32" if short in ("values", "b") else "i32",
            (length,),
            constant=short in constant,
            source=source(kind, vertices, name),
        )
        for name, length in shapes.items()
    ]


def matrix(indptr: Array, indices: Array, values: Array) -> scipy.sparse.csr_matrix:
    n, entries = len(indptr) - 1, indptr[-1]
    return scipy.sparse.csr_matrix((values[:entries], indices[:entries], indptr), (n, n))


def residual(strict: bool) -> Check:
    def check(indptr: Array, indices: Array, values: Array, b: Array, *_: Array) -> Judge:
        a = matrix(indptr, indices, widen(values))

        def judge(x: Array) -> float:
            error = float(np.linalg.norm(b - a @ widen(x)) / np.linalg.norm(widen(b)))
            # The peers find their residuals in f32.
            if strict and error > 1.01 * TOLERANCE:
                raise BenchError(f"WRONG result (residual {error:.1e})")
            return error

        return judge

    return check


def multiply(indptr: Array, indices: Array, values: Array, x: Array, *_: Array) -> Array:
    y: Array = matrix(indptr, indices, values) @ x
    return y


def check_product(indptr: Array, indices: Array, values: Array, x: Array, *_: Array) -> Judge:
    expected = multiply(indptr, indices, widen(values), widen(x))
    return lambda y: float(np.linalg.norm(y - expected) / np.linalg.norm(expected))


def solve(
    family: str,
    kind: str,
    vertices: int,
    constant: Sequence[str] = (*MATRIX, "colors"),
    iterations: int = 0,
) -> Row:
    """To a true residual of 1e-5, or for a number of iterations."""
    ports = {"a": MATRIX, "b": "b"} | ({} if "coloring" in family else {"colors": "colors"})
    node = {"op": "pcg_mcgs", "in": ports, "out": "y", "rtol": TOLERANCE}
    if iterations:
        node |= {"rtol": 0, "max_iterations": iterations, "out": {"x": "y", "status": "status"}}
    given = inputs(kind, vertices, constant)
    peers = [
        NativePeer(label, "pcg", peer, (given[-1].shape[0], iterations))
        for peer, label in PEERS.items()
        if not (iterations and peer == "jacobi")
    ]
    return Row(family, kind, given, [node], residual(not iterations), peers=peers)


def iteration(kind: str, vertices: int) -> Row:
    family, count = "pcg_iteration", ITERATIONS[kind]
    return replace(
        solve(family, kind, vertices, iterations=count),
        baseline=Baseline(solve(family, kind, vertices, iterations=1), count - 1),
        targets=[Target("peers", ITERATION_SPEEDUPS[kind]), NEAR_CUDA],
    )


def set_up(family: str, kind: str, vertices: int, constant: Sequence[str], limit: int) -> Row:
    """What a solve takes beyond one whose matrix is constant."""
    return replace(
        solve(family, kind, vertices, constant),
        baseline=Baseline(replace(solve(family, kind, vertices), peers=())),
        targets=[Target("us", limit)],
        peers=(),
    )


def product(kind: str, vertices: int) -> Row:
    given = inputs(kind, vertices, list(MATRIX))
    node = {"op": "spmv", "in": {"a": MATRIX, "x": "b"}, "out": "y"}
    peer = NativePeer("cuSPARSE", "pcg", "product", (given[-1].shape[0], 0))
    return Row("spmv", kind, given, [node], check_product, [UNTUNED], [peer], HostPeer(multiply))


def rows(total: int) -> Iterator[Row]:
    vertices = total // 16
    targets = [Target("peers", 2), Target("launches", 1), NEAR_CUDA]
    for kind in ITERATIONS:
        yield replace(solve("pcg", kind, vertices), targets=targets, same_bits=True)
    for kind in ITERATIONS:
        yield iteration(kind, vertices)
    for family, constant, limit in (
        ("pcg_setup", [], 5000),
        ("pcg_setup_coloring", [], 10_000),
        ("pcg_setup_values", ["indptr", "indices", "colors"], 5000),
    ):
        for kind in ITERATIONS:
            yield set_up(family, kind, vertices, constant, limit)
    for kind in ITERATIONS:
        yield product(kind, vertices)
