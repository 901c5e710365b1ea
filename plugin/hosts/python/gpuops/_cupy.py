"""Runs graphs on CuPy arrays."""

import functools
import operator
from typing import TYPE_CHECKING, Any

import cupy

from gpuops import _native, _numpy
from gpuops._types import Layout

if TYPE_CHECKING:
    from gpuops._graph import Graph

_NO_SYNCHRONIZATION = -1


def _maker(layout: Layout, _card: int) -> Any:
    return functools.partial(cupy.ndarray, layout[0], _numpy.dtype_of(layout[1]))


_FRAMEWORK = _maker, operator.attrgetter("data.ptr"), cupy.cuda.get_current_stream
_current_card = cupy.cuda.runtime.getDevice


def run(graph: "Graph", values: list[Any]) -> list[Any]:
    exported, card = [], -1
    for value in values:
        if isinstance(value, cupy.ndarray):
            card = value.data.device_id
            exported.append(value.__dlpack__(stream=_NO_SYNCHRONIZATION))
        else:
            exported.append(_numpy.export(value))
    if card != _current_card():
        with cupy.cuda.Device(card):
            return run(graph, values)
    return _native.run(graph._source, exported, _FRAMEWORK, graph._constants(values))
