"""Checks of an output against f64 arithmetic on a sample of it, first and last parts included."""

from collections.abc import Callable

import numpy as np

from row import Array, BenchError, Check, Judge

SAMPLE_ELEMENTS = 1 << 16
# This tells a wrong result from a right one, for peers too; the test suites judge accuracy.
TOLERANCE_EPSILONS = 1000


def verify(judge: Judge, output: Array) -> float:
    """The output's relative error, if it is tolerable."""
    with np.errstate(all="ignore"):
        error = judge(output)
    epsilon = np.finfo(output.dtype).eps if output.dtype.kind in "fc" else 0
    if not error <= TOLERANCE_EPSILONS * epsilon:
        raise BenchError(f"WRONG result (relative error {error:.1e})")
    return error


def sample(count: int, wanted: int) -> Array:
    if count <= wanted:
        return np.arange(count)
    return np.union1d([0, count - 1], np.random.default_rng(count).integers(count, size=wanted))


def sample_rows(count: int, length: int) -> Array:
    return sample(count, max(4 * SAMPLE_ELEMENTS // length, 1))


def widen(x: Array) -> Array:
    return x.astype(np.promote_types(x.dtype, np.float64))


def compare(expected: Array, pick: Callable[[Array], Array]) -> Judge:
    return lambda y: float(np.linalg.norm(pick(y) - expected) / np.linalg.norm(expected))


def whole(function: Callable[..., Array]) -> Check:
    """`function` computes the whole output."""

    def check(*inputs: Array) -> Judge:
        expected = function(*map(widen, inputs))
        places = sample(expected.size, SAMPLE_ELEMENTS)
        return compare(expected.flat[places], lambda y: y.reshape(-1)[places])

    return check


def by_rows(function: Callable[..., Array], axis: int = -1) -> Check:
    """`function` works along the last axis. Inputs with one axis are shared by all rows."""

    def check(*inputs: Array) -> Judge:
        rows = sample_rows(*np.moveaxis(inputs[0], axis, -1).shape)

        def pick(x: Array) -> Array:
            return np.moveaxis(x, axis, -1)[rows]

        return compare(function(*(widen(pick(x) if x.ndim == 2 else x) for x in inputs)), pick)

    return check
