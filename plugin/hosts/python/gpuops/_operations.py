"""Applies an op, as its manifest describes it: as a node while tracing, and otherwise at once."""

from collections.abc import Sequence
from typing import Any

from gpuops._errors import InvalidError
from gpuops._frameworks import is_compiling
from gpuops._graph import Graph
from gpuops._manifests import manifests
from gpuops._tracing import WORD, Form, Tensor, Trace, current, dtype_name, pack, state
from gpuops._types import Node

_MOST_GRAPHS = 1024
_alone: dict[str, tuple[Graph, Form]] = {}


def _manifest(name: str) -> Any:
    if name not in manifests():
        raise InvalidError(f"there is no op {name!r}; there are {', '.join(manifests())}")
    return manifests()[name]


def _connect(trace: Trace, port: dict[str, Any], value: Any) -> Any:
    if port.get("list"):
        return [trace.name_of(x) for x in value]
    name = trace.name_of(value)
    if "format" in port and name in trace.inputs:
        trace.inputs[name]["format"] = port["format"]
    return name


def _expression(trace: Trace, expression: Any, operands: dict[str, Any]) -> str:
    if not isinstance(expression, str):
        return trace.text_of(expression)

    def substitute(match: Any) -> str:
        if match[0] in operands:
            return trace.operand(operands[match[0]])
        if trace.is_tensor.get(match[0]):
            raise InvalidError(f"{expression!r} names {match[0]}; give it as {match[0]}=...")
        return str(match[0])

    return WORD.sub(substitute, expression)


def _add_node(name: str, arrays: dict[str, Any], parameters: dict[str, Any], outputs: Any) -> Any:
    trace, manifest = current(), _manifest(name)
    types = {x["name"]: x["type"] for x in manifest.get("parameters", [])}
    ports = {x["name"]: x for x in manifest["inputs"] if x["name"] in arrays}
    node: Node = {"op": name}
    if ports:
        node["in"] = {key: _connect(trace, port, arrays[key]) for key, port in ports.items()}
        if list(ports) == [manifest["inputs"][0]["name"]]:
            (node["in"],) = node["in"].values()
    node |= {key: trace.name_of(x) for key, x in arrays.items() if types.get(key) == "tensor"}
    for key, value in parameters.items():
        if types.get(key) == "expression":
            node[key] = _expression(trace, value, arrays)
        elif types.get(key) == "shape" and not isinstance(value, (list, tuple)):
            node[key] = trace.parameter([value])
        else:
            node[key] = dtype_name(value) if types.get(key) == "dtype" else trace.parameter(value)
    required = [x["name"] for x in manifest["outputs"] if not x.get("optional")]
    if outputs is None and len(required) == 1:
        return trace.add(node)
    wanted = [outputs] if isinstance(outputs, str) else outputs or required
    names = {port: trace.fresh(f"{name}_{port}") for port in [*required, *wanted]}
    trace.nodes.append(node | {"out": names})
    results = tuple(Tensor(names[port], trace) for port in wanted)
    return results[0] if isinstance(outputs, str) else results


def trace_alone(name: str, ports: Any, parameters: Any, outputs: Any) -> tuple[Graph, Form]:
    """`ports` has each one's name, with its length if it is a list and otherwise -1."""
    with Trace().recording() as trace:
        arrays = {
            port: [trace.add_input(port, {}) for _ in range(length)]
            if length >= 0
            else trace.add_input(port, {})
            for port, length in ports
        }
        text, form = trace.finish(_add_node(name, arrays, dict(parameters), outputs), {})
    return Graph(text, name), form


def apply(
    name: str,
    arrays: Sequence[tuple[str, Any]],
    parameters: Sequence[tuple[str, Any]],
    outputs: str | Sequence[str] | None = None,
    lists: Sequence[str] = (),
) -> Any:
    """What is None is left out. `lists` names the ports that take several arrays."""
    ports = []
    values: list[Any] = []
    for port, value in arrays:
        if value is not None:
            ports.append((port, len(value) if port in lists else -1))
            values += value if port in lists else [value]
    given = [pair for pair in parameters if pair[1] is not None]
    if is_compiling():
        from gpuops._compiled import call

        return call("", (name, ports, given, outputs), values)
    if state.trace is not None:
        return _add_node(name, {k: x for k, x in arrays if x is not None}, dict(given), outputs)
    key = f"{name}{ports}{given}{outputs}"
    known = _alone.get(key)
    if known is None:
        if len(_alone) >= _MOST_GRAPHS:
            _alone.clear()
        known = _alone[key] = trace_alone(name, ports, given, outputs)
    graph, form = known
    return pack(form, graph._run(values))


def call(op: str, /, *, outputs: str | Sequence[str] | None = None, **arguments: Any) -> Any:
    """Applies any op, such as one from $GPUOPS_OP_PATH, to its ports and parameters by name."""
    manifest = _manifest(op)
    names = [x["name"] for x in manifest["inputs"]]
    names += [x["name"] for x in manifest.get("parameters", []) if x["type"] == "tensor"]
    arrays = [(name, arguments.pop(name, None)) for name in names]
    lists = [x["name"] for x in manifest["inputs"] if x.get("list")]
    return apply(op, arrays, list(arguments.items()), outputs, lists)
