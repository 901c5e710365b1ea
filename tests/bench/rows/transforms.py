"""Lone Fourier transforms."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.fft

from checks import by_rows, whole
from row import (
    NEAR_CUDA,
    UNTUNED,
    Array,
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
UNTUNED_SEED, UNTUNED_LENGTHS = 2027, 30


def cufft(kind: str, n: int, batch: int, axis: int = -1, real: str = "f32") -> list[NativePeer]:
    arguments = n, batch, 1, axis == 0, real == "f64", n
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
    return Row(
        family,
        n,
        [x],
        nodes,
        by_rows(function, axis),
        targets,
        peers,
        on_host,
        "GFLOPS",
        work=flops(total, n, op != "fft"),
    )


def flops(total: int, n: int, real: bool) -> float:
    """Thousands of operations, by the usual count of 5 n log2 n to a complex transform."""
    return float(total // n * n * np.log2(n) * (2.5 if real else 5) / 1000)


def beside_vkfft(family: str, total: int, n: int, *targets: Target) -> Row:
    row = transform(family, "fft", total, n, *targets)
    return replace(row, peers=[*row.peers, NativePeer("VkFFT", "vkfft", "fft", (n, total // n, 0))])


def hartley(x: Array) -> Array:
    spectrum = scipy.fft.fft(x)
    return np.asarray(spectrum.real - spectrum.imag)


def trigonometric(op: str, kind: int | None, total: int, n: int) -> Row:
    function = partial(getattr(scipy.fft, op), type=kind) if kind else hartley
    return Row(
        f"{op}{kind or ''}",
        n,
        [Input("x", "f32", batch_shape(total, n))],
        [node(op, "x", type=kind) if kind else node(op, "x")],
        by_rows(function),
        [Target("floor", 1.1), NEAR_CUDA],
        [NativePeer("VkFFT", "vkfft", op, (n, total // n, kind))] if kind else [],
        HostPeer(function, SCIPY_SLACK),
        "GFLOPS",
        work=flops(total, n, real=True),
    )


def block(family: str, shape: tuple[int, ...], target: Target) -> Row:
    return Row(
        family,
        "x".join(map(str, shape)),
        [Input("x", "c64", shape)],
        [node("fft", "x", axes=list(range(len(shape))))],
        whole(scipy.fft.fftn),
        [target],
        [
            NativePeer("cuFFT", "cufft", kind, (shape[-1], 1, len(shape), 0, 0, *shape))
            for kind in ("fft", "fft_in_place")
        ],
        HostPeer(scipy.fft.fftn, SCIPY_SLACK),
    )


def untuned(total: int) -> Iterator[Row]:
    """Lengths drawn evenly on a logarithmic scale, and shapes that are no powers of two."""
    generator = random.Random(UNTUNED_SEED)
    lengths: set[int] = set()
    while len(lengths) < UNTUNED_LENGTHS:
        lengths.add(round(2 ** generator.uniform(2, np.log2(total) - 6)))
    for n in sorted(lengths):
        yield beside_vkfft("fft_untuned", total, n, UNTUNED)
    for shape in ((1080, 1920), (3000, 5000), (200, 300, 250), (96, 96, 1000)):
        if np.prod(shape) <= total:
            yield block("fft_shapes", shape, UNTUNED)


def rows(total: int) -> Iterator[Row]:
    for real in COMPLEX:
        for op in ("fft", "rfft", "irfft"):
            floor = Target("floor", 1.05 if real == "f64" else 1.03 if op == "fft" else 1.08)
            for n in powers_of_two():
                yield transform(f"{op}/{real}", op, total, n, floor, NEAR_CUDA, real=real)
    for n in powers_of_two(4, 1024):
        yield transform("fft_axis0", "fft", total, n, Target("floor", 1.3), axis=0)
    for rank in (2, 3):
        yield block("fft_axes", (round(total ** (1 / rank)),) * rank, Target("peers", 1.05))
    for op, kind in (("dct", 2), ("dct", 3), ("dct", 4), ("dst", 2), ("dht", None)):
        for n in powers_of_two():
            yield trigonometric(op, kind, total, n)
    for n in (16384, 65536):
        yield transform("fft_cluster", "fft", total, n, Target("floor", 1.3))
    for n in (total // 16, total):
        yield transform("fft_long", "fft", total, n, Target("peers", 1.05))
    for n in (1000, 3000, 4095):
        yield beside_vkfft("fft_smooth", total, n, Target("floor", 1.1), NEAR_CUDA)
    for n in (97, 1009, 4093, 10007):
        yield beside_vkfft("fft_prime", total, n, Target("peers", 1), Target("mean", 1.5))
    yield from untuned(total)
