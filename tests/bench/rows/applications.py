"""The graphs of examples/applications, with their inputs and checks."""

import functools
import json
import runpy
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft

from row import Array, BenchError, Input, Judge, PythonPeer, Row, Target, formula
from rows.pipelines import frameworks

FOLDER = Path(__file__).parents[3] / "examples" / "applications"
EXAMPLES = runpy.run_path(str(FOLDER / "problems.py"))
PROBLEMS = EXAMPLES["PROBLEMS"]
GRAPHS = {name: json.loads((FOLDER / f"{name}.json").read_text()) for name in PROBLEMS}
DIMS = {name: graph["dims"] for name, graph in GRAPHS.items()}
STEPS = {name: dims.get("steps") for name, dims in DIMS.items()}
RTOL = 1e-5  # What pcg_mcgs aims for in f32.
FULL_TOTAL = 1 << 24


def declared_inputs(name: str, sizes: dict[str, Any]) -> Iterator[Input]:
    for tensor, declared in GRAPHS[name]["inputs"].items():
        constant = declared.get("constant", False)
        if "shape" in declared:
            shape = tuple(sizes.get(extent, extent) for extent in declared["shape"])
            yield Input(tensor, declared["dtype"], shape, constant=constant)
            continue
        entries = sizes["vertices"] * (2 * EXAMPLES["EDGES_A_VERTEX"] + 1)
        yield Input(f"{tensor}.indptr", "i32", (sizes["vertices"] + 1,), constant=constant)
        yield Input(f"{tensor}.indices", "i32", (entries,), constant=constant)
        yield Input(f"{tensor}.values", "f32", (entries,), constant=constant)


def example(name: str, changes: dict[str, int], label: str = "") -> Row:
    graph, problem, lock = GRAPHS[name], PROBLEMS[name], threading.Lock()
    sizes = graph["dims"] | changes
    made = functools.cache(lambda: problem.make_inputs(sizes))

    def source(tensor: str) -> Array:
        with lock:
            return np.ravel(made()[tensor])

    def check(*inputs: Array) -> Judge:
        find_error = problem.make_judge(sizes, *inputs)

        def judge(output: Array) -> float:
            if not (error := find_error(output)) <= problem.tolerance:
                raise BenchError(f"WRONG result (error {error:.1e})")
            return 0

        return judge

    inputs = [
        replace(x, source=functools.partial(source, x.name)) for x in declared_inputs(name, sizes)
    ]
    nodes = [*graph["nodes"], formula(graph["outputs"][0])]
    return Row("example", name + label, inputs, nodes, check, dims=sizes)


# Each of these does a peer's work on constants, outside the timing.


def with_window(samples: Array) -> list[Array]:
    n = DIMS["welch"]["n"]
    sides = np.where(np.arange(n // 2 + 1) % (n // 2), 2, 1).astype(np.float32)
    return [samples, (np.hanning(n + 1)[:-1] / np.sqrt(3 * n / 8)).astype(np.float32), sides]


def with_response(samples: Array, weights: Array) -> list[Array]:
    return [samples, scipy.fft.rfft(weights, DIMS["overlap_save"]["n"])]


def with_match(pulses: Array, replica: Array) -> list[Array]:
    return [pulses, scipy.fft.fft(replica).conj()]


def with_basis(image: Array, quanta: Array) -> list[Array]:
    basis = scipy.fft.dct(np.eye(8), norm="ortho")
    return [image, quanta.ravel(), np.kron(basis, basis).astype(np.float32)]


def with_eigenvalues(source: Array) -> list[Array]:
    n = len(source)
    return [source, (-4 * np.sin(np.pi * np.arange(n) / (2 * n)) ** 2).astype(np.float32)]


def with_dispersion(start: Array, dt: Array) -> list[Array]:
    waves = 2 * np.pi * np.fft.fftfreq(start.shape[-1])
    return [start, dt, np.exp(-0.5j * float(dt) * waves**2).astype(np.complex64)]


def with_diagonal(indptr: Array, indices: Array, values: Array, start: Array) -> list[Array]:
    return [indptr, indices, values, 1 / values[values > 0], start]


def with_padded_rows(indptr: Array, indices: Array, values: Array, start: Array) -> list[Array]:
    lengths = np.diff(indptr)
    slots = np.arange(lengths.max())[:, None]
    places = indptr[:-1] + np.minimum(slots, lengths - 1)
    return [indices[places], values[places] * (slots < lengths), 1 / values[values > 0], start]


def jax(function: str) -> list[PythonPeer]:
    """PyTorch has neither a DCT nor a tridiagonal solver."""
    return [PythonPeer("JAX", "jax", function)]


def loops(function: str) -> list[PythonPeer]:
    """Inductor compiles a step; it would unroll the whole loop."""
    return [PythonPeer("Inductor", "torch", f"compiled_{function}", compiled=False), *jax(function)]


DIFFUSION_PEERS = [
    PythonPeer("PyTorch", "torch", "graph_diffusion", compiled=False, setup=with_diagonal),
    PythonPeer("JAX", "jax", "graph_diffusion", setup=with_padded_rows),
]
Setup = Callable[..., list[Array]] | None
# The launches, the speed-up over the fastest peer, the peers and their set-up.
GOALS: dict[str, tuple[int, float, list[PythonPeer], Setup]] = {
    "welch": (2, 3, frameworks("welch"), with_window),
    "overlap_save": (1, 3, frameworks("overlap_save"), with_response),
    "matched_filter": (1, 3, frameworks("matched_filter"), with_match),
    "block_dct": (1, 3, frameworks("block_dct"), with_basis),
    "poisson": (3, 7, jax("poisson"), with_eigenvalues),
    "poisson_tridiag": (3, 3, jax("poisson"), with_eigenvalues),
    "adi_heat": (2 * STEPS["adi_heat"], 8, jax("adi_heat"), None),
    "crank_nicolson": (1, 3, jax("crank_nicolson"), None),
    "split_step": (1, 5, loops("split_step"), with_dispersion),
    "newton": (1, 3, [PythonPeer("PyTorch", "torch", "newton", False), *loops("newton")], None),
    "graph_diffusion": (2 * STEPS["graph_diffusion"], 3, DIFFUSION_PEERS, None),
}


def rows(total: int) -> Iterator[Row]:
    for name, (launches, speedup, peers, setup) in GOALS.items():
        variants = {"": {} if total == FULL_TOTAL else PROBLEMS[name].small}
        if name == "split_step" and total == FULL_TOTAL:
            variants["_128"] = {"batch": 128}
        for label, changes in variants.items():
            yield replace(
                example(name, changes, label),
                targets=[Target("peers", speedup), Target("launches", launches)],
                peers=[replace(peer, setup=peer.setup or setup) for peer in peers],
            )
