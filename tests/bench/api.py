"""The part of gpuops.h that the benchmark uses."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Array,
    Structure,
    addressof,
    byref,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from pathlib import Path

import numpy as np

import row
from row import BenchError, RefusalError

INVALID = 2
MEMORY_HOST = 1
CODE_UINT = 1
KINDS = {0: "i", CODE_UINT: "u", 2: "f", 5: "c", 6: "b"}
TOPIC_DEVICE = 0


class Error(Structure):
    _fields_ = (("size", c_size_t), ("status", c_int), ("place", c_char_p), ("message", c_char_p))


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("memory", c_int32),
        ("device", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    def view(self, raw: row.Array) -> row.Array:
        """The start of the bytes `raw`, with this tensor's shape and type."""
        dtype = f"{KINDS[self.code]}{self.bits // 8}"
        return np.ndarray(self.extents(), dtype, raw.data)

    def nbytes(self) -> int:
        return int(math.prod(self.extents()) * self.bits // 8)

    def extents(self) -> list[int]:
        return [self.shape[axis] for axis in range(self.ndim)]


class Binding(Structure):
    _fields_ = (("name", c_char_p), ("tensor", Tensor), ("flags", c_uint64))


class Signature(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("inputs", POINTER(Binding)),
        ("outputs", POINTER(Binding)),
    )


class ContextOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_char_p),
        ("op_path", c_char_p),
        ("cache_directory", c_char_p),
    )


class PlanOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("binding_count", c_size_t),
        ("bindings", c_void_p),
        ("dimension_count", c_size_t),
        ("dimensions", c_void_p),
        ("flags", c_uint64),
        ("target", c_char_p),
        ("tuning", c_char_p),
        ("progress", c_void_p),
        ("user", c_void_p),
    )


class Counters(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("runs", c_uint64),
        ("launches", c_uint64),
        ("prepare_launches", c_uint64),
        ("transfers", c_uint64 * 4),
        ("workspace_bytes", c_uint64),
    )


class Span(Structure):
    _fields_ = (("name", c_char_p), ("kind", c_int), ("start", c_double), ("end", c_double))


def fallible(pointers: int) -> type:
    return CFUNCTYPE(POINTER(Error), *[c_void_p] * pointers)


def procedure(pointers: int) -> type:
    return CFUNCTYPE(None, *[c_void_p] * pointers)


