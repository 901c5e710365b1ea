"""Finds whether a graph treats an axis as a batch: whether slices along it can be run apart.

The axis is given a size that no other has, and the library infers the shape of every tensor, which
shows where the axis goes. Whatever is in doubt is not a batch."""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from gpuops import _native
from gpuops._errors import InvalidError
from gpuops._manifests import manifests
from gpuops._types import Node, Source

Shape = tuple[int, ...]
Shapes = dict[str, Shape]

_WORD = re.compile(r"\b[A-Za-z_]\w*")
_POSITION = re.compile(r"\b(index|size|fftfreq)\s*\(([^()]*)\)?")
# Their axes only say where elements go.
_REARRANGERS = ("transpose", "stack")


def _names(ports: Any) -> list[str]:
    if isinstance(ports, str):
        return [ports]
    parts = (
        [x for key, x in ports.items() if key != "comment"] if isinstance(ports, dict) else ports
    )
    return [name for part in parts for name in _names(part)]


def _unrolled(nodes: list[Node]) -> Iterator[Node]:
    """With each loop as one of its steps."""
    for node in nodes:
        if "nodes" not in node:
            yield node
            continue
        ports = {
            key: {name: x for name, x in node.get(key, {}).items() if name != "comment"}
            for key in ("in", "carry", "out", "collect")
        }
        copies = ports["in"] | {x: ports["carry"][name] for name, x in ports["out"].items()}
        copies |= {node["counter"]: "0"} if "counter" in node else {}
        yield from ({"op": "map", "expr": x, "out": name} for name, x in copies.items())
        yield from _unrolled(node["nodes"])
        for name, x in ports["collect"].items():
            yield {"op": "stack", "in": [name], "axis": 0, "out": x}


def _axes(node: Node) -> list[Any] | None:
    """None for an op that has no such parameter."""
    parameters = {x["name"]: x for x in manifests()[node["op"]].get("parameters", [])}
    if "axis" not in parameters and "axes" not in parameters:
        return None
    given = node.get("axes", node.get("axis", parameters.get("axis", {}).get("default", -1)))
    return given if isinstance(given, list) else [given]


def _probed(node: Node, number: int) -> Node:
    """An op without axes shows which ones it works on by the outputs that lack them."""
    if _axes(node) is not None:
        return node
    ports = [port["name"] for port in manifests()[node["op"]]["outputs"]]
    taken = node["out"] if isinstance(node["out"], dict) else {ports[0]: node["out"]}
    return node | {"out": {port: f"probe {number} {port}" for port in ports} | taken}


