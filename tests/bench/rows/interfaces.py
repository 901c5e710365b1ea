"""One pipeline, small and large, through each interface of the Python package."""

from collections.abc import Iterator

from row import Row, Target
from rows import pipelines

HOST_MICROSECONDS = 15
# The first word is the framework.
ON_DEVICE = "torch", "torch_fused", "torch_op", "cupy", "jax", "jax_jit"
ON_HOST = "numpy", "onnxruntime"


def through(interface: str, family: str, total: int, targets: list[Target]) -> Row:
    row = pipelines.energy(total, 1024)
    return Row(family, interface, row.inputs, row.nodes, row.check, targets, measures="interface")


def rows(total: int) -> Iterator[Row]:
    for interface in ON_DEVICE:
        yield through(interface, "call_small", 4096, [Target("us", HOST_MICROSECONDS)])
    for interface in ON_HOST:
        yield through(interface, "call_small_waited", 4096, [])
    for interface in ON_DEVICE + ON_HOST:
        yield through(interface, "call_large", total, [Target("peers", 1 / 1.05)])
