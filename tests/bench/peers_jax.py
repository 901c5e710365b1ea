"""Pipelines in JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from row import Array
from rows.pipelines import FRAME, HOP, POWER_FLOOR

USES_DEFAULT_STREAM = False


def power(frames: Any, window: Any) -> Any:
    spectrum = jnp.fft.rfft(frames * window)
    return spectrum.real**2 + spectrum.imag**2


def energy(x: Any, window: Any) -> Any:
    return jnp.cumsum(power(x, window), axis=-1)


def spectrogram(samples: Any, window: Any) -> Any:
    """Frames are joined from slices, which XLA fuses, rather than gathered."""
    hops, overlap = samples.reshape(-1, HOP), FRAME // HOP
    count = len(hops) - overlap + 1
    frames = jnp.concatenate([hops[i : i + count] for i in range(overlap)], axis=1)
    return jnp.log(power(frames, window) + POWER_FLOOR)


def prepare(function: Callable[..., Any], compiled: bool, inputs: list[Array]) -> Callable[[], Any]:
    arrays = jax.device_put(inputs, jax.devices("gpu")[0])
    call = jax.jit(function) if compiled else function
    return lambda: call(*arrays)


def wait(result: Any) -> None:
    result.block_until_ready()


def to_host(result: Any) -> Array:
    return np.asarray(result)
