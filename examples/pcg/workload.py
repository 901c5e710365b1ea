"""Makes a large sparse symmetric positive-definite system, with 8 balanced colours.

    python3 workload.py random|local|mesh FOLDER [--vertices N] [--solve GPUOPS_SIM [OPTION...]]

"random" and "local" have degrees from 3 to 30, with neighbours anywhere or within 2000 places;
"mesh" is a cube with 26 neighbours. A diagonal is 1.01 times the rest of its row. Needs NumPy.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
KINDS = "random", "local", "mesh"
COLORS = 8
LEAST_DEGREE, MOST_DEGREE = 3, 30
LOCAL_REACH = 2000
PAIRING_ROUNDS = 16


def pack(high: Array, low: Array) -> Array:
    packed: Array = high.astype(np.int64) << 32 | low
    return packed


def pair_vertices(colors: Array, reach: int, generator: np.random.Generator) -> Array:
    """Draws the degrees, and pairs up the ends of edges. A few ends find no partner."""
    n = len(colors)
    degrees = generator.integers(LEAST_DEGREE, MOST_DEGREE + 1, n)
    ends = np.repeat(np.arange(n, dtype=np.int32), degrees)
    left, right, edges = ends[:-1:2], ends[1::2], []
    for _ in range(PAIRING_ROUNDS):
        if reach < n:
            places = right + generator.integers(2 * reach, size=len(right))
        else:
            places = generator.integers(1 << 30, size=len(right))
        right = np.sort(pack(places, right)).astype(np.int32)
        good = (colors[left] != colors[right]) & (abs(left - right) <= reach)
        edges.append(pack(left[good], right[good]))
        left, right = left[~good], right[~good]
    return np.concatenate(edges)


def cube(side: int) -> tuple[Array, Array]:
    """The edges and the colours."""
    vertices = np.arange(side**3, dtype=np.int32).reshape(side, side, side)
    low, high = (slice(1, None), slice(None), slice(-1)), (slice(-1), slice(None), slice(1, None))
    edges = [
        pack(vertices[low[x], low[y], low[z]], vertices[high[x], high[y], high[z]]).ravel()
        for x, y, z in list(np.ndindex(3, 3, 3))[:13]
    ]
    x, y, z = np.indices(vertices.shape, np.int32) % 2
    return np.concatenate(edges), (4 * x + 2 * y + z).ravel()


def rows_of(kind: str, vertices: int) -> int:
    return round(float(np.cbrt(vertices))) ** 3 if kind == "mesh" else vertices


def make_system(kind: str, vertices: int) -> dict[str, Array]:
    """The inputs of solve.json."""
    generator, n = np.random.default_rng(KINDS.index(kind)), rows_of(kind, vertices)
    if kind == "mesh":
        edges, colors = cube(round(float(np.cbrt(n))))
    else:
        colors = (generator.permutation(n) % COLORS).astype(np.int32)
        edges = pair_vertices(colors, LOCAL_REACH if kind == "local" else n, generator)
    loops = pack(np.arange(n), np.arange(n))
    entries = np.sort(np.concatenate([edges, pack(edges & 0xFFFFFFFF, edges >> 32), loops]))
    entries = entries[np.append(True, entries[1:] != entries[:-1])]
    rows, columns = (entries >> 32).astype(np.int32), entries.astype(np.int32)
    weights = generator.uniform(0.25, 0.75, n).astype(np.float32)
    values = np.where(rows == columns, np.float32(0), -(weights[rows] + weights[columns]))
    values[rows == columns] = np.maximum(-1.01 * np.bincount(rows, values), 1)
    return {
        "A.indptr": np.searchsorted(rows, np.arange(n + 1, dtype=np.int32)).astype(np.int32),
        "A.indices": columns,
        "A.values": values,
        "b": generator.uniform(-1, 1, n).astype(np.float32),
        "colors": colors,
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("folder", type=Path, help="where the .npy files go")
    parser.add_argument("--vertices", type=int, default=1 << 20)
    parser.add_argument("--solve", nargs=argparse.REMAINDER, help="the simulator and its options")
    options = parser.parse_args()
    if not 1 <= options.vertices <= 1 << 26:
        parser.error("--vertices must be from 1 to 2^26")
    options.folder.mkdir(parents=True, exist_ok=True)
    bindings = []
    for name, array in make_system(options.kind, options.vertices).items():
        np.save(options.folder / f"{name}.npy", array)
        bindings += ["-i", f"{name}={options.folder / name}.npy"]
    if not options.solve:
        return 0
    simulator, *rest = options.solve
    graph = str(Path(__file__).with_name("solve.json"))
    return subprocess.run([simulator, "run", graph, *bindings, *rest], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
