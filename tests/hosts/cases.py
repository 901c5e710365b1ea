"""Graphs and references that the tests of every framework share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gpuops

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
HAS_CUDA = any(device["kind"] == "cuda" for device in gpuops.devices())
needs_cuda = pytest.mark.skipif(not HAS_CUDA, reason="there is no CUDA device")
CUDA = pytest.param("cuda", marks=needs_cuda)


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(dtype)


def on_host(x):
    return x.detach().cpu().numpy() if hasattr(x, "cpu") else x.get() if hasattr(x, "get") else x


def assert_close(result, expected, tolerance=1e-5):
    result, expected = np.asarray(on_host(result)), np.asarray(on_host(expected))
    assert result.shape == expected.shape
    assert np.linalg.norm(result - expected) <= tolerance * np.linalg.norm(expected)


def energy_graph(**options):
    return gpuops.load(EXAMPLES / "energy.json", **options)


def energy(x, window):
    return np.cumsum(abs(np.fft.rfft(on_host(x) * on_host(window))) ** 2, axis=-1)


@gpuops.fuse(constant="taps")
def convolve(x, taps, gain=1):
    """The spectrum of the taps depends on a constant alone."""
    return gpuops.irfft(gpuops.rfft(x) * gpuops.rfft(taps), n=x.shape[-1]) * gain


def convolution(x, taps):
    return np.fft.irfft(np.fft.rfft(on_host(x)) * np.fft.rfft(on_host(taps)), x.shape[-1])


@gpuops.fuse
def two_passes(x):
    """On a GPU it is two launches, with a workspace between them."""
    return gpuops.scan(gpuops.scan(x), axis=-2)


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


# Functions of a matrix and a vector, and whether all their examples can be one run.
VECTORIZABLE = {
    "rows": (lambda x, w: gpuops.scan(x * w), True),
    "first axis": (lambda x, w: gpuops.scan(x * w + gpuops.index(0), axis=0), True),
    "reduced": (lambda x, w: gpuops.reduce(x * w, axes=(0, 1)), True),
    "sizes": (lambda x, w: x * w / x.shape[-1], True),
    "ranks differ": (lambda x, w: x * w * gpuops.reduce(x * w), False),
    "reshaped": (lambda x, w: gpuops.reshape(x * w, (2, -1)), False),
    "random": (lambda x, w: x * w * gpuops.random(7, like=x * w), False),
}
