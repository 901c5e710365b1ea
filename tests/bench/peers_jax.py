"""Pipelines in JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.fft
import numpy as np
from jax import lax

from row import Array
from rows.applications import DIMS, RTOL, STEPS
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


def welch(samples: Any, window: Any, sides: Any) -> Any:
    halves = samples.reshape(-1, len(window) // 2)
    return power(jnp.concatenate([halves[:-1], halves[1:]], axis=1), window).mean(0) * sides


def overlap_save(samples: Any, response: Any) -> Any:
    overlap = DIMS["overlap_save"]["taps"] - 1
    hop = DIMS["overlap_save"]["n"] - overlap
    hops = jnp.pad(samples, (hop, -len(samples) % hop)).reshape(-1, hop)
    blocks = jnp.concatenate([hops[:-1, -overlap:], hops[1:]], axis=1)
    return jnp.fft.irfft(jnp.fft.rfft(blocks) * response)[:, overlap:].ravel()[: len(samples)]


def matched_filter(pulses: Any, response: Any) -> Any:
    correlation = jnp.fft.ifft(jnp.fft.fft(pulses) * response)
    return jnp.argmax(correlation.real**2 + correlation.imag**2, axis=-1)


def block_dct(image: Any, quanta: Any, basis: Any) -> Any:
    """A block is a row of 64, so that each transform is one matrix product."""
    blocks = image.reshape(len(image) // 8, 8, -1, 8).swapaxes(1, 2)
    spectrum = jnp.matmul(blocks.reshape(-1, 64), basis, precision="highest")
    restored = jnp.matmul(jnp.round(spectrum / quanta) * quanta, basis.T, precision="highest")
    return restored.reshape(blocks.shape).swapaxes(1, 2).reshape(image.shape)


def poisson(source: Any, eigenvalues: Any) -> Any:
    divisors = eigenvalues[:, None] + eigenvalues
    return jax.scipy.fft.idctn(jnp.where(divisors == 0, 0, jax.scipy.fft.dctn(source) / divisors))


def explicit_rows(u: Any, r: Any) -> Any:
    padded = jnp.pad(u, ((0, 0), (1, 1)))
    return u + r * (padded[:, :-2] - 2 * u + padded[:, 2:])


def implicit_rows(rhs: Any, r: Any) -> Any:
    side = jnp.broadcast_to(-r, rhs.shape)
    lower, upper = side.at[:, 0].set(0), side.at[:, -1].set(0)
    return lax.linalg.tridiagonal_solve(lower, 1 - 2 * side, upper, rhs[..., None])[..., 0]


def adi_heat(start: Any, r: Any) -> Any:
    def half_step(u: Any) -> Any:
        return implicit_rows(explicit_rows(u, r).T, r)

    return lax.fori_loop(0, STEPS["adi_heat"], lambda _, u: half_step(half_step(u)), start)


def crank_nicolson(start: Any, r: Any) -> Any:
    steps = STEPS["crank_nicolson"]
    return lax.fori_loop(0, steps, lambda _, u: implicit_rows(explicit_rows(u, r), r), start)


def split_step(start: Any, dt: Any, dispersion: Any) -> Any:
    def step(_: Any, u: Any) -> Any:
        phase = dt * (u.real**2 + u.imag**2)
        turned = u * lax.complex(jnp.cos(phase), jnp.sin(phase))
        return jnp.fft.ifft(jnp.fft.fft(turned) * dispersion)

    return lax.fori_loop(0, STEPS["split_step"], step, start)


def newton(a: Any, b: Any, guess: Any) -> Any:
    def step(_: Any, x: Any) -> Any:
        jacobian = a + jnp.eye(x.shape[-1]) * (3 * x * x)[..., None]
        return jnp.linalg.solve(jacobian, (b + 2 * x**3)[..., None])[..., 0]

    return lax.fori_loop(0, STEPS["newton"], step, guess)


def graph_diffusion(indices: Any, values: Any, scales: Any, start: Any) -> Any:
    """CG with Jacobi's preconditioner. Rows are padded to one length, which XLA fuses."""

    def multiply(x: Any) -> Any:
        return (values * x[indices]).sum(0)

    def step(_: Any, u: Any) -> Any:
        return jax.scipy.sparse.linalg.cg(multiply, u, u, tol=RTOL, M=lambda r: r * scales)[0]

    return lax.fori_loop(0, STEPS["graph_diffusion"], step, start)


def prepare(function: Callable[..., Any], compiled: bool, inputs: list[Array]) -> Callable[[], Any]:
    arrays = jax.device_put(inputs, jax.devices("gpu")[0])
    call = jax.jit(function) if compiled else function
    return lambda: call(*arrays)


def wait(result: Any) -> None:
    result.block_until_ready()


def to_host(result: Any) -> Array:
    return np.asarray(result)
