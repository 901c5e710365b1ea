"""The graph of energy.json, written as a function. It takes PyTorch, CuPy and JAX arrays too."""

from typing import Any

import numpy as np

import gpuops


@gpuops.fuse(constant="window")
def energy(x: Any, window: Any) -> Any:
    return gpuops.scan(gpuops.abs2(gpuops.rfft(x * window)))


x = np.random.default_rng(0).standard_normal((64, 1024), np.float32)
window = np.hanning(1024).astype(np.float32)
expected = np.cumsum(abs(np.fft.rfft(x * window)) ** 2, axis=-1)
print("matches NumPy:", np.allclose(energy(x, window), expected, rtol=1e-4, atol=1e-2))
print(energy.graph().text)
