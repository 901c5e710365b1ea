"""The XLA FFI handler, through JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import Mesh, PartitionSpec

import gpuops
from cases import (
    CUDA,
    VECTORIZABLE,
    assert_close,
    convolution,
    convolve,
    energy,
    energy_graph,
    needs_cuda,
    noise,
    two_passes,
)


@pytest.fixture(params=["cpu", CUDA])
def platform(request):
    with jax.default_device(jax.devices(request.param)[0]):
        yield request.param


def array(*shape):
    return jnp.asarray(noise(*shape))


def test_graph_runs_alone_and_under_jit(platform):
    graph, x, window = energy_graph(), array(3, 16), array(16)
    for function in graph, jax.jit(lambda x, window: graph(x + 0, window)):
        y = function(x, window)["energy"]
        assert isinstance(y, jax.Array)
        assert y.devices() == x.devices()
        assert_close(y, energy(x, window))
    assert_close(graph(array(0, 16), noise(16))["energy"], np.zeros((0, 9)))
    assert_close(two_passes(array(300, 200)), noise(300, 200).cumsum(1).cumsum(0))


def test_constants_are_taken_afresh_in_a_loop(platform):
    def step(taps, _):
        return taps * 2, two_passes(convolve(array(300, 16), taps))

    run = jax.jit(lambda taps: jax.lax.scan(step, taps, length=4, unroll=4)[1])
    first = convolution(noise(300, 16), noise(16)).cumsum(1).cumsum(0)
    for scale in 1, 3, 5:
        assert_close(run(array(16) * scale), [first * scale * 2**i for i in range(4)])


@pytest.mark.parametrize("x64", [False, True])
def test_numbers_stay_weak_and_indices_follow_the_mode(x64):
    with jax.enable_x64(x64), jax.default_device(jax.devices("cpu")[0]):
        x = array(2, 16)
        for function in convolve, jax.jit(convolve):
            for gain in 3, 0.1, 2j:
                y = function(x, x[0], gain)
                assert y.dtype == (jnp.complex64 if gain == 2j else jnp.float32)
                assert_close(y, convolution(x, x[0]) * gain)
        order = gpuops.sort(x, outputs="order")
        assert order.dtype == (jnp.int64 if x64 else jnp.int32)
        assert_close(order, np.argsort(x))


@pytest.mark.parametrize("name", VECTORIZABLE)
@pytest.mark.parametrize("axes", [(0, None), (None, 0), (0, 0)])
def test_vmap_is_a_loop_over_examples_and_one_run_where_it_can_be(name, axes):
    """Every size is 4, so that no mistaken axis shows in a shape."""
    function = gpuops.fuse(device="cpu")(VECTORIZABLE[name][0])
    with jax.default_device(jax.devices("cpu")[0]):
        all_inputs = noise(4, 4, 4), noise(4, 4)
        inputs = [x if axis == 0 else x[0] for x, axis in zip(all_inputs, axes, strict=True)]
        examples = [
            function(*(x[i if axis == 0 else 0] for x, axis in zip(all_inputs, axes, strict=True)))
            for i in range(4)
        ]
        assert_close(jax.vmap(function, axes)(*inputs), examples)
        is_one_run = "scan[" not in str(jax.make_jaxpr(jax.vmap(function, axes))(*inputs))
        assert is_one_run == VECTORIZABLE[name][1]


def test_vmap_nests_over_declared_shapes_matrices_and_loops(platform):
    graph, x, window = energy_graph(), array(2, 3, 5, 16), array(16)
    nested = jax.jit(jax.vmap(jax.vmap(lambda x: graph(x, window)["energy"])))
    assert_close(nested(x), energy(x, window))
    a, b = array(4, 4, 4) + 4 * jnp.eye(4), array(4, 4)
    assert_close(jax.vmap(gpuops.solve)(a, b), np.linalg.solve(a, b[..., None])[..., 0])
    thrice = gpuops.fuse(lambda x: gpuops.repeat(3, lambda y: gpuops.scan(y, axis=0), x))
    assert_close(jax.vmap(thrice)(b), b.cumsum(1).cumsum(1).cumsum(1))


def test_shard_map_runs_each_shard(platform):
    mesh = Mesh(jax.devices(platform), ("rows",))
    rows, whole = PartitionSpec("rows"), PartitionSpec()
    sharded = jax.shard_map(convolve, mesh=mesh, in_specs=(rows, whole), out_specs=rows)
    x, taps = noise(4 * mesh.size, 16), noise(16)
    y = jax.jit(sharded)(x, taps)
    assert len(y.addressable_shards) == mesh.size
    assert_close(y, convolution(x, taps))


def test_gradient_is_a_clear_error_unless_it_is_stopped(platform):
    x = array(8)
    with pytest.raises(gpuops.GradientError, match="scan: gpuops has no gradients"):
        jax.grad(lambda x: gpuops.scan(x).sum())(x)
    gradient = jax.grad(lambda x: (x * gpuops.scan(jax.lax.stop_gradient(x))).sum())(x)
    assert_close(gradient, x.cumsum())


def test_failure_on_cpu_is_an_error():
    diagonal = jax.device_put(np.zeros(8, np.float32), jax.devices("cpu")[0])
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="singular"):
        gpuops.tridiag(0, diagonal, 0, 1).block_until_ready()


@needs_cuda
def test_failure_on_cuda_is_nan_until_wait_reports_it():
    assert jnp.isnan(gpuops.tridiag(0, jnp.zeros(8), 0, 1)).all()
    with pytest.raises(gpuops.NumericalError, match="singular"):
        gpuops.wait()
    gpuops.wait()
