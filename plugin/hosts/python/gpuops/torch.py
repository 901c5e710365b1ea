"""PyTorch tensors, and the custom op `torch.ops.gpuops.run`, which importing this registers.

Plain tensors go straight to the library. The op is for those that PyTorch is watching."""

import functools
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from gpuops import _batching, _native, _numpy
from gpuops._errors import refuse_gradient
from gpuops._types import NAMES, NUMBERS, Layout, Source, element_of, outline

if TYPE_CHECKING:
    from gpuops._graph import Graph

__all__ = ["arguments", "op"]

_DTYPES = {element: getattr(torch, name) for element, name in NAMES.items()}
_PLAIN = (Tensor, torch.nn.Parameter)
_WAY_OUT = "detach() its inputs, or wrap it in a torch.autograd.Function"
_PREPARE_ALWAYS = 0, 0


def _maker(layout: Layout, card: int) -> Any:
    shape, device = layout[0], torch.device("cuda", card) if card >= 0 else torch.device("cpu")
    return functools.partial(torch.empty, *shape or [()], dtype=_DTYPES[layout[1]], device=device)


_FRAMEWORK = _maker, Tensor.data_ptr, getattr(torch._C, "_cuda_getCurrentRawStream", None)


def _export(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return _numpy.export(value)
    is_lazy = value.is_conj() or value.is_neg()
    return to_dlpack(value.resolve_conj().resolve_neg() if is_lazy else value)


def _merge(tensors: list[Any], numbers: list[Any], places: list[int]) -> list[Any]:
    if not places:
        return tensors
    values = list(tensors)
    for place, number in zip(places, numbers, strict=True):
        values.insert(place, number)
    return values


def _kernel(
    graph: str, name: str, device: str, tensors: list[Any], numbers: list[Any], places: list[int]
) -> list[Any]:
    exported = _merge([*map(_export, tensors)], numbers, places)
    return _native.run((graph, name, device), exported, _FRAMEWORK, _PREPARE_ALWAYS)


# Not torch.library.custom_op, whose wrappers take longer than all the rest of a call.
_library = torch.library.Library("gpuops", "DEF")
_library.define(
    "run(str graph, str name, str device, Tensor[] tensors, Scalar[] numbers, int[] places)"
    " -> Tensor[]",
    tags=[torch.Tag.pt2_compliant_tag],
)
_library.impl("run", _kernel, "CompositeExplicitAutograd")
op = torch.ops.gpuops.run.default


def _split(values: list[Any]) -> tuple[list[Any], list[Any], list[int]]:
    places = [i for i, value in enumerate(values) if isinstance(value, NUMBERS)]
    tensors = [
        value if isinstance(value, Tensor) else torch.as_tensor(value)
        for value in values
        if not isinstance(value, NUMBERS)
    ]
    return tensors, [values[place] for place in places], places


def arguments(graph: "Graph", /, **inputs: Any) -> tuple[Any, ...]:
    """The arguments of `op` for this call of a graph."""
    return *graph._source, *_split(graph._flatten(graph._order((), inputs)))


def _call_op(source: Source, values: list[Any]) -> list[Any]:
    outputs: list[Any] = op(*source, *_split(values))
    return outputs


def _run_watched(graph: "Graph", values: list[Any]) -> list[Any]:
    for value in values:
        if isinstance(value, Tensor) and (
            forward_ad.unpack_dual(value).tangent is not None
            or (value.requires_grad and torch._C._functorch.is_gradtrackingtensor(value))
        ):
            refuse_gradient(graph.name, _WAY_OUT)
    return _call_op(graph._source, values)


def _run(graph: "Graph", values: list[Any]) -> list[Any]:
    if (
        _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
    ):
        return _run_watched(graph, values)
    exported = []
    for value in values:
        if type(value) in _PLAIN:
            if value.is_meta or (value.requires_grad and torch.is_grad_enabled()):
                return _run_watched(graph, values)
        elif isinstance(value, Tensor):
            return _run_watched(graph, values)
        exported.append(_export(value))
    return _native.run(graph._source, exported, _FRAMEWORK, graph._constants(values))


def _symbolic_layouts(source: Source, values: list[Any]) -> list[tuple[list[Any], int]]:
    """A symbolic size stays so if it is of a batch axis, and is otherwise fixed at its value."""
    outlines = []
    symbols: dict[str, tuple[Any, list[tuple[int, int]]]] = {}
    for i, value in enumerate(values):
        if not isinstance(value, Tensor):
            outlines.append(0.0 if isinstance(value, torch.SymFloat) else value)
            continue
        shape = list(value.shape)
        for axis, size in enumerate(shape):
            if isinstance(size, torch.SymInt):
                symbols.setdefault(str(size), (size, []))[1].append((i, axis))
                shape[axis] = int(size) if size.node.hint is None else size.node.hint
        outlines.append((tuple(shape), element_of(value.dtype), None))
    layouts = [(list(shape), element) for shape, element in _native.infer(source, outlines)]
    for size, places in symbols.values():
        marked = dict(places)
        batch = (
            _batching.find_batch(source, outlines, marked) if len(marked) == len(places) else None
        )
        if batch is None:
            int(size)
            continue
        for (sizes, _), position in zip(layouts, batch.axes, strict=True):
            if position is not None:
                sizes[position] = size
    return layouts


@torch.library.register_fake("gpuops::run", lib=_library)
def _fake(
    graph: str, name: str, device: str, tensors: list[Any], numbers: list[Any], places: list[int]
) -> list[Any]:
    where = next((x.device for x in tensors if x.device.type != "cpu"), "cpu")
    layouts = _symbolic_layouts((graph, name, device), _merge(tensors, numbers, places))
    return [torch.empty(shape, dtype=_DTYPES[element], device=where) for shape, element in layouts]


@torch.library.register_vmap("gpuops::run", lib=_library)
def _vmap(info: Any, dimensions: Any, *given: Any) -> tuple[list[Any], list[int | None]]:
    source, (tensors, numbers, places) = given[:3], given[3:]
    axes = _merge(dimensions[3], [None] * len(places), places)
    values = [
        value if axis is None else value.movedim(axis, 0)
        for value, axis in zip(_merge(tensors, numbers, places), axes, strict=True)
    ]
    batched = [axis is not None for axis in axes]
    if vectorized := _batching.vectorize(source, [outline(x) for x in values], batched):
        outputs, are_batched = vectorized.apply(_call_op, values)
        return outputs, [0 if is_batched else None for is_batched in are_batched]
    examples = [
        _call_op(source, [x[i] if b else x for x, b in zip(values, batched, strict=True)])
        for i in range(info.batch_size)
    ]
    return [torch.stack(x) for x in zip(*examples, strict=True)], [0] * len(examples[0])


# The refusal is an op, so that torch.compile, which traces the backward pass of whatever might need
# one, fails only if that pass is run.
def _refuse(name: str, gradient: Any, like: Any) -> Any:
    refuse_gradient(name, _WAY_OUT)


_no_gradient = torch.library.custom_op(
    "gpuops::no_gradient",
    _refuse,
    mutates_args=(),
    schema="(str name, Tensor gradient, Tensor like) -> Tensor",
)
_no_gradient.register_fake(lambda name, gradient, like: torch.empty_like(like))


def _below_autograd(*given: Any) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return op(*given)


class _WithoutGradient(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, source: Source, others: tuple[Any, ...], *tensors: Any) -> Any:
        ctx.graph_name = source[1]
        ctx.layouts = [(x.shape, x.dtype, x.device) if x.requires_grad else None for x in tensors]
        return tuple(_below_autograd(*source, list(tensors), *others))

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        gradient = next(x for x in gradients if x is not None)
        likes = [x and torch.empty(x[0], dtype=x[1], device=x[2]) for x in ctx.layouts]
        refusals = [x if x is None else _no_gradient(ctx.graph_name, gradient, x) for x in likes]
        return None, None, *refusals


def _autograd(*given: Any) -> Any:
    if torch.is_grad_enabled() and torch._C._any_requires_grad(*given[3]):
        return list(_WithoutGradient.apply(given[:3], given[4:], *given[3]))
    return _below_autograd(*given)


_library.impl("run", _autograd, "Autograd")
