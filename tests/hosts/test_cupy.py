"""CuPy arrays."""

import gc

import pytest

import gpuops
from cases import (
    assert_close,
    convolution,
    convolve,
    energy,
    energy_graph,
    noise,
    two_passes,
)

cupy = pytest.importorskip("cupy", reason="CuPy needs a CUDA device")


def test_result_is_a_cupy_array_whatever_the_strides():
    graph, window, wide = energy_graph(), cupy.asarray(noise(16)), cupy.asarray(noise(16, 32))
    managed = cupy.ndarray((3, 16), "f4", cupy.cuda.malloc_managed(192))
    managed[:] = wide[:3, :16]
    for x in wide[:, :16].copy(), wide.T, wide[::-1, ::-2], managed:
        y = graph(x=x, window=window)["energy"]
        assert isinstance(y, cupy.ndarray)
        assert_close(y, energy(x, window))


def test_run_is_ordered_on_a_stream_that_may_then_be_dropped():
    code = "long long end = clock64() + 400000000; while (clock64() < end); y = x;"
    fill_slowly = cupy.ElementwiseKernel("float32 x", "float32 y", code)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros((300, 200), "f4")
        two_passes(x)
        y = two_passes(fill_slowly(1, x))
        assert not stream.done
        assert y[-1, -1].item() == 300 * 200
    del stream
    gc.collect()
    gpuops.wait()
    assert gpuops.trim_plans() == 0


def test_calls_can_be_captured():
    x, taps = cupy.asarray(noise(300, 64)), cupy.asarray(noise(64))
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        two_passes(convolve(x, taps))
        stream.begin_capture()
        y = two_passes(convolve(x, taps))
        graph = stream.end_capture()
        x += 1
        graph.launch(stream)
        assert_close(y, convolution(x, taps).cumsum(1).cumsum(0))
