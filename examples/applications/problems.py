"""Inputs for the graphs in this folder, and their answers by NumPy and SciPy in 64 bits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal
import scipy.sparse
import scipy.sparse.linalg
from numpy.typing import NDArray

Array = NDArray[Any]
Sizes = dict[str, int]
Judge = Callable[[Array], float]  # From an output to its error.
Arrays = dict[str, Array]

EDGES_A_VERTEX, EDGE_REACH = 8, 250


@dataclass(frozen=True)
class Problem:
    make_inputs: Callable[[Sizes], Arrays]
    make_judge: Callable[..., Judge]  # Takes the sizes and then the inputs.
    tolerance: float
    small: Sizes  # In place of the graph's own, for a machine with no GPU.


def uniform(seed: int, *shape: int, low: float = -1, high: float = 1) -> Array:
    return np.asarray(np.random.default_rng(seed).random(shape, np.float32) * (high - low) + low)


def complex_noise(seed: int, *shape: int) -> Array:
    return uniform(seed, *shape, 2).view(np.complex64)[..., 0]


def wide(x: Array) -> Array:
    return x.astype(np.promote_types(x.dtype, np.float64))


def distance(found: Array, expected: Array) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def against(expected: Array, rows: Array | slice = slice(None)) -> Judge:
    return lambda found: distance(found[rows], expected)


def some_rows(x: Array, count: int) -> Array:
    return np.unique(np.linspace(0, len(x) - 1, count).astype(int))


def welch(sizes: Sizes, samples: Array) -> Judge:
    return against(scipy.signal.welch(wide(samples), nperseg=sizes["n"], detrend=False)[1])


def overlap_save(_sizes: Sizes, samples: Array, weights: Array) -> Judge:
    return against(np.convolve(wide(samples), wide(weights))[: len(samples)])


def echoes(sizes: Sizes) -> Arrays:
    """Pulse i is the replica delayed by 7 i, under noise twice as strong."""
    replica, n = complex_noise(1, sizes["n"]), sizes["n"]
    places = (np.arange(n) - 7 * np.arange(sizes["batch"])[:, None]) % n
    return {"pulses": replica[places] + 2 * complex_noise(2, *places.shape), "replica": replica}


def matched_filter(_sizes: Sizes, pulses: Array, replica: Array) -> Judge:
    return lambda found: float(np.mean(found != 7 * np.arange(len(pulses)) % len(replica)))


def picture(sizes: Sizes) -> Arrays:
    quanta = (16 + 6 * np.add.outer(np.arange(8), 2 * np.arange(8))).astype(np.float32)
    return {"image": uniform(1, sizes["height"], sizes["width"], low=0, high=255), "quanta": quanta}


def block_dct(_sizes: Sizes, image: Array, quanta: Array) -> Judge:
    """The share of wrong pixels: a coefficient very near a tie may round either way."""
    blocks, steps = wide(image).reshape(len(image) // 8, 8, -1, 8), quanta[:, None, :]
    spectrum = np.round(scipy.fft.dctn(blocks, axes=(1, 3), norm="ortho") / steps) * steps
    expected = scipy.fft.idctn(spectrum, axes=(1, 3), norm="ortho").reshape(image.shape)
    return lambda found: float(np.mean(~(abs(found - expected) < 1e-3)))


def balanced_source(sizes: Sizes) -> Arrays:
    source = uniform(1, sizes["n"], sizes["n"])
    return {"source": source - source[::-1, ::-1].T}


def poisson(sizes: Sizes, source: Array) -> Judge:
    """The worse of the error up to a constant, and that of the smoothest modes each by itself."""
    eigenvalues = -4 * np.sin(np.pi * np.arange(sizes["n"]) / (2 * sizes["n"])) ** 2
    divisors = np.add.outer(eigenvalues, eigenvalues)
    divisors[0, 0] = np.inf
    modes = scipy.fft.dctn(wide(source), norm="ortho") / divisors

    def judge(found: Array) -> float:
        found_modes = scipy.fft.dctn(wide(found), norm="ortho", workers=-1)
        found_modes[0, 0] = 0
        # A mode of the source is about as large as one of its elements.
        smoothest = (
            (found_modes - modes)[:4, :4].flat[1:] * divisors[:4, :4].flat[1:]
        ) / source.std()
        return float(np.max([distance(found_modes, modes), *abs(smoothest)]))

    return judge


def heat_gain(n: int, r: Array) -> Array:
    """What a Crank-Nicolson step does to each sine mode."""
    damping = 4 * wide(r) * np.sin(np.pi * np.arange(1, n + 1) / (2 * (n + 1))) ** 2
    return np.asarray((1 - damping) / (1 + damping))


def adi_heat(sizes: Sizes, start: Array, r: Array) -> Judge:
    gain = heat_gain(sizes["n"], r) ** sizes["steps"]
    modes = scipy.fft.dstn(wide(start), 1, workers=-1) * np.outer(gain, gain)
    return against(scipy.fft.idstn(modes, 1, workers=-1))


def rods(sizes: Sizes) -> Arrays:
    count = sizes["rods"]
    return {"start": uniform(1, count, sizes["n"]), "r": uniform(2, count, 1, low=0.1, high=2)}


def crank_nicolson(sizes: Sizes, start: Array, r: Array) -> Judge:
    rows = some_rows(start, 256)
    modes = scipy.fft.dst(wide(start[rows]), 1) * heat_gain(sizes["n"], r[rows]) ** sizes["steps"]
    return against(scipy.fft.idst(modes, 1), rows)


def split_step(sizes: Sizes, start: Array, dt: Array) -> Judge:
    rows = some_rows(start, 4)
    u = wide(start[rows])
    dispersion = np.exp(-0.5j * wide(dt) * (2 * np.pi * np.fft.fftfreq(sizes["n"])) ** 2)
    for _ in range(sizes["steps"]):
        u = np.fft.ifft(np.fft.fft(u * np.exp(1j * wide(dt) * abs(u) ** 2)) * dispersion)
    return against(u, rows)


def cubic_systems(sizes: Sizes) -> Arrays:
    batch, n = sizes["batch"], sizes["n"]
    a = uniform(1, batch, n, n) + n * np.eye(n, dtype=np.float32)
    return {"a": a, "b": uniform(2, batch, n, low=-16, high=16), "guess": uniform(3, batch, n)}


def newton(_sizes: Sizes, a: Array, b: Array, _guess: Array) -> Judge:
    return lambda x: distance(np.einsum("bij,bj->bi", a, wide(x)) + wide(x) ** 3, wide(b))


def network(sizes: Sizes) -> Arrays:
    """A ring on which each vertex has edges to some of the next 2000, of random weights."""
    n, generator = sizes["vertices"], np.random.default_rng(1)
    tails = np.repeat(np.arange(n), EDGES_A_VERTEX)
    bands = np.tile(np.arange(EDGES_A_VERTEX), n)
    heads = (tails + 1 + bands * EDGE_REACH + generator.integers(EDGE_REACH, size=tails.size)) % n
    edges = scipy.sparse.csr_matrix(
        (uniform(2, tails.size, low=0.5, high=1.5), (tails, heads)), (n, n)
    )
    edges += edges.T
    system = (scipy.sparse.diags(1 + edges @ np.ones(n)) - edges).tocsr().astype(np.float32)
    parts = {"indptr": system.indptr, "indices": system.indices, "values": system.data}
    return {f"system.{name}": part for name, part in parts.items()} | {"start": uniform(3, n)}


def graph_diffusion(sizes: Sizes, indptr: Array, indices: Array, values: Array, u: Array) -> Judge:
    system, u = scipy.sparse.csr_matrix((wide(values), indices, indptr)), wide(u)
    for _ in range(sizes["steps"]):
        u = scipy.sparse.linalg.cg(system, u, u, atol=0)[0]
    return against(u)


PROBLEMS = {
    "welch": Problem(
        lambda s: {"samples": uniform(1, s["count"])}, welch, 1e-5, {"count": 1 << 18}
    ),
    "overlap_save": Problem(
        lambda s: {"samples": uniform(1, s["count"]), "weights": uniform(2, s["taps"])},
        overlap_save,
        1e-6,
        {"count": 1 << 18},
    ),
    "matched_filter": Problem(echoes, matched_filter, 0, {"batch": 256}),
    "block_dct": Problem(picture, block_dct, 1e-3, {"height": 512, "width": 512}),
    "poisson": Problem(balanced_source, poisson, 1e-4, {"n": 512}),
    "poisson_tridiag": Problem(balanced_source, poisson, 1e-4, {"n": 512}),
    "adi_heat": Problem(
        lambda s: {"start": uniform(1, s["n"], s["n"]), "r": np.array(0.75, np.float32)},
        adi_heat,
        1e-5,
        {"n": 512},
    ),
    "crank_nicolson": Problem(rods, crank_nicolson, 1e-3, {"rods": 8}),
    "split_step": Problem(
        lambda s: {
            "start": complex_noise(1, s["batch"], s["n"]),
            "dt": np.array(0.005, np.float32),
        },
        split_step,
        1e-2,
        {"batch": 8},
    ),
    "newton": Problem(cubic_systems, newton, 1e-6, {"batch": 4096}),
    "graph_diffusion": Problem(network, graph_diffusion, 1e-3, {"vertices": 1 << 13}),
}
