"""Graphs that can be called."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gpuops import _native
from gpuops._errors import InvalidError
from gpuops._frameworks import adapter_for, is_compiling
from gpuops._manifests import device_name
from gpuops._types import CUDA, HOST, NUMBERS, OPENCL, outline

_FORMATS = ("text", "json", "dot", "source", "ptx")
_serial_numbers = itertools.count(1)


def _matrix_parts(matrix: Any) -> Sequence[Any]:
    if isinstance(matrix, tuple) and len(matrix) == 3:
        return matrix
    if str(getattr(matrix, "layout", "")) == "torch.sparse_csr":
        return matrix.crow_indices(), matrix.col_indices(), matrix.values()
    if getattr(matrix, "format", "") == "csr" or type(matrix).__name__ == "BCSR":
        return matrix.indptr, matrix.indices, matrix.data
    raise InvalidError(
        f"a sparse input is a CSR matrix or (indptr, indices, values), not {type(matrix).__name__}"
        "; convert it with .tocsr() or .to_sparse_csr()"
    )


def flatten(is_sparse: Sequence[bool], values: list[Any]) -> list[Any]:
    """With each sparse matrix as its three arrays."""
    flat: list[Any] = []
    for value, sparse in zip(values, is_sparse, strict=True):
        flat += _matrix_parts(value) if sparse else (value,)
    return flat


def _changes(value: Any) -> int | None:
    """PyTorch counts a tensor's changes, unless it was made in inference mode."""
    return value._version if hasattr(value, "data_ptr") and not value.is_inference() else None


def _identity(value: Any) -> object:
    """A sparse tensor gives new objects for its parts each time, so tensors go by address."""
    if hasattr(value, "data_ptr"):
        return value.data_ptr(), value.is_conj(), value.is_neg()
    return repr(value) if isinstance(value, NUMBERS) else id(value)


@dataclass(frozen=True, slots=True)
class _Bound:
    """The last constants. They are held, so that no other array can be taken for one of them."""

    held: list[tuple[int, Any, Any]]  # Each one's port, value and count of changes.
    identities: list[Any]
    stamp: tuple[int, int]


class Graph:
    """A checked graph, for any shapes. Threads may share it, and it pickles as its JSON."""

    def __init__(self, text: str, name: str = "graph", device: str | None = None) -> None:
        """`device` is where host arrays are run; arrays on a GPU are run where they are."""
        self._source = text, name, device or ""
        ports = json.loads(_native.ports((text, name, "cpu")))
        declared = {port.get("matrix", port["name"]): "matrix" in port for port in ports["inputs"]}
        self.text = text
        self.name = name
        self.inputs: tuple[str, ...] = tuple(declared)
        self.outputs: tuple[str, ...] = tuple(ports["outputs"])
        self._ports = tuple(port["name"] for port in ports["inputs"])
        self._is_sparse = tuple(declared.values())
        self._constant_ports = [i for i, port in enumerate(ports["inputs"]) if port["constant"]]
        self._owner = next(_serial_numbers)
        self.refresh()

    def __repr__(self) -> str:
        return f"<gpuops.Graph {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, self._source

    def __call__(self, /, *values: Any, **named: Any) -> dict[str, Any]:
        """Takes the inputs in order or by name, and returns the caller's kind of array."""
        # Inputs that come in their order, as they mostly do, cost nothing to arrange.
        in_order = not values and tuple(named) == self.inputs
        ordered = [*named.values()] if in_order else self._order(values, named)
        if is_compiling():
            from gpuops.torch import _call_op

            outputs = _call_op(self._source, self._flatten(ordered))
        else:
            outputs = self._run(ordered)
        if len(outputs) == 1:
            return {self.outputs[0]: outputs[0]}
        return dict(zip(self.outputs, outputs, strict=True))

    def refresh(self) -> None:
        """Forgets the constant inputs. Call it after changing one in place."""
        self._bound = _Bound([(port, object(), None) for port in self._constant_ports], [], (0, 0))

    def explain(
        self,
        inputs: Mapping[str, Any] | None = None,
        *,
        target: str | None = None,
        format: Literal["text", "json", "dot", "source", "ptx"] = "text",
    ) -> str:
        """The launches for row-major inputs like these, or else like the declared ones, on the
        graph's device or on a `target` such as "sm_90", which need not be present."""
        values = None if inputs is None else self._flatten(self._order((), inputs))
        outlines = None if values is None else [outline(value) for value in values]
        kind, _, number = ("cuda:0" if target else device_name(self._source[2])).partition(":")
        memory = {"cuda": CUDA, "opencl": OPENCL, "cpu": HOST}[kind], int(number or 0)
        return _native.explain(self._source, outlines, memory, target, _FORMATS.index(format))[0]

    def _order(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> list[Any]:
        if not named and len(values) == len(self.inputs):
            return [*values]
        names = self.inputs[len(values) :]
        if len(values) + len(named) == len(self.inputs):
            ordered = [named[name] for name in names if name in named]
            if len(ordered) == len(names):
                return [*values, *ordered]
        given = [f"{len(values)} by position"] * bool(values) + list(named)
        raise TypeError(
            f"{self.name} takes {', '.join(self.inputs) or 'no inputs'}, "
            f"and was given {', '.join(given) or 'none'}"
        )

    def _flatten(self, values: list[Any]) -> list[Any]:
        return flatten(self._is_sparse, values) if len(self._ports) > len(values) else values

    def _run(self, values: list[Any]) -> list[Any]:
        """Takes a value for each input, or for each port."""
        if len(self._ports) > len(values):
            values = flatten(self._is_sparse, values)
        return adapter_for(*map(type, values))(self, values)

    def _constants(self, values: list[Any]) -> tuple[int, int]:
        """The owner and the version of the constants among the values."""
        bound = self._bound
        for port, value, changes in bound.held:
            if values[port] is not value or (changes is not None and changes != value._version):
                break
        else:
            return bound.stamp
        held = [(port, values[port], _changes(values[port])) for port in self._constant_ports]
        identities = [(_identity(value), changes) for _, value, changes in held]
        version = bound.stamp[1] if identities == bound.identities else next(_serial_numbers)
        bound = self._bound = _Bound(held, identities, (self._owner, version))
        return bound.stamp


def load(graph: str | os.PathLike[str] | Mapping[str, Any], *, device: str | None = None) -> Graph:
    """Reads a graph from a JSON file, or from what `json.load` gives for one."""
    if isinstance(graph, Mapping):
        return Graph(json.dumps(dict(graph)), device=device)
    try:
        return Graph(Path(graph).read_text("utf-8-sig"), Path(graph).name, device)
    except UnicodeDecodeError as error:
        raise InvalidError(f"{graph}: byte {error.start} is not UTF-8; a graph is JSON") from None
