"""Records what a function does with stand-ins for its arrays, as the nodes of a graph."""

import json
import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from gpuops._errors import InvalidError
from gpuops._types import GRAPH_NAMES, Node, name_of

# What a function returned: None for a tensor, a count for a tuple, or the keys of a dictionary.
Form = None | int | tuple[str, ...]

WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()")
_RESERVED = ("pi", "inf", "nan", "true", "false")
# A longer operand becomes a node of its own, so that using it twice does not double the text.
_LONGEST_OPERAND = 200


class _State(threading.local):
    trace: "Trace | None" = None


state = _State()


def _operator(pattern: str, reflected: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def apply(self: "Tensor", other: Any) -> "Tensor":
        return formula(pattern, *((other, self) if reflected else (self, other)))

    return apply


def _operators(symbol: str) -> tuple[Callable[["Tensor", Any], "Tensor"], ...]:
    return _operator(f"({{}} {symbol} {{}})"), _operator(f"({{}} {symbol} {{}})", reflected=True)


class Tensor:
    """Stands for an array, or a number, while a function is traced. It is an expression."""

    __array_ufunc__ = None

    def __init__(self, text: str, trace: "Trace", positional: bool = False) -> None:
        """A `positional` expression depends on the shape of the result that it ends up in."""
        self._text, self._trace, self._positional = text, trace, positional

    __add__, __radd__ = _operators("+")
    __sub__, __rsub__ = _operators("-")
    __mul__, __rmul__ = _operators("*")
    __truediv__, __rtruediv__ = _operators("/")
    __floordiv__, __rfloordiv__ = _operators("//")
    __mod__, __rmod__ = _operators("%")
    __pow__, __rpow__ = _operators("**")
    __lshift__, __rlshift__ = _operators("<<")
    __rshift__, __rrshift__ = _operators(">>")
    __and__, __rand__ = _operators("&")
    __or__, __ror__ = _operators("|")
    __xor__, __rxor__ = _operators("^")
    __lt__, __gt__ = _operator("({} < {})"), _operator("({} > {})")
    __le__, __ge__ = _operator("({} <= {})"), _operator("({} >= {})")
    __eq__ = _operator("({} == {})")  # type: ignore[assignment]
    __ne__ = _operator("({} != {})")  # type: ignore[assignment]

    def __neg__(self) -> "Tensor":
        return formula("(-{})", self)

    def __pos__(self) -> "Tensor":
        return self

    def __invert__(self) -> "Tensor":
        return formula("(~{})", self)

    def __abs__(self) -> "Tensor":
        return formula("abs({})", self)

    @property
    def real(self) -> "Tensor":
        return formula("real({})", self)

    @property
    def imag(self) -> "Tensor":
        return formula("imag({})", self)

    def conj(self) -> "Tensor":
        return formula("conj({})", self)

    def astype(self, dtype: object) -> "Tensor":
        return formula(f"{dtype_name(dtype)}({{}})", self)

    @property
    def shape(self) -> "_Sizes":
        """Of an argument of the function, by negative axes."""
        return _Sizes(self)

    def __getitem__(self, index: Any) -> "Tensor":
        """Takes slices and one ellipsis."""
        parts = index if isinstance(index, tuple) else (index,)
        ellipses = [i for i, part in enumerate(parts) if part is ...]
        if len(ellipses) > 1 or not all(x is ... or isinstance(x, slice) for x in parts):
            raise InvalidError("a traced array takes slices and one ...; write [i:i+1], or gather")
        trace, result = current(), self
        for i, part in enumerate(parts):
            if part is ... or all(x is None for x in (part.start, part.stop, part.step)):
                continue
            bounds = {"start": part.start, "stop": part.stop, "step": part.step}
            node = {"op": "slice", "in": trace.name_of(result)}
            node |= {key: trace.parameter(x) for key, x in bounds.items() if x is not None}
            result = trace.add(
                node | {"axis": i - len(parts) if ellipses and ellipses[0] < i else i}
            )
        return result

    def _refuse_value(self) -> NoReturn:
        raise InvalidError(
            f"{self._text} has no value while the function is traced; use gpuops.where or "
            "gpuops.repeat, or list the argument in fuse(static=...)"
        )

    __bool__ = __index__ = __float__ = __iter__ = _refuse_value

    def __repr__(self) -> str:
        return f"<gpuops.Tensor {self._text}>"


class _Sizes:
    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __getitem__(self, axis: int) -> Tensor:
        trace, name = current(), self.tensor._text
        if name not in trace.inputs or not isinstance(axis, int) or axis >= 0:
            raise InvalidError("only an argument has a traced shape, by negative axes: x.shape[-1]")
        shape = trace.inputs[name].setdefault("shape", ["..."])
        while len(shape) <= -axis:
            shape.insert(1, trace.fresh(f"{name}_size", is_tensor=False))
        return Tensor(shape[axis], trace)


def dtype_name(dtype: object) -> str:
    return GRAPH_NAMES.get(name_of(dtype), name_of(dtype))


def literal(value: Any) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, (int, float)):
        return f"({value!r})" if repr(value).startswith("-") else repr(value)
    raise InvalidError(
        f"a traced function met a {type(value).__name__} that is not one of its arguments; "
        "pass it as one, and list it in fuse(constant=...) if it never changes"
    )


