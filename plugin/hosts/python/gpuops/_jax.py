"""Runs graphs on JAX arrays and tracers, through the XLA FFI handler."""

import ctypes
import functools
import struct
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from gpuops import _batching, _native, _numpy
from gpuops._errors import raise_status, refuse_gradient
from gpuops._types import BOOL, COMPLEX, CUDA, FLOAT, INT, NAMES, NUMBERS, Source, outline

if TYPE_CHECKING:
    from gpuops._graph import Graph

_WORKSPACE_ALIGNMENT = 256
# The fields of the handler's `struct number`.
Number = tuple[int, ...]

_handler = ctypes.CDLL(str(Path(__file__).with_name("libgpuops_xla.so")))
_handler.gpuops_xla_trim.restype = ctypes.c_size_t
jax.ffi.register_ffi_target("gpuops", jax.ffi.pycapsule(_handler.gpuops_xla_host), "cpu")
jax.ffi.register_ffi_target("gpuops", jax.ffi.pycapsule(_handler.gpuops_xla_cuda), "CUDA")


def wait() -> None:
    jax.block_until_ready(jax.live_arrays())
    message = ctypes.create_string_buffer(2048)
    if status := _handler.gpuops_xla_wait(message, ctypes.c_size_t(len(message))):
        raise_status(status, message.value)


def trim(most: int) -> int:
    return int(_handler.gpuops_xla_trim(ctypes.c_size_t(most)))


def _encode(place: int, value: complex) -> Number:
    if isinstance(value, int):
        return place, *((BOOL, 8) if isinstance(value, bool) else (INT, 64)), int(value), 0
    words = struct.unpack("qq", struct.pack("dd", value.real, value.imag))
    return place, *((FLOAT, 64) if isinstance(value, float) else (COMPLEX, 128)), *words


def _merge(arrays: Any, numbers: tuple[Number, ...]) -> list[Any]:
    values = list(arrays)
    for place, code, _, *words in numbers:
        real, imaginary = struct.unpack("dd", struct.pack("qq", *words))
        kinds = {BOOL: bool(words[0]), INT: words[0], FLOAT: real}
        values.insert(place, kinds.get(code, complex(real, imaginary)))
    return values


def _narrow_weak(arrays: Any) -> list[Any]:
    """A number that `jit` has traced must not widen a tensor, though it is now one itself."""
    strong = [x.dtype for x in arrays if not x.weak_type]
    if not strong or any(dtype in (np.float64, np.complex128) for dtype in strong):
        return list(arrays)
    narrow = {"float64": np.float32, "complex128": np.complex64}
    return [x.astype(narrow[x.dtype.name]) if x.dtype.name in narrow else x for x in arrays]


def _workspace_bytes(source: Source, outlines: list[Any]) -> int:
    """With less than it needs, as on the CPU platform, the handler keeps a workspace itself."""
    if jax.default_backend() != "gpu":
        return 0
    _, size = _native.explain((*source[:2], "cuda:0"), outlines, (CUDA, 0), None, 0)
    return size and size + _WORKSPACE_ALIGNMENT


def _call_handler(source: Source, numbers: tuple[Number, ...], *arrays: Any) -> list[Any]:
    outlines = [outline(x) for x in _merge(arrays, numbers)]
    layouts = [(shape, NAMES[element]) for shape, element in _native.infer(source, outlines)]
    layouts.append(((_workspace_bytes(source, outlines),), "uint8"))
    attributes: dict[str, Any] = dict(zip(("graph", "name", "device"), source, strict=True))
    if numbers:
        attributes["numbers"] = np.array(numbers, np.int64).ravel()
    dtypes = [jax.dtypes.canonicalize_dtype(dtype) for _, dtype in layouts]
    # Counts and indices are i64, whether or not JAX has been allowed that type.
    with jax.enable_x64(True):
        results = [jax.ShapeDtypeStruct(shape, dtype) for shape, dtype in layouts]
        outputs = jax.ffi.ffi_call("gpuops", results)(*arrays, **attributes)
        return [x.astype(dtype) for x, dtype in zip(outputs[:-1], dtypes, strict=False)]


def _call_batch(
    source: Source, numbers: tuple[Number, ...], _size: int, in_batched: list[bool], *arrays: Any
) -> tuple[list[Any], list[bool]]:
    values, batched = _merge(arrays, numbers), list(in_batched)
    for place, *_ in numbers:
        batched.insert(place, False)
    if vectorized := _batching.vectorize(source, [outline(x) for x in values], batched):
        return vectorized.apply(_call, values)

    def call_one(example: list[Any]) -> list[Any]:
        return _call(source, [v if x is None else x for x, v in zip(example, values, strict=True)])

    outputs = jax.lax.map(
        call_one, [x if b else None for x, b in zip(values, batched, strict=True)]
    )
    return outputs, [True] * len(outputs)


@functools.lru_cache(256)
def _function(source: Source, numbers: tuple[Number, ...]) -> Callable[..., list[Any]]:
    batchable = jax.custom_batching.custom_vmap(lambda *x: _call_handler(source, numbers, *x))
    batchable.def_vmap(functools.partial(_call_batch, source, numbers))
    guarded = jax.custom_jvp(lambda *arrays: batchable(*arrays))
    way_out = "put its inputs through jax.lax.stop_gradient, or wrap it in jax.custom_vjp"
    guarded.defjvp(lambda _primals, _tangents: refuse_gradient(source[1], way_out))

    def gpuops_graph(*arrays: Any) -> list[Any]:
        outputs: list[Any] = guarded(*_narrow_weak(arrays))
        return outputs

    jitted: Callable[..., list[Any]] = jax.jit(gpuops_graph)
    return jitted


def _call(source: Source, values: list[Any]) -> list[Any]:
    arrays, numbers = [], []
    for place, value in enumerate(values):
        if isinstance(value, NUMBERS):
            numbers.append(_encode(place, value))
        else:
            arrays.append(value if hasattr(value, "aval") else _numpy.as_array(value))
    return _function(source, tuple(numbers))(*arrays)


def run(graph: "Graph", values: list[Any]) -> list[Any]:
    return _call(graph._source, values)
