"""The error of each way of running a transform, beside that of SciPy's pocketfft."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy.fft

from checks import compare
from row import Array, HostPeer, Input, Judge, Row, Target, batch_shape, node
from rows.transforms import COMPLEX

ELEMENTS = 1 << 16
CASES = (
    *(("fft", None, n) for n in (16, 1024, 1000, 4095, 47, 1009, 4093, 65536, 1 << 20, 100003)),
    ("rfft", None, 4096),
    ("irfft", None, 999),
    ("dct", 1, 513),
    ("dct", 2, 1024),
    ("dst", 3, 1000),
    ("dct", 4, 255),
)


def in_long_double(function: Callable[[Array], Array], x: Array) -> Judge:
    return compare(function(x.astype(np.promote_types(x.dtype, np.longdouble))), lambda y: y)


def rows(total: int) -> Iterator[Row]:
    for real in COMPLEX:
        for op, kind, n in (case for case in CASES if case[2] <= total):
            options = {"type": kind, "n": n} if kind else {"n": n}
            function = partial(getattr(scipy.fft, op), **options)
            shape = batch_shape(max(ELEMENTS, n), n // 2 + 1 if op == "irfft" else n)
            yield Row(
                f"accuracy/{real}",
                f"{op}{kind or ''}/{n}",
                [Input("x", COMPLEX[real] if op in ("fft", "irfft") else real, shape)],
                [node(op, "x", "y", **options)],
                partial(in_long_double, function),
                [Target("error", 2)],
                scipy=HostPeer(function, 3),
            )