class _Probe:
    """A graph, as one that gives every tensor."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.document = json.loads(source[0])
        self.inputs = [port["name"] for port in json.loads(_native.ports(source))["inputs"]]

    def changed_source(self) -> Source:
        return json.dumps(self.document), self.source[1], self.source[2]

    def nodes(self) -> list[Node]:
        return [_probed(x, i) for i, x in enumerate(_unrolled(self.document.get("nodes", [])))]

    def shapes(self, outlines: list[Any]) -> Shapes:
        nodes = self.nodes()
        names = [name for node in nodes for name in _names(node["out"])]
        text = json.dumps(self.document | {"nodes": nodes, "outputs": names or self.inputs})
        layouts = _native.infer((text, self.source[1], self.source[2]), outlines)
        shapes = [x[0] if isinstance(x, tuple) else () for x in outlines] + [x[0] for x in layouts]
        return dict(zip(self.inputs + names, shapes, strict=False))

    def batch_axes(self, outlines: list[Any], marked: dict[int, int]) -> dict[str, int] | None:
        """Where the axis is in each tensor that has it."""
        taken = {size for shape in self.shapes(outlines).values() for size in shape}
        size = next(n for n in itertools.count(1009) if n not in taken)
        outlines = list(outlines)
        for index, axis in marked.items():
            shape = outlines[index][0]
            outlines[index] = (*shape[:axis], size, *shape[axis + 1 :]), *outlines[index][1:]
        _native.infer(self.changed_source(), outlines)
        shapes = self.shapes(outlines)
        if not all(_keeps_batch(node, shapes, size) for node in self.nodes()):
            return None
        return {name: shape.index(size) for name, shape in shapes.items() if size in shape}


def _operands(node: Node, shapes: Shapes) -> list[Shape]:
    names = _names(node.get("in", [])) + _names(node.get("like", []))
    return [shapes[x] for x in names + _WORD.findall(node.get("expr", "")) if x in shapes]


def _keeps_batch(node: Node, shapes: Shapes, size: int) -> bool:
    operands, results = _operands(node, shapes), [shapes[x] for x in _names(node["out"])]
    batched = [shape for shape in operands if size in shape]
    if not batched:
        return True
    if node["op"] == "random" or any(shape.count(size) != 1 for shape in results):
        return False
    if node["op"] in _REARRANGERS:
        return True
    kind, rank = manifests()[node["op"]]["kind"], max(map(len, operands))
    if kind == "view" and "shape" in node:
        return len({math.prod(x[: x.index(size)]) for x in batched + results}) == 1
    axes = _axes(node) or ([] if kind == "element" else [-1])
    if "expr" in node:
        rank = len(results[0])
        axes = [_literal(axis) for _, axis in _POSITION.findall(node["expr"])]
    places = {x.index(size) - len(x) for x in batched + [x for x in results if len(x) == rank]}
    return all(isinstance(x, int) and x not in places and x - rank not in places for x in axes)


def _literal(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\s*-?\d+\s*", text) else None


@dataclass(frozen=True)
class Batch:
    source: Source  # Takes any size for the axis.
    axes: list[int | None]  # For each output.


def find_batch(source: Source, outlines: list[Any], marked: dict[int, int]) -> Batch | None:
    """`marked` says where the axis is, in each input that has it."""
    probe = _Probe(source)
    document = probe.document
    dimensions = [x for x in document.get("dims", {}).values() if isinstance(x, str)]
    used = set(_WORD.findall(json.dumps([document.get("nodes", []), dimensions])))
    for index, axis in marked.items():
        declared = document["inputs"].get(probe.inputs[index])
        if declared is None:  # A part of a sparse matrix.
            return None
        shape, from_end = declared.get("shape", []), axis - len(outlines[index][0])
        if len(shape) >= -from_end and shape[from_end] != "...":
            if shape[from_end] in used:
                return None
            shape[from_end] = f"any_size_{index}_{axis}"
    try:
        axes = probe.batch_axes(outlines, marked)
    except InvalidError:
        return None
    if axes is None:
        return None
    return Batch(probe.changed_source(), [axes.get(name) for name in document["outputs"]])


@dataclass(frozen=True)
class Vectorized:
    """A graph that takes a whole batch. Shapes are None for what has no batch axis."""

    source: Source
    input_shapes: list[Shape | None]
    output_shapes: list[Shape | None]

    def apply(
        self, call: Callable[[Source, list[Any]], list[Any]], values: list[Any]
    ) -> tuple[list[Any], list[bool]]:
        outputs = call(self.source, _reshaped(values, self.input_shapes))
        return _reshaped(outputs, self.output_shapes), [x is not None for x in self.output_shapes]


def _reshaped(values: list[Any], shapes: list[Shape | None]) -> list[Any]:
    return [x if s is None else x.reshape(s) for x, s in zip(values, shapes, strict=True)]


def _count_axes_from_end(node: Node, shapes: Shapes) -> None:
    def from_end(axis: Any) -> Any:
        if not isinstance(axis, int):
            raise InvalidError("the axis is an expression")
        return axis if axis < 0 else axis - rank

    by_result = "expr" in node or node["op"] == "stack"
    rank = max(map(len, _operands(node, shapes)), default=0)
    rank = len(shapes[_names(node["out"])[0]]) if by_result else rank
    for key in {"axis", "axes"} & set(node):
        axes = node[key]
        node[key] = [from_end(x) for x in axes] if isinstance(axes, list) else from_end(axes)
    if "expr" in node:
        node["expr"] = _POSITION.sub(lambda x: f"{x[1]}({from_end(_literal(x[2]))})", node["expr"])


def vectorize(source: Source, outlines: list[Any], batched: list[bool]) -> Vectorized | None:
    """The batched inputs have a new first axis. None if examples must be run one by one."""
    marked = {index: 0 for index, is_batched in enumerate(batched) if is_batched}
    count = outlines[next(iter(marked))][0][0]
    example = [(x[0][1:], *x[1:]) if i in marked else x for i, x in enumerate(outlines)]
    results = [(count, *shape) for shape, _ in _native.infer(source, example)]
    probe = _Probe(source)
    try:
        shapes = probe.shapes(example)
        for node in _unrolled(probe.document.get("nodes", [])):
            _count_axes_from_end(node, shapes)
    except InvalidError:
        return None
    for index in marked:
        declared = probe.document["inputs"].get(probe.inputs[index])
        if declared is None:
            return None
        if declared.get("shape", ["..."])[:1] != ["..."]:
            declared["shape"].insert(0, "...")
    # Operands of unequal rank broadcast only if their batch axes are lined up.
    for rank in (0, max(len(shape) for shape in shapes.values())):
        inputs = {i: (count, *(1,) * (rank - len(example[i][0])), *example[i][0]) for i in marked}
        padded = [(inputs[i], *x[1:]) if i in marked else x for i, x in enumerate(outlines)]
        try:
            axes = probe.batch_axes(padded, marked)
        except InvalidError:
            continue
        if axes is not None and not any(axes.values()):
            outputs = zip(probe.document["outputs"], results, strict=True)
            return Vectorized(
                probe.changed_source(),
                [inputs.get(i) for i in range(len(outlines))],
                [shape if name in axes else None for name, shape in outputs],
            )
    return None
