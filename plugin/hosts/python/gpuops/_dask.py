"""Maps graphs over the chunks of Dask arrays."""

import functools
from collections.abc import Iterator
from typing import Any

import dask.array
import numpy as np

from gpuops import _batching, _native, _numpy
from gpuops._errors import InvalidError
from gpuops._graph import Graph
from gpuops._types import NUMBERS, Source, outline

# For each input that has it, where it has an axis.
Places = dict[int, int]


def _alignments(values: list[Any], index: int, axis: int) -> Iterator[Places]:
    """The axes of other inputs that may be the same as this one: counted from the last axis, as in
    broadcasting, or from the first, as for a matrix and a vector, or none."""
    size, from_end = values[index].shape[axis], values[index].ndim - axis
    shapes = {i: x.shape for i, x in enumerate(values) if not isinstance(x, NUMBERS)}
    for places in ({i: len(s) - from_end for i, s in shapes.items()}, dict.fromkeys(shapes, axis)):
        yield {i: a for i, a in places.items() if 0 <= a < len(shapes[i]) and shapes[i][a] == size}
    yield {index: axis}


def _find_batches(graph: Graph, values: list[Any]) -> tuple[Source, list[Any]]:
    """The graph without sizes for the axes that are cut, and those axes in inputs and outputs."""
    source, outlines = graph._source, [outline(x) for x in values]
    batches: list[tuple[Places, list[int | None]]] = []
    for index, value in enumerate(values):
        for axis, count in enumerate(getattr(value, "numblocks", ())):
            if count == 1 or any(places.get(index) == axis for places, _ in batches):
                continue
            for places in _alignments(values, index, axis):
                if batch := _batching.find_batch(source, outlines, places):
                    source = batch.source
                    batches.append((places, batch.axes))
                    break
            else:
                raise InvalidError(
                    f'{graph.name}: input "{graph._ports[index]}": axis {axis} is in {count} '
                    f"chunks, and the graph needs it whole; use .rechunk({{{axis}: -1}})"
                )
    return source, batches


_graph_of = functools.lru_cache(64)(Graph)


def _run_block(source: Source, *blocks: Any) -> tuple[Any, ...]:
    return tuple(_graph_of(*source)._run(list(blocks)))


def _pick(outputs: Any, index: int) -> Any:
    """Dask puts the outputs in a list of one for each axis that this output lacks."""
    return _pick(outputs[0], index) if isinstance(outputs, list) else outputs[index]


def _output(joint: Any, index: int, layout: Any, axes: list[int | None], like: Any) -> Any:
    """One output of the blocks in `joint`, which has an axis for each batch."""
    shape, dtype = layout[0], _numpy.dtype_of(layout[1])
    # Along a batch that it does not depend on, an output is the same in every block.
    if None in axes:
        joint = joint.blocks[tuple(slice(1 if axis is None else None) for axis in axes)]
    labels = [-1 - batch if axis is None else axis for batch, axis in enumerate(axes)]
    return dask.array.blockwise(
        _pick,
        tuple(range(len(shape))),
        joint,
        labels,
        index,
        None,
        new_axes={axis: size for axis, size in enumerate(shape) if axis not in axes},
        meta=np.empty_like(like, dtype, shape=(0,) * len(shape)),
    )


def run(graph: Graph, values: list[Any]) -> list[Any]:
    like = next(x._meta for x in values if isinstance(x, dask.array.Array))
    values = [
        x if isinstance(x, (*NUMBERS, dask.array.Array)) else dask.array.from_array(x, chunks=-1)
        for x in values
    ]
    if any(np.isnan(getattr(x, "shape", ())).any() for x in values):
        raise InvalidError(f"{graph.name}: a chunk's size is unknown; use .compute_chunk_sizes()")
    layouts = _native.infer(graph._source, [outline(x) for x in values])
    source, batches = _find_batches(graph, values)
    arguments: list[Any] = []
    for index, value in enumerate(values):
        if isinstance(value, NUMBERS):
            arguments += value, None
            continue
        labels = {places.get(index): str(batch) for batch, (places, _) in enumerate(batches)}
        arguments += value, [labels.get(axis, f"{index}.{axis}") for axis in range(value.ndim)]
    joint = dask.array.blockwise(
        functools.partial(_run_block, source),
        tuple(map(str, range(len(batches)))),
        *arguments,
        token="gpuops",
        concatenate=True,
        meta=np.empty((0,) * len(batches), object),
    )
    return [
        _output(joint, index, layout, [axes[index] for _, axes in batches], like)
        for index, layout in enumerate(layouts)
    ]
