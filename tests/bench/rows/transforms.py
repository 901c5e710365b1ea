"""Lone Fourier transforms."""

from collections.abc import Iterator

import scipy.fft

from checks import by_rows, whole
from row import (
    NEAR_CUDA,
    HostPeer,
    Input,
    NativePeer,
    Row,
    Target,
    batch_shape,
    node,
    powers_of_two,
)

COMPLEX = {"f32": "c64", "f64": "c128"}
SCIPY_SLACK = 3


def cufft(
    kind: str, n: int, batch: int, rank: int = 1, axis: int = -1, real: str = "f32"
) -> list[NativePeer]:
    arguments = n, batch, rank, axis == 0, real == "f64"
    peers = [NativePeer("cuFFT", "cufft", kind, arguments)]
    if kind == "fft":
        peers.append(NativePeer("cuFFT in place", "cufft", "fft_in_place", arguments))
    return peers


def transform(
    family: str, op: str, total: int, n: int, *targets: Target, real: str = "f32", axis: int = -1
) -> Row:
    function = getattr(scipy.fft, op)
    shape = (total // n, n // 2 + 1) if op == "irfft" else batch_shape(total, n, axis)
    x = Input("x", real if op == "rfft" else COMPLEX[real], shape)
    peers = cufft(op, n, total // n, axis=axis, real=real)
    on_host = HostPeer(lambda x: function(x, axis=axis), SCIPY_SLACK)
    nodes = [node(op, "x", axis=axis)]
    return Row(family, n, [x], nodes, by_rows(function, axis), targets, peers, on_host)


def cube(total: int, rank: int) -> Row:
    n = round(total ** (1 / rank))
    return Row(
        "fft_axes",
        "x".join([str(n)] * rank),
        [Input("x", "c64", (n,) * rank)],
        [node("fft", "x", axes=list(range(rank)))],
        whole(scipy.fft.fftn),
        [Target("peers", 1.05)],
        cufft("fft", n, 1, rank),
        HostPeer(scipy.fft.fftn, SCIPY_SLACK),
    )


def rows(total: int) -> Iterator[Row]:
    for real in COMPLEX:
        for op in ("fft", "rfft", "irfft"):
            floor = Target("floor", 1.05 if real == "f64" else 1.03 if op == "fft" else 1.08)
            for n in powers_of_two():
                yield transform(f"{op}/{real}", op, total, n, floor, NEAR_CUDA, real=real)
    for n in powers_of_two(4, 1024):
        yield transform("fft_axis0", "fft", total, n, Target("floor", 1.3), axis=0)
    yield cube(total, 2)
    yield cube(total, 3)
    for n in (16384, 65536):
        yield transform("fft_cluster", "fft", total, n, Target("floor", 1.3))
    for n in (total // 16, total):
        yield transform("fft_long", "fft", total, n, Target("peers", 1.05))
    for n in (1000, 3000, 4095):
        yield transform("fft_smooth", "fft", total, n, Target("floor", 1.1), NEAR_CUDA)
    for n in (97, 1009, 4093, 10007):
        yield transform("fft_prime", "fft", total, n, Target("peers", 1), Target("mean", 1.5))
