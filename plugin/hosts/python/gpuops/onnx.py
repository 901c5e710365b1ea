"""Puts graphs in ONNX models, for the custom-op library of ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onnx import helper

from gpuops._graph import Graph

__all__ = ["OPSET", "library_path", "make_node"]

# For the `opset_imports` of a model.
OPSET = helper.make_opsetid("gpuops", 1)


def library_path() -> str:
    """For `SessionOptions.register_custom_ops_library`."""
    path = Path(__file__).with_name("libgpuops_onnxruntime.so")
    if not path.exists():
        raise FileNotFoundError(
            "gpuops was built without ONNX Runtime's headers; install it again with "
            "ONNXRUNTIME_INCLUDE set to the folder of onnxruntime_c_api.h"
        )
    return str(path)


def make_node(
    graph: Graph, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
) -> Any:
    """A node whose tensors have these names in the model, or else the graph's own."""
    attributes = dict(zip(("graph", "name", "device"), graph._source, strict=True))
    node = helper.make_node("Graph", inputs or graph._ports, outputs or graph.outputs)
    node.domain = OPSET.domain
    node.attribute.extend(helper.make_attribute(key, x) for key, x in attributes.items() if x)
    return node
