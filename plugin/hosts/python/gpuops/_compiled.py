"""What stands in for tracing while torch.compile reads the package's code."""

from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from gpuops import _fusing, _operations
from gpuops._graph import flatten
from gpuops._tracing import pack
from gpuops.torch import _call_op


def _fixed(value: Any) -> Any:
    """A symbolic number becomes its value, and the compiled code is then for that value."""
    if isinstance(value, (tuple, list)):
        return tuple(_fixed(x) for x in value)
    return guard_scalar(value) if isinstance(value, (int, float)) else value


@torch.compiler.assume_constant_result
def _trace(token: str, key: Any) -> Any:
    fused = _fusing.BY_TOKEN.get(token)
    graph, form = fused._trace(key) if fused else _operations.trace_alone(*key)
    return graph._source, graph._is_sparse, form


def call(token: str, key: Any, values: list[Any]) -> Any:
    source, is_sparse, form = _trace(token, _fixed(key))
    return pack(form, _call_op(source, flatten(is_sparse, values)))
