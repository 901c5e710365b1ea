"""Loading graphs, and calling them on NumPy arrays."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import gpuops
from cases import (
    CUDA,
    EXAMPLES,
    assert_close,
    convolution,
    convolve,
    energy,
    energy_graph,
    noise,
    python,
)


@pytest.mark.parametrize("device", ["cpu", "opencl", CUDA])
def test_graph_takes_any_strides_on_each_device(device):
    graph, window = energy_graph(device=device), noise(16)
    frozen = np.broadcast_to(noise(16), (3, 16))
    fields = np.zeros((3, 16), "f4,u1")
    fields["f0"] = noise(3, 16)
    layouts = noise(3, 16), noise(16, 3).T, noise(3, 32)[::-1, ::-2], frozen, fields["f0"]
    for x in (*layouts, noise(3, 16).astype(">f4"), noise(0, 16)):
        outputs = graph(x=x, window=window)
        assert list(outputs) == ["energy"]
        assert outputs["energy"].dtype == np.float32
        assert_close(outputs["energy"], energy(x, window))


def test_graph_is_the_same_from_a_dictionary_and_from_a_pickle():
    document = json.loads((EXAMPLES / "energy.json").read_text())
    x, window = noise(2, 8), noise(8)
    for graph in gpuops.load(document), pickle.loads(pickle.dumps(energy_graph())):
        assert json.loads(graph.text) == document
        assert_close(graph(x, window)["energy"], energy(x, window))


@pytest.mark.parametrize("dtype", [bool, "i1", "u2", "i8", "f2", ml_dtypes.bfloat16, "c16"])
def test_views_keep_every_type(dtype):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    y = gpuops.transpose(x, axes=(1, 0))
    assert y.dtype == x.dtype
    assert np.array_equal(y, x.T)


def test_numbers_do_not_widen_arrays():
    x = noise(4)
    for number in 3, 0.5, np.float64(2), np.float32(2), True:
        y = gpuops.map("x * k", x=x, k=number)
        assert y.dtype == np.float32
        assert_close(y, x * number)
    assert gpuops.map("x * k", x=x, k=1j).dtype == np.complex64


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_another_constant_is_noticed_even_at_the_same_address(device):
    graph, x, taps = gpuops.Graph(convolve.graph().text, device=device), noise(2, 8), noise(8)
    assert_close(graph(x, taps, 1)["result"], convolution(x, taps))
    taps *= 2
    assert_close(graph(x, taps, 1)["result"], convolution(x, taps / 2))
    graph.refresh()
    assert_close(graph(x, taps, 1)["result"], convolution(x, taps))
    taps *= 2
    assert_close(graph(x, taps[:], 1)["result"], convolution(x, taps))


def test_plans_are_cached_within_a_bound(monkeypatch):
    monkeypatch.setenv("GPUOPS_MAX_PLANS", "4")
    gpuops.trim_plans()
    for size, plans in (1, 1), (1, 1), (2, 2), (3, 3), (4, 4), (5, 4), (6, 4), (1, 4):
        assert_close(gpuops.scan(noise(size, 8)), noise(size, 8).cumsum(-1))
        assert gpuops.trim_plans(1000) == plans


def test_threads_share_a_graph_while_plans_are_dropped(monkeypatch):
    monkeypatch.setenv("GPUOPS_MAX_PLANS", "3")

    def work(number):
        x, taps = noise(1 + number % 7, 32), noise(32) * number
        assert_close(convolve(x, taps), convolution(x, taps))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1, 400)))


def test_singular_system_is_an_error_unless_its_info_is_taken():
    diagonal = np.float32([[1, 1, 1], [1, 0, 1]])
    with pytest.raises(gpuops.NumericalError, match="singular"):
        gpuops.tridiag(0, diagonal, 0, 1)
    x, info = gpuops.tridiag(0, diagonal, 0, 1, outputs=("x", "info"))
    assert x[0].tolist() == [1, 1, 1]
    assert info.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ({"x": noise(2, 8)}, TypeError, "takes x, window, and was given x"),
        ({"x": noise(2, 8), "widow": noise(8)}, TypeError, "was given x, widow"),
        ({"x": noise(2, 8), "window": noise(9)}, gpuops.InvalidError, "energy.json: inputs"),
        ({"x": np.zeros((2, 8)), "window": noise(8)}, ValueError, "declares f32"),
        ({"x": "text", "window": noise(8)}, gpuops.InvalidError, "no type like"),
        ({"x": None, "window": noise(8)}, gpuops.InvalidError, "no type like object"),
        ({"x": np.ma.zeros((2, 8)), "window": noise(8)}, gpuops.InvalidError, "mask"),
        ({"x": np.zeros((1,) * 13), "window": noise(8)}, ValueError, "at most 12"),
        ({"x": noise(2, 8), "window": 1 << 64}, OverflowError, "too"),
    ],
)
def test_bad_call_is_a_clear_error(inputs, error, message):
    with pytest.raises(error, match=message):
        energy_graph()(**inputs)


def test_bad_graph_or_device_is_a_clear_error():
    with pytest.raises(gpuops.InvalidError, match=r"nodes\[0\]"):
        gpuops.load({"gpuops": 1, "nodes": [{"op": "fff", "out": "y"}], "outputs": ["y"]})
    with pytest.raises(gpuops.DeviceError, match="the devices present are"):
        energy_graph(device="cuda:99")(noise(2, 8), noise(8))


def test_explain_shows_one_launch():
    inputs = {"x": noise(64, 256), "window": noise(256)}
    for text in (
        energy_graph().explain(target="sm_90", format="json"),
        energy_graph(device="opencl").explain(inputs, format="json"),
    ):
        assert len(json.loads(text)["launches"]) == 1


FORKING = """
import os, numpy, gpuops
x = numpy.ones((64, 4096), "f4")
sums = {name: gpuops.fuse(device=name)(lambda x: gpuops.scan(x)) for name in ("cpu", "opencl")}
for function in sums.values():
    function(x)
if not os.fork():
    print(sums["cpu"](x).max())
    try:
        sums["opencl"](x)
    except gpuops.DeviceError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


def test_forked_child_keeps_cpu_and_is_told_that_it_lost_the_gpu():
    output = python("-W", "ignore", "-c", FORKING, timeout=100)
    assert "4096.0" in output
    assert 'start it with "spawn"' in output
