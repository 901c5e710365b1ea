"""Fused pipelines around transforms."""

from collections.abc import Iterator

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from checks import by_rows
from row import (
    NEAR_CUDA,
    ONE_LAUNCH,
    Array,
    HostPeer,
    Input,
    Judge,
    PythonPeer,
    Row,
    Target,
    batch_shape,
    formula,
    node,
    powers_of_two,
)
from rows.transforms import SCIPY_SLACK, cufft

FRAME, HOP = 1024, 256
POWER_FLOOR = 1e-6


def frameworks(function: str) -> list[PythonPeer]:
    return [
        PythonPeer("PyTorch", "torch", function, compiled=False),
        PythonPeer("Inductor", "torch", function),
        PythonPeer("JAX", "jax", function),
    ]


def window(n: int) -> Input:
    return Input("window", "f32", (n,), 0, 1, constant=True)


def power(frames: Array, weights: Array) -> Array:
    spectrum = scipy.fft.rfft(frames * weights)
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def filtering(family: str, total: int, n: int, *targets: Target, real: bool = False) -> Row:
    forward, inverse = ("rfft", "irfft") if real else ("fft", "ifft")

    def function(x: Array, response: Array) -> Array:
        return np.asarray(getattr(scipy.fft, inverse)(getattr(scipy.fft, forward)(x) * response))

    inputs = [
        Input("x", "f32" if real else "c64", batch_shape(total, n)),
        Input("response", "c64", (n // 2 + 1 if real else n,), constant=True),
    ]
    nodes = [
        node(forward, "x", "spectrum"),
        formula("spectrum * response", "shaped"),
        node(inverse, "shaped"),
    ]
    peers = cufft("real_filter" if real else "filter", n, total // n)
    on_host = HostPeer(function, SCIPY_SLACK)
    return Row(family, n, inputs, nodes, by_rows(function), targets, peers, on_host)


def energy(total: int, n: int) -> Row:
    nodes = [
        formula("x * window", "windowed"),
        node("rfft", "windowed", "spectrum"),
        formula("abs2(spectrum)", "power"),
        node("scan", "power"),
    ]
    inputs = [Input("x", "f32", batch_shape(total, n)), window(n)]
    check = by_rows(lambda x, weights: power(x, weights).cumsum(-1))
    targets = [Target("peers", 3), ONE_LAUNCH, NEAR_CUDA]
    return Row("energy", n, inputs, nodes, check, targets, frameworks("energy"))


def check_spectrogram(samples: Array, weights: Array) -> Judge:
    check = by_rows(lambda frames, weights: np.log(power(frames, weights) + POWER_FLOOR))
    return check(sliding_window_view(samples, FRAME)[::HOP], weights)


def spectrogram(total: int) -> Row:
    nodes = [
        node("frames", "samples", "framed", length=FRAME, hop=HOP),
        formula("framed * window", "windowed"),
        node("rfft", "windowed", "spectrum"),
        formula(f"log(abs2(spectrum) + {POWER_FLOOR})"),
    ]
    inputs = [Input("samples", "i16", (total,), -32767, 32767), window(FRAME)]
    targets = [Target("peers", 3), ONE_LAUNCH, NEAR_CUDA]
    peers = frameworks("spectrogram")
    return Row("spectrogram", FRAME, inputs, nodes, check_spectrogram, targets, peers)


def rows(total: int) -> Iterator[Row]:
    for n in powers_of_two():
        yield energy(total, n)
    yield spectrogram(total)
    for n in powers_of_two():
        yield filtering("filter", total, n, Target("peers", 2.7), ONE_LAUNCH, NEAR_CUDA)
    for n in powers_of_two():
        targets = Target("peers", 2.5), ONE_LAUNCH, NEAR_CUDA
        yield filtering("real_filter", total, n, *targets, real=True)
    yield filtering("filter_long", total, total // 16, Target("peers", 1.7), Target("launches", 3))
