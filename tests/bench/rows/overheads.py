"""The host's time in a run, and the time to plan."""

from collections.abc import Iterator
from dataclasses import replace

from row import Row, Target
from rows import pipelines, transforms, tridiagonal

COLD_MICROSECONDS_PER_STAGE = 500_000
CACHED_MICROSECONDS = 10_000
HOST_MICROSECONDS = 5


def examples(total: int) -> list[tuple[Row, int]]:
    """Rows, with their numbers of row stages."""
    return [
        (transforms.transform("fft", "fft", total, 1024), 1),
        (pipelines.filtering("filter", total, 4096), 2),
        (pipelines.energy(total, 1024), 2),
        (tridiagonal.solve("tridiag", total, 1024, []), 1),
    ]


def overhead(family: str, row: Row, microseconds: float) -> Row:
    targets = [Target("us", microseconds)]
    return Row(family, row.family, row.inputs, row.nodes, row.check, targets)


def rows(total: int) -> Iterator[Row]:
    for row, _ in examples(4096):
        yield replace(overhead("host_time", row, HOST_MICROSECONDS), measures="host")
    for row, stages in examples(total):
        cold = overhead("plan_cold", row, stages * COLD_MICROSECONDS_PER_STAGE)
        yield replace(cold, measures="cold plan")
    for row, _ in examples(total):
        yield replace(overhead("plan_cached", row, CACHED_MICROSECONDS), measures="cached plan")
