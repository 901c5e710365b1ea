"""Chooses who runs a call, by the kinds of its arrays. No framework is imported for nothing."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

from gpuops._errors import InvalidError

# The framework's module and class, and the adapter's module and function.
_FRAMEWORKS = (
    ("dask.array", "Array", "gpuops._dask", "run"),
    ("torch", "Tensor", "gpuops.torch", "_run"),
    ("jax", "Array", "gpuops._jax", "run"),
    ("jax.core", "Tracer", "gpuops._jax", "run"),
    ("cupy", "ndarray", "gpuops._cupy", "run"),
)


@functools.lru_cache(1024)
def adapter_for(*kinds: type) -> Callable[[Any, list[Any]], list[Any]]:
    adapters = {
        adapter: function
        for module, name, adapter, function in _FRAMEWORKS
        if any(issubclass(kind, getattr(sys.modules.get(module), name, ())) for kind in kinds)
    }
    if len(adapters) > 1 and "gpuops._dask" not in adapters:
        names = " and ".join(adapter.split(".")[1].lstrip("_") for adapter in adapters)
        raise InvalidError(f"a call has arrays of both {names}; convert them with from_dlpack")
    adapter, function = next(iter(adapters.items()), ("gpuops._numpy", "run"))
    run: Callable[[Any, list[Any]], list[Any]] = getattr(importlib.import_module(adapter), function)
    return run


def is_compiling() -> bool:
    """Whether torch.compile is reading this code, and not running it."""
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_dynamo_compiling()
