"""Every row. A module's `rows(total)` yields rows of about `total` elements, family by family."""

import functools

from row import Row
from rows import (
    accuracy,
    algorithms,
    applications,
    factorisations,
    fusions,
    interfaces,
    overheads,
    pipelines,
    scans,
    sparse,
    transforms,
    tridiagonal,
    views,
)

FULL_TOTAL = 1 << 24
SMALL_TOTAL = 1 << 18


@functools.cache
def all_rows(total: int) -> dict[str, Row]:
    modules = (
        pipelines,
        applications,
        fusions,
        transforms,
        accuracy,
        views,
        tridiagonal,
        scans,
        factorisations,
        sparse,
        algorithms,
        overheads,
        interfaces,
    )
    return {row.name: row for module in modules for row in module.rows(total)}
