"""`fuse`, which turns a function into a graph, and `repeat`, which is a loop in one."""

import functools
import inspect
import itertools
import weakref
from collections.abc import Callable, Collection
from typing import Any, Generic, Literal, ParamSpec, TypeVar, overload

from gpuops._errors import InvalidError
from gpuops._frameworks import is_compiling
from gpuops._graph import Graph
from gpuops._tracing import Form, Tensor, Trace, current, pack, state

P = ParamSpec("P")
R = TypeVar("R")

# How compiled code refers to a function.
BY_TOKEN: "weakref.WeakValueDictionary[str, Fused[..., Any]]" = weakref.WeakValueDictionary()
_tokens = itertools.count()
_ALWAYS_STATIC = (type(None), bool, str)
_MOST_GRAPHS = 64
_Parameter = inspect.Parameter


class Fused(Generic[P, R]):
    """A function that runs as one graph. It is traced once for each set of static arguments."""

    def __init__(self, function: Callable[P, R], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        parameters = inspect.signature(function).parameters.values()
        self._function: Callable[..., R] = function
        self._options = options
        self._name = getattr(function, "__name__", "function")
        self._names = tuple(x.name for x in parameters)
        self._defaults = {x.name: x.default for x in parameters if x.default is not x.empty}
        self._by_position = sum(x.kind is not _Parameter.KEYWORD_ONLY for x in parameters)
        self._is_static = tuple(name in options["static"] for name in self._names)
        if any(x.kind in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD) for x in parameters):
            raise InvalidError(f"{self._name}: a fused function names each of its arguments")
        for name in (*options["static"], *options["constant"], *options["constant_pattern"]):
            if name not in self._names:
                raise InvalidError(f"{self._name} has no argument {name!r}: it has {self._names}")
        self._trace = functools.lru_cache(_MOST_GRAPHS)(self._record)
        # A short cut for calls that give every argument in order, and none that is static.
        self._by_kinds: dict[tuple[type, ...], tuple[Graph, Form]] = {}
        self._token = f"function {next(_tokens)}"
        BY_TOKEN[self._token] = self

    def __reduce__(self) -> tuple[Any, ...]:
        """By value, which cloudpickle can do; a function's `graph()` needs only pickle."""
        return Fused, (self._function, self._options)

    def __call__(self, /, *arguments: P.args, **named: P.kwargs) -> R:
        result: R
        if is_compiling():
            from gpuops._compiled import call

            result = call(self._token, *self._split(arguments, named))
        elif state.trace is not None:
            result = self._function(*arguments, **named)
        elif not named and (known := self._by_kinds.get((*map(type, arguments),))):
            result = pack(known[1], known[0]._run([*arguments]))
        else:
            key, values = self._split(arguments, named)
            graph, form = self._trace(key)
            if not named and len(arguments) == len(values) == len(key):
                self._by_kinds[(*map(type, arguments),)] = graph, form
            result = pack(form, graph._run(values))
        return result

    def graph(self, **static: Any) -> Graph:
        """The graph for these static arguments, with the others as its inputs."""
        named = {name: self._defaults.get(name, 0) for name in self._names} | static
        missing = set(self._options["static"]) - set(static) - set(self._defaults)
        if missing:
            raise TypeError(f"{self._name}.graph() needs {', '.join(sorted(missing))}")
        return self._trace(self._split((), named)[0])[0]

    def refresh(self) -> None:
        """Forgets the constant arguments, and the graphs. Call it after changing one in place."""
        self._trace.cache_clear()
        self._by_kinds.clear()

    def _split(self, arguments: Any, named: dict[str, Any]) -> tuple[tuple[Any, ...], list[Any]]:
        """The static arguments with their types, and None for the others; and those others."""
        if named or len(arguments) != len(self._names):
            rest, known = self._names[len(arguments) :], self._defaults | named
            if (
                len(arguments) > self._by_position
                or any(name not in known for name in rest)
                or any(name not in rest for name in named)
            ):
                raise TypeError(f"{self._name} takes {', '.join(self._names)}, each once")
            arguments = (*arguments, *[known[name] for name in rest])
        key: list[Any] = []
        values = []
        for value, is_static in zip(arguments, self._is_static, strict=True):
            if is_static or isinstance(value, _ALWAYS_STATIC):
                key.append((value, type(value).__name__))
            else:
                key.append(None)
                values.append(value)
        return tuple(key), values

    def _record(self, key: tuple[Any, ...]) -> tuple[Graph, Form]:
        options = self._options
        constancy: dict[str, Any] = {name: {"constant": True} for name in options["constant"]}
        constancy |= {name: {"constant": "pattern"} for name in options["constant_pattern"]}
        with Trace().recording() as trace:
            given = [
                static[0] if static else trace.add_input(name, constancy.get(name, {}))
                for name, static in zip(self._names, key, strict=True)
            ]
            named = dict(list(zip(self._names, given, strict=True))[self._by_position :])
            result = self._function(*given[: self._by_position], **named)
            text, form = trace.finish(result, options["settings"])
        return Graph(text, self._name, options["device"]), form