class Api(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("abi_major", c_uint32),
        ("abi_minor", c_uint32),
        ("version", c_char_p),
        ("error_release", procedure(1)),
        ("text_release", procedure(1)),
        ("context_create", fallible(2)),
        ("context_release", procedure(1)),
        ("context_describe", CFUNCTYPE(POINTER(Error), c_void_p, c_int, c_void_p)),
        ("graph_parse", CFUNCTYPE(POINTER(Error), c_void_p, c_char_p, c_size_t, *[c_void_p] * 2)),
        ("graph_release", procedure(1)),
        ("graph_describe", c_void_p),
        ("graph_infer", c_void_p),
        ("signature_release", c_void_p),
        ("plan_create", fallible(3)),
        ("plan_release", procedure(1)),
        ("plan_signature", CFUNCTYPE(POINTER(Signature), c_void_p)),
        ("plan_workspace_bytes", c_void_p),
        ("plan_explain", c_void_p),
        ("runner_create", fallible(3)),
        ("runner_release", procedure(1)),
        ("runner_prepare", c_void_p),
        ("runner_run", fallible(3)),
        ("runner_wait", fallible(1)),
        ("runner_count", procedure(2)),
        ("runner_time", fallible(5)),
        ("tensor_allocate", fallible(2)),
        ("tensor_release", c_void_p),
        ("tensor_copy", fallible(3)),
    )

    def call(self, slot: str, *arguments: object) -> None:
        if error := getattr(self, slot)(*arguments):
            message = error.contents.message.decode(errors="replace")
            refused = error.contents.status == INVALID and slot in ("graph_parse", "plan_create")
            self.error_release(error)
            raise RefusalError(message) if refused else BenchError(message)

    def create(self, slot: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(slot, *arguments, byref(handle))
        return handle


def byte_tensor(nbytes: int, like: Tensor) -> Tensor:
    """The first `nbytes` of the memory of `like`."""
    shape = (c_int64 * 1)(nbytes)
    return Tensor(
        like.data, like.memory, like.device, 1, CODE_UINT, 8, 1, shape, None, like.byte_offset
    )


def host_tensor(array: row.Array) -> Tensor:
    return byte_tensor(array.nbytes, Tensor(array.ctypes.data, MEMORY_HOST))


class Context:
    """A device. It, its memory and its plans last as long as the process."""

    def __init__(self, library: Path, device: str, cache: str | None = None) -> None:
        get_api = CDLL(str(library.resolve())).gpuops_get_api
        get_api.restype = POINTER(Api)
        self.api: Api = get_api(1, 0).contents
        folder = None if cache is None else cache.encode()
        options = ContextOptions(sizeof(ContextOptions), device.encode(), None, folder)
        self.handle = self.api.create("context_create", byref(options))
        text = c_char_p()
        self.api.call("context_describe", self.handle, TOPIC_DEVICE, byref(text))
        self.device: dict[str, str] = json.loads(text.value or b"")
        self.api.text_release(text)

    def allocate(self, nbytes: int) -> Tensor:
        tensor = byte_tensor(nbytes, Tensor())
        self.api.call("tensor_allocate", self.handle, byref(tensor))
        return tensor

    def upload(self, to: Tensor, array: row.Array) -> None:
        self._copy(byte_tensor(array.nbytes, to), host_tensor(array))

    def download(self, array: row.Array, source: Tensor) -> None:
        self._copy(host_tensor(array), byte_tensor(array.nbytes, source))

    def _copy(self, to: Tensor, source: Tensor) -> None:
        self.api.call("tensor_copy", self.handle, byref(to), byref(source))


class Plan:
    def __init__(
        self, context: Context, graph_text: str, tuning: str = "", on_host: "Plan | None" = None
    ) -> None:
        """With `on_host`, a plan of the same graph, every tensor is bound in host memory."""
        self.api = context.api
        text = graph_text.encode()
        graph = self.api.create("graph_parse", context.handle, text, len(text), b"graph")
        options = PlanOptions(sizeof(PlanOptions), tuning=tuning.encode() or None)
        if on_host:
            bindings = (Binding * len(on_host.ports))(*on_host.ports)
            for binding in bindings:
                binding.tensor.memory, binding.tensor.device = MEMORY_HOST, 0
            options.binding_count, options.bindings = len(bindings), addressof(bindings)
        self.handle = self.api.create("plan_create", graph, byref(options))
        self.signature: Signature = self.api.plan_signature(self.handle).contents
        self.output: Tensor = self.signature.outputs[0].tensor
        self.outputs: list[Binding] = self.signature.outputs[: self.signature.output_count]
        self.ports: list[Binding] = (
            self.signature.inputs[: self.signature.input_count] + self.outputs
        )

    @contextmanager
    def runner(self, inputs: list[Tensor], outputs: list[Tensor]) -> Iterator["Runner"]:
        """A runner on the default stream, over the memory of these tensors."""
        handle = self.api.create("runner_create", self.handle, None)
        try:
            bound_inputs = bind(self.signature.inputs[: len(inputs)], inputs)
            yield Runner(self.api, handle, bound_inputs, bind(self.outputs, outputs))
        finally:
            self.api.runner_release(handle)


def bind(bindings: list[Binding], memories: list[Tensor]) -> Array[Tensor]:
    tensors = (Tensor * len(bindings))(*(binding.tensor for binding in bindings))
    for tensor, memory in zip(tensors, memories, strict=True):
        tensor.data, tensor.byte_offset = memory.data, memory.byte_offset
    return tensors


class Runner:
    def __init__(
        self, api: Api, handle: c_void_p, inputs: Array[Tensor], outputs: Array[Tensor]
    ) -> None:
        self.api, self.handle, self.inputs, self.outputs = api, handle, inputs, outputs

    def run(self) -> None:
        self.api.call("runner_run", self.handle, self.inputs, self.outputs)

    def wait(self) -> None:
        self.api.call("runner_wait", self.handle)

    def counters(self) -> Counters:
        counters = Counters(sizeof(Counters))
        self.api.runner_count(self.handle, byref(counters))
        return counters

    def timed_run(self) -> float:
        """Microseconds from the start of the first step to the end of the last."""
        spans, count = POINTER(Span)(), c_size_t()
        tensors = self.inputs, self.outputs
        self.api.call("runner_time", self.handle, *tensors, byref(spans), byref(count))
        return float(spans[count.value - 1].end - spans[0].start)