def formula(pattern: str, *operands: Any) -> Tensor:
    trace = current()
    positional = any(isinstance(x, Tensor) and x._positional for x in operands)
    return Tensor(pattern.format(*map(trace.operand, operands)), trace, positional)


def current() -> "Trace":
    if state.trace is None:
        raise InvalidError("this works only inside a function that gpuops.fuse is tracing")
    return state.trace


def _unwrapped(text: str) -> str:
    """Operators put their own parentheses around all that they write."""
    return text[1:-1] if text.startswith("(") else text


class Trace:
    def __init__(self) -> None:
        self.inputs: dict[str, dict[str, Any]] = {}
        self.nodes: list[Node] = []
        self.is_tensor: dict[str, bool] = dict.fromkeys(_RESERVED, False)

    @contextmanager
    def recording(self) -> Iterator["Trace"]:
        outer, state.trace = state.trace, self
        try:
            yield self
        finally:
            state.trace = outer

    def fresh(self, wanted: str, is_tensor: bool = True) -> str:
        name = wanted = re.sub(r"\W|^(?=\d)|^$", "_", wanted, flags=re.ASCII)[:100]
        number = 1
        while name in self.is_tensor:
            number += 1
            name = f"{wanted}_{number}"
        self.is_tensor[name] = is_tensor
        return name

    def add_input(self, wanted: str, declaration: dict[str, Any]) -> Tensor:
        name = self.fresh(wanted)
        self.inputs[name] = declaration
        return Tensor(name, self)

    def add(self, node: Node) -> Tensor:
        name = self.fresh(f"{node['op']}_{len(self.is_tensor) - len(_RESERVED)}")
        self.nodes.append(node | {"out": name})
        return Tensor(name, self)

    def text_of(self, value: Any) -> str:
        if not isinstance(value, Tensor):
            return literal(value)
        if value._trace is not self:
            raise InvalidError(f"{value._text} belongs to the tracing of another function")
        return value._text

    def operand(self, value: Any) -> str:
        text = self.text_of(value)
        is_long = isinstance(value, Tensor) and len(text) > _LONGEST_OPERAND
        is_long = is_long and not value._positional
        return self.name_of(value) if is_long else text

    def name_of(self, value: Any) -> str:
        text = self.text_of(value)
        if self.is_tensor.get(text):
            return text
        return self.add({"op": "map", "expr": _unwrapped(text)})._text

    def parameter(self, value: Any) -> Any:
        """As JSON has it. A traced value may be made of sizes and literals."""
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, (list, tuple)):
            return [self.parameter(x) for x in value]
        if isinstance(value, Tensor):
            if any(self.is_tensor.get(word) for word in WORD.findall(value._text)):
                value._refuse_value()
            return _unwrapped(self.text_of(value))
        if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
            return _unwrapped(literal(value))
        return "..." if value is ... else value

    def _rename(self, part: Any, names: dict[str, str]) -> Any:
        if isinstance(part, dict):
            keys = {key: names.get(key, key) for key in part}
            return {keys[k]: x if k == "op" else self._rename(x, names) for k, x in part.items()}
        if isinstance(part, list):
            return [self._rename(x, names) for x in part]
        return WORD.sub(lambda x: names.get(x[0], x[0]), part) if isinstance(part, str) else part

    def finish(self, result: Any, settings: Mapping[str, Any]) -> tuple[str, Form]:
        """The graph's text, with the function's result as its outputs."""
        form: Form = None
        named = {"result": result}
        if isinstance(result, Mapping):
            form, named = tuple(result), {str(key): x for key, x in result.items()}
        elif isinstance(result, (tuple, list)):
            form, named = len(result), {f"result_{i}": x for i, x in enumerate(result)}
        if result is None or not named:
            raise InvalidError("the traced function returned nothing; return its results")
        names: dict[str, str] = {}
        for wanted, value in named.items():
            name = self.name_of(value)
            if name in self.inputs or name in names:
                name = self.add({"op": "map", "expr": name})._text
            names[name] = self.fresh(wanted)
        nodes = self._rename(self.nodes, names)
        document = {"gpuops": 1, **settings, "inputs": self.inputs, "nodes": nodes}
        return json.dumps(document | {"outputs": list(names.values())}), form


def pack(form: Form, outputs: list[Any]) -> Any:
    if form is None:
        return outputs[0]
    return tuple(outputs) if isinstance(form, int) else dict(zip(form, outputs, strict=True))