Names = str | Collection[str]
Contraction = Literal["fast", "on", "off"]


@overload
def fuse(function: Callable[P, R], /) -> Fused[P, R]: ...
@overload
def fuse(
    *,
    static: Names = (),
    constant: Names = (),
    constant_pattern: Names = (),
    device: str | None = None,
    fp_contract: Contraction | None = None,
    fast_math: bool | None = None,
) -> Callable[[Callable[P, R]], Fused[P, R]]: ...
def fuse(
    function: Any = None,
    /,
    *,
    static: Names = (),
    constant: Names = (),
    constant_pattern: Names = (),
    device: str | None = None,
    fp_contract: Contraction | None = None,
    fast_math: bool | None = None,
) -> Any:
    """Makes a function of gpuops ops and ordinary arithmetic run as one graph.

    Arrays and numbers become the graph's inputs. None, bools, strings and the `static` arguments
    keep their values. Work that depends only on `constant` arguments, and on the indices of
    `constant_pattern` matrices, is done again only when another array is given."""
    lists = {"static": static, "constant": constant, "constant_pattern": constant_pattern}
    settings = {"fp_contract": fp_contract, "fast_math": fast_math}
    options: dict[str, Any] = {
        k: (x,) if isinstance(x, str) else tuple(x) for k, x in lists.items()
    }
    options |= {"device": device, "settings": {k: x for k, x in settings.items() if x is not None}}
    return (
        functools.partial(Fused, options=options) if function is None else Fused(function, options)
    )


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def repeat(
    times: Any,
    step: Callable[..., Any],
    *carried: Any,
    counter: bool = False,
    collect: bool = False,
) -> Any:
    """Inside a fused function, does `carried = step(*carried)` that many times.

    With `counter`, `step` first takes the number of the step. With `collect`, it returns
    `(carried, collected)`, and so does the loop, with each step's on a new first axis."""
    trace = current()
    starts = {trace.fresh("carried"): trace.name_of(value) for value in carried}
    node = {"op": "repeat", "times": trace.parameter(times), "in": starts}
    counters = [node.setdefault("counter", trace.fresh("step"))] if counter else []
    outer, trace.nodes = trace.nodes, []
    result = step(*[Tensor(name, trace) for name in (*counters, *starts)])
    following, collected = result if collect else (result, ())
    if len(_as_tuple(following)) != len(starts):
        raise InvalidError(f"the step of a repeat must return the {len(starts)} that it carries")
    node["carry"] = dict(zip(starts, map(trace.name_of, _as_tuple(following)), strict=True))
    node["out"] = {name: trace.fresh(f"last_{name}") for name in starts}
    kept = [trace.add({"op": "map", "expr": trace.text_of(x)}) for x in _as_tuple(collected)]
    stacks = {x._text: trace.fresh("collected") for x in kept}
    outer.append(node | ({"collect": stacks} if stacks else {}) | {"nodes": trace.nodes})
    trace.nodes = outer

    def like(model: Any, names: dict[str, str]) -> Any:
        tensors = tuple(Tensor(name, trace) for name in names.values())
        return tensors if isinstance(model, (tuple, list)) else tensors[0]

    last = like(following, node["out"])
    return (last, like(collected, stacks)) if collect else last
