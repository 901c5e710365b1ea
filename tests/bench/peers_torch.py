"""Pipelines in PyTorch. Powers are taken from real views, which Inductor can fuse."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from row import Array
from rows.applications import DIMS, RTOL, STEPS
from rows.pipelines import FRAME, HOP, POWER_FLOOR

USES_DEFAULT_STREAM = True


def power(frames: Any, window: Any) -> Any:
    parts = torch.view_as_real(torch.fft.rfft(frames * window))
    return torch.addcmul(parts[..., 0].square(), parts[..., 1], parts[..., 1])


def energy(x: Any, window: Any) -> Any:
    return power(x, window).cumsum(-1)


def spectrogram(samples: Any, window: Any) -> Any:
    return torch.log(power(samples.unfold(0, FRAME, HOP), window) + POWER_FLOOR)


def lup(a: Any) -> Any:
    return torch.linalg.lu(a).U


def solve(a: Any, b: Any) -> Any:
    return torch.linalg.solve_ex(a, b[..., None]).result[..., 0]


def welch(samples: Any, window: Any, sides: Any) -> Any:
    return power(samples.unfold(0, len(window), len(window) // 2), window).mean(0) * sides


def overlap_save(samples: Any, response: Any) -> Any:
    n, overlap = DIMS["overlap_save"]["n"], DIMS["overlap_save"]["taps"] - 1
    padded = torch.nn.functional.pad(samples, (overlap, -len(samples) % (n - overlap)))
    spectrum = torch.fft.rfft(padded.unfold(0, n, n - overlap)) * (response / n)
    return torch.fft.irfft(spectrum, norm="forward")[:, overlap:].reshape(-1)[: len(samples)]


def matched_filter(pulses: Any, response: Any) -> Any:
    parts = torch.view_as_real(torch.fft.ifft(torch.fft.fft(pulses) * response, norm="forward"))
    return torch.addcmul(parts[..., 0].square(), parts[..., 1], parts[..., 1]).argmax(-1)


def block_dct(image: Any, quanta: Any, basis: Any) -> Any:
    """A block is a row of 64, so that each transform is one matrix product."""
    blocks = image.reshape(len(image) // 8, 8, -1, 8).transpose(1, 2)
    restored = (torch.round(blocks.reshape(-1, 64) @ basis / quanta) * quanta) @ basis.T
    return restored.reshape(blocks.shape).transpose(1, 2).reshape(image.shape)


def turn(parts: Any, dt: Any) -> Any:
    real, imaginary = parts.unbind(-1)
    phase = dt * (real * real + imaginary * imaginary)
    cosine, sine = phase.cos(), phase.sin()
    return torch.stack([real * cosine - imaginary * sine, real * sine + imaginary * cosine], -1)


def split_step(u: Any, dt: Any, dispersion: Any, turn: Callable[..., Any] = turn) -> Any:
    dispersion = dispersion / len(dispersion)
    for _ in range(STEPS["split_step"]):
        spectrum = torch.fft.fft(torch.view_as_complex(turn(torch.view_as_real(u), dt)))
        u = torch.fft.ifft(spectrum.mul_(dispersion), norm="forward")
    return u


def newton_step(a: Any, b: Any, x: Any) -> Any:
    return solve(a + torch.diag_embed(3 * x * x), b + 2 * x**3)


def newton(a: Any, b: Any, x: Any, step: Callable[..., Any] = newton_step) -> Any:
    for _ in range(STEPS["newton"]):
        x = step(a, b, x)
    return x


compiled_split_step = functools.partial(split_step, turn=torch.compile(turn, dynamic=False))
compiled_newton = functools.partial(newton, step=torch.compile(newton_step, dynamic=False))


def graph_diffusion(indptr: Any, indices: Any, values: Any, scales: Any, u: Any) -> Any:
    """CG with Jacobi's preconditioner."""
    system = torch.sparse_csr_tensor(indptr, indices, values, (len(u), len(u)))
    for _ in range(STEPS["graph_diffusion"]):
        limit, residual, u = RTOL * float(u.norm()), u - system @ u, u.clone()
        direction = residual * scales
        product = residual @ direction
        while float(residual.norm()) > limit:
            image = system @ direction
            length = product / (direction @ image)
            u.addcmul_(direction, length)
            residual.addcmul_(image, length, value=-1)
            scaled = residual * scales
            product, before = residual @ scaled, product
            direction = scaled.addcmul_(direction, product / before)
    return u


def prepare(function: Callable[..., Any], compiled: bool, inputs: list[Array]) -> Callable[[], Any]:
    tensors = [torch.from_numpy(x).cuda() for x in inputs]
    call = torch.compile(function, dynamic=False, fullgraph=True) if compiled else function
    return lambda: call(*tensors)


def wait(_result: Any) -> None:
    torch.cuda.synchronize()


def to_host(result: Any) -> Any:
    return result.cpu().numpy()
