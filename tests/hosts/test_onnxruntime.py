"""The custom-op library, in ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

import gpuops
import gpuops.onnx
from cases import EXAMPLES, assert_close, energy, energy_graph, noise, python

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64


def open_session(node, output_types=(FLOAT,)):
    inputs = [helper.make_tensor_value_info(name, FLOAT, None) for name in node.input]
    outputs = [
        helper.make_tensor_value_info(name, kind, None)
        for name, kind in zip(node.output, output_types, strict=True)
    ]
    model = helper.make_model(
        helper.make_graph([node], "model", inputs, outputs),
        opset_imports=[helper.make_opsetid("", 18), gpuops.onnx.OPSET],
        ir_version=9,
    )
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(gpuops.onnx.library_path())
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


@pytest.mark.parametrize("device", [None, "opencl"])
def test_sessions_come_and_go_and_take_any_shapes(device):
    for _ in range(2):
        session = open_session(gpuops.onnx.make_node(energy_graph(device=device)))
        for rows in 3, 5, 0, 3:
            x, window = noise(rows, 16), noise(16) * (rows + 1)
            assert_close(session.run(None, {"x": x, "window": window})[0], energy(x, window))
        del session


def test_complex_tensors_have_a_last_axis_of_two():
    session = open_session(gpuops.onnx.make_node(gpuops.load(EXAMPLES / "filter.json")))
    x, response = noise(3, 8, 2), noise(8, 2)
    (y,) = session.run(None, {"x": x, "response": response})
    expected = np.fft.ifft(np.fft.fft(x.view("c8")[..., 0]) * response.view("c8")[..., 0])
    assert_close(y.view("c8")[..., 0], expected)
    with pytest.raises(Exception, match="last axis of 2"):
        session.run(None, {"x": noise(3, 8), "response": response})


def test_outputs_may_differ_in_type_but_must_be_declared_rightly():
    node = gpuops.onnx.make_node(
        gpuops.fuse(lambda x: gpuops.sort(x, outputs=("y", "order"))).graph()
    )
    y, order = open_session(node, (FLOAT, INT64)).run(None, {"x": noise(9)})
    assert_close(y, np.sort(noise(9)))
    assert_close(order, np.argsort(noise(9)))
    with pytest.raises(Exception, match="another type"):
        open_session(node, (FLOAT, FLOAT)).run(None, {"x": noise(9)})


def test_errors_reach_the_caller():
    with pytest.raises(Exception, match="the graph has 2 inputs and 1 outputs"):
        open_session(gpuops.onnx.make_node(energy_graph(), inputs=["x"]))
    with pytest.raises(Exception, match="line 1"):
        open_session(helper.make_node("Graph", ["x"], ["y"], domain="gpuops", graph="{"))
    solve = gpuops.fuse(lambda diagonal: gpuops.tridiag(0, diagonal, 0, 1))
    with pytest.raises(Exception, match="singular"):
        open_session(gpuops.onnx.make_node(solve.graph())).run(None, {"diagonal": noise(4) * 0})


def test_example_model_runs():
    assert "matches NumPy: True" in python(EXAMPLES / "onnx_energy.py")
