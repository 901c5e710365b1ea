from typing import Any

from gpuops._types import Framework, Layout, Source

# inputs.h lists what may be in `inputs`.

def run(
    source: Source, inputs: list[Any], framework: Framework, constants: tuple[int, int], /
) -> list[Any]:
    """Enqueues a run on the current stream of the CUDA inputs or, with none, runs and waits.

    `constants` is their owner and their version; version 0 is prepared on every run."""

def describe(device: str, topic: int, /) -> str: ...
def ports(source: Source, /) -> str: ...
def infer(source: Source, inputs: list[Any], /) -> list[Layout]: ...
def explain(
    source: Source,
    inputs: list[Any] | None,
    memory: tuple[int, int],
    target: str | None,
    format: int,
    /,
) -> tuple[str, int]:
    """The explanation of a plan that is not compiled, and the bytes of its workspace."""

def wait() -> None: ...
def trim(most: int, /) -> int: ...
def forked() -> None: ...
