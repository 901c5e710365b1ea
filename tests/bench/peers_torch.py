"""Pipelines in PyTorch. Powers are taken from real views, which Inductor can fuse."""

from collections.abc import Callable
from typing import Any

import torch

from row import Array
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


def prepare(function: Callable[..., Any], compiled: bool, inputs: list[Array]) -> Callable[[], Any]:
    tensors = [torch.from_numpy(x).cuda() for x in inputs]
    call = torch.compile(function, dynamic=False, fullgraph=True) if compiled else function
    return lambda: call(*tensors)


def wait(_result: Any) -> None:
    torch.cuda.synchronize()


def to_host(result: Any) -> Any:
    return result.cpu().numpy()
