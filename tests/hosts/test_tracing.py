"""The traced front end."""

import json
import pickle

import cloudpickle
import numpy as np
import pytest
import scipy.fft

import gpuops
from cases import EXAMPLES, assert_close, convolution, convolve, energy_graph, noise, python
from gpuops._manifests import manifests


def test_traced_function_yields_the_graph_that_a_file_holds():
    @gpuops.fuse(constant="window")
    def energy(x, window):
        return {"energy": gpuops.scan(gpuops.abs2(gpuops.rfft(x * window)))}

    text = energy.graph().text
    for node, name in zip(
        json.loads(text)["nodes"], ("windowed", "spectrum", "power"), strict=False
    ):
        text = text.replace(node["out"], name)
    traced, written = json.loads(text), json.loads(energy_graph().text)
    assert traced["inputs"] == {"x": {}, "window": {"constant": True}}
    assert (traced["nodes"], traced["outputs"]) == (written["nodes"], written["outputs"])


def test_every_op_has_a_function():
    assert [name for name in manifests() if not callable(getattr(gpuops, name, None))] == []
    assert "prefix network" in gpuops.scan.__doc__


def test_ops_run_alone():
    x = noise(3, 10)
    assert_close(gpuops.dct(x, type=4, norm="ortho"), scipy.fft.dct(x, 4, norm="ortho"))
    assert_close(gpuops.concat([x, x[:1]], axis=0), np.concatenate([x, x[:1]]))
    assert_close(gpuops.sort(x, outputs="order"), np.argsort(x))
    assert_close(gpuops.call("reduce", x=x, axis=0, combine="max"), x.max(0))
    assert_close(gpuops.hypot(x, 2), np.hypot(x, 2))
    assert gpuops.random(1, like=x, dtype=np.float64).dtype == np.float64
    assert np.isneginf(gpuops.pad(x, before=1, value=-np.inf)[:, 0]).all()
    a = noise(4, 4) + 4 * np.eye(4, dtype=np.float32)
    lower, upper = gpuops.lu(a)
    assert_close(lower @ upper, a)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: (2 - x) / -y + (-2.0) ** 2 * x**-2 - -1,
        lambda x, y: (x * 7 // y) % 3 + abs(x - y) * np.float32(2),
        lambda x, y: ((x > y) & ~(x <= 1) | (y == x) ^ (y > 1)) * x,
        lambda x, y: ((x * 99).astype(np.int32) << 2 >> 1) != 100,
        lambda x, y: (x + (1 - 2j) * y).conj().imag,
        lambda x, y: x[1:, ::-2] + y[..., :-1, 1::2],
    ],
)
def test_arithmetic_is_numpys(function):
    x, y = noise(3, 8), noise(4, 8)[1:]
    assert_close(gpuops.fuse(function)(x, y) * 1.0, function(x, y) * 1.0)


def test_reusing_a_value_does_not_double_the_graph():
    @gpuops.fuse
    def mix(x):
        for _ in range(200):
            x = 0.5 * (x + 2 / x)
        return x

    assert_close(mix(noise(5)), np.full(5, 2**0.5))
    assert len(mix.graph().text) < 40_000


def test_results_keep_their_form_and_any_names():
    @gpuops.fuse
    def several(pi, größe, *, as_dictionary=False):
        total = gpuops.scan(pi + größe)
        return {"pi": total, "a b": total} if as_dictionary else (pi, total)

    x = noise(4)
    same, total = several(x, größe=1)
    assert_close(same, x)
    assert_close(total, np.cumsum(x + 1))
    named = several(x, 1, as_dictionary=True)
    assert list(named) == ["pi", "a b"]
    assert_close(named["a b"], total)


def test_function_is_traced_once_for_each_static_value():
    traced = []

    @gpuops.fuse(static="n")
    def spectrum(x, n, scale):
        traced.append(n)
        return gpuops.rfft(x * scale, n=n)

    for n, scale in (8, 1), (8, 2.5), (16, 3):
        assert_close(spectrum(noise(n - 1), n, scale), np.fft.rfft(noise(n - 1) * scale, n))
    assert traced == [8, 16]


def test_fused_functions_nest_and_pickle():
    twice = gpuops.fuse(lambda x, taps: convolve(x, convolve(x, taps)))
    x, taps = noise(2, 9), noise(9)
    for function in twice, pickle.loads(cloudpickle.dumps(twice)):
        assert_close(function(x, taps), convolution(x, convolution(x, taps)))


def test_repeat_carries_counts_and_collects():
    @gpuops.fuse(static="steps")
    def fibonacci(a, b, steps):
        def step(count, a, b):
            return (b, a + b), a * count

        (last, _), all_steps = gpuops.repeat(steps, step, a, b, counter=True, collect=True)
        return last, all_steps

    last, all_steps = fibonacci(np.float32([1]), np.float32([1]), 5)
    assert last.tolist() == [8]
    assert all_steps.ravel().tolist() == [0, 1, 4, 9, 20]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, n: x if n > 0 else -x, "has no value while"),
        (lambda x, n: gpuops.fft(x, n=n), r"fuse\(static="),
        (lambda x, n: x * noise(4), "not one of its arguments"),
        (lambda x, n: x[0], "slices"),
        (lambda x, n: x * (x + 1).shape[-1], "only an argument"),
        (lambda x, n: gpuops.map("x + a", a=n), "give it as x="),
        (lambda x, n: gpuops.fft(x, norm="none"), "norm"),
        (lambda x, n: None, "returned nothing"),
    ],
)
def test_what_cannot_be_traced_is_a_clear_error(function, message):
    with pytest.raises(gpuops.InvalidError, match=message):
        gpuops.fuse(function)(noise(4), 4)
    assert_close(gpuops.scan(noise(4)), noise(4).cumsum())


def test_example_runs():
    assert "matches NumPy: True" in python(EXAMPLES / "fused.py")
