"""Tridiagonal systems, judged by their residuals."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.linalg

from checks import SAMPLE_ELEMENTS, sample, sample_rows, widen
from row import (
    NEAR_CUDA,
    UNTUNED,
    Array,
    Check,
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

METHODS = "wang_mou", "cr", "pcr", "ladner_fischer"
CUSPARSE = {
    "strided": "cuSPARSE strided",
    "thomas": "cuSPARSE interleaved",
    "lu": "cuSPARSE interleaved LU",
    "qr": "cuSPARSE interleaved QR",
    "gtsv2": "cuSPARSE gtsv2",
    "nopivot": "cuSPARSE gtsv2_nopivot",
}
Ranges = dict[str, tuple[float, float]]
DOMINANT: Ranges = {"lower": (-1, 1), "diag": (2.5, 3.5), "upper": (-1, 1)}
# These signs keep millions of random systems regular, with row swaps all over.
NEEDS_PIVOTS: Ranges = {"lower": (-1, 0), "diag": (0, 1), "upper": (0, 1)}


def backward_error(axis: int) -> Check:
    """The worst |A x - b| / ||A| |x| + |b|| among sampled systems, over sampled rows."""

    def check(*inputs: Array) -> Judge:
        operands = [np.moveaxis(x, axis, -1) for x in np.broadcast_arrays(*inputs)]
        count, n = operands[0].shape
        systems, i = sample_rows(count, n)[:, None], sample(n, SAMPLE_ELEMENTS)
        lower, diagonal, upper, rhs = (widen(x[systems, i]) for x in operands)
        bands = {-1: lower * (i > 0), 0: diagonal, 1: upper * (i < n - 1)}

        def judge(y: Array) -> float:
            x = np.moveaxis(y, axis, -1)
            terms = [-rhs, *(band * x[systems, (i + step) % n] for step, band in bands.items())]
            residuals = np.linalg.norm(np.sum(terms, axis=0), axis=-1)
            return float(np.max(residuals / np.linalg.norm(np.abs(terms).sum(axis=0), axis=-1)))

        return judge

    return check


def lapack(lower: Array, diagonal: Array, upper: Array, rhs: Array) -> Array:
    """The whole batch as one system, in one call."""
    lower, upper = lower.copy(), upper.copy()
    lower[:, 0] = upper[:, -1] = 0
    bands = lower.ravel()[1:], diagonal.ravel(), upper.ravel()[:-1]
    return np.reshape(scipy.linalg.lapack.sgtsv(*bands, rhs.ravel())[3], rhs.shape)


def solve(
    family: str,
    total: int,
    n: int,
    peers: Sequence[str],
    *targets: Target,
    axis: int = -1,
    ranges: Ranges = DOMINANT,
    coefficients: tuple[int, ...] | None = None,
    method: str = "auto",
) -> Row:
    shape = batch_shape(total, n, axis)
    band_shape = shape if coefficients is None else coefficients
    inputs = [Input(name, "f32", band_shape, *ranges[name]) for name in ranges]
    inputs.append(Input("rhs", "f32", shape))
    nodes = [node("tridiag", {x.name: x.name for x in inputs}, axis=axis, method=method)]
    arguments = n, total // n, axis == 0
    cusparse = [NativePeer(CUSPARSE[kind], "cusparse", kind, arguments) for kind in peers]
    on_host = HostPeer(lapack) if axis == -1 and coefficients is None else None
    check = backward_error(axis)
    return Row(family, n, inputs, nodes, check, targets, cusparse, on_host, rate="MRows/s")


def rows(total: int) -> Iterator[Row]:
    floor = Target("floor", 1.1)
    for n in powers_of_two(4, 32):
        yield solve("tridiag", total, n, ["strided", "thomas"], floor, NEAR_CUDA)
    for n in powers_of_two(64):
        yield solve("tridiag", total, n, ["strided"], floor, Target("peers", 4), NEAR_CUDA)
    for method in METHODS:
        for n in powers_of_two(64):
            yield solve(f"tridiag_{method}", total, n, [], Target("floor", 1.25), method=method)
    for n in powers_of_two(64):
        yield solve("tridiag_axis0", total, n, ["thomas", "lu"], Target("floor", 1.5), axis=0)
    for n in powers_of_two():
        target = Target("floor", 2.5)
        yield solve("tridiag_pivots", total, n, ["lu", "qr"], target, ranges=NEEDS_PIVOTS)
    yield solve("tridiag_long", total, total, ["gtsv2", "nopivot", "strided"], Target("peers", 4))
    for n in (64, 256, 1024, 4096):
        yield solve("tridiag_shared", total, n, ["gtsv2", "nopivot"], NEAR_CUDA, coefficients=(n,))
    for n in (64, 1024):
        yield solve("tridiag_scalars", total, n, [], NEAR_CUDA, coefficients=())
    yield solve("tridiag_scalars_axis0", total, 4096, [], axis=0, coefficients=())
    for n in (100, 1000, 6000, 10000):
        yield solve("tridiag_untuned", total, n, ["strided", "thomas"], UNTUNED)
