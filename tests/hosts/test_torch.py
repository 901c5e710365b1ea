"""PyTorch tensors, and the custom op."""

import pytest
import torch

import gpuops
import gpuops.torch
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
def tensor(request):
    torch.compiler.reset()
    return lambda *shape: torch.from_numpy(noise(*shape)).to(request.param)


def test_result_is_a_tensor_beside_the_inputs(tensor):
    graph, window = energy_graph(), tensor(16)
    for x in tensor(3, 16), tensor(17, 3).T[:, 1:], tensor(16).expand(3, 16), tensor(0, 16):
        y = graph(x=x, window=window)["energy"]
        assert (type(y), y.device, y.dtype) == (torch.Tensor, x.device, torch.float32)
        assert_close(y, energy(x, window))
    x = tensor(3, 16)
    assert_close(graph(x=x, window=noise(16))["energy"], energy(x, window))
    assert_close(two_passes(tensor(300, 200)), noise(300, 200).cumsum(1).cumsum(0))
    assert gpuops.map("x", x=x.bfloat16(), dtype=torch.bfloat16).equal(x.bfloat16())


def test_conjugate_and_negative_views_are_resolved(tensor):
    z = torch.complex(tensor(8), tensor(9)[1:]).conj()
    assert_close(gpuops.scan(z), z.cumsum(0))
    assert_close(gpuops.scan(z.imag), z.imag.cumsum(0))


def test_constant_that_changes_in_place_is_noticed(tensor):
    x, taps = tensor(2, 16), tensor(16)
    for _ in range(2):
        assert_close(convolve(x, taps), convolution(x, taps))
        taps.mul_(2)
    with torch.inference_mode():
        assert_close(convolve(x, taps + 1), convolution(x, taps + 1))


def test_op_passes_opcheck(tensor):
    arguments = gpuops.torch.arguments(convolve.graph(), x=tensor(3, 16), taps=tensor(16), gain=0.5)
    assert set(torch.library.opcheck(torch.ops.gpuops.run.default, arguments).values()) == {
        "SUCCESS"
    }


def test_compile_has_no_graph_break(tensor):
    graph = energy_graph()

    def model(x, taps):
        y = graph(x=convolve(x.T.T, taps, 0.5), window=taps)["energy"]
        return gpuops.sqrt(gpuops.scan(gpuops.slice(y, stop=x.shape[-1] // 4), axis=0))[1:]

    x, taps = tensor(3, 16), tensor(16)
    assert_close(torch.compile(model, fullgraph=True)(x, taps), model(x, taps))


def test_batch_size_stays_dynamic_and_other_sizes_do_not(tensor):
    graphs = []

    def counter(module, _inputs):
        graphs.append(module)
        return module.forward

    compiled = torch.compile(lambda x: gpuops.rfft(x) * 2, backend=counter, dynamic=True)
    for shape, compilations in ((3, 16), 1), ((5, 16), 1), ((5, 32), 2):
        assert_close(compiled(tensor(*shape)), 2 * torch.fft.rfft(tensor(*shape)))
        assert len(graphs) == compilations


def test_compiled_code_tells_functions_and_numbers_apart(tensor):
    compiled = torch.compile(lambda f, x, k: f(x, k), backend="aot_eager", fullgraph=True)
    x = tensor(8)
    for function in (lambda x, k: x + k), (lambda x, k: x * k):
        fused = gpuops.fuse(function)
        for number in 2.5, 3.5:
            assert_close(compiled(fused, x, number), function(x, number))


@pytest.mark.parametrize("name", ["rows", "ranks differ"])
def test_vmap_is_a_loop_over_examples(name):
    function = gpuops.fuse(device="cpu")(VECTORIZABLE[name][0])
    x, w = torch.from_numpy(noise(4, 3, 4)), torch.from_numpy(noise(4))
    expected = torch.stack([function(x[:, i], w) for i in range(3)])
    assert_close(torch.vmap(function, (1, None))(x, w), expected)


@pytest.mark.parametrize("compiled", [False, True])
def test_gradient_is_a_clear_error_only_when_asked_for(tensor, compiled):
    function = (
        torch.compile(convolve, backend="aot_eager", fullgraph=True) if compiled else convolve
    )
    x = tensor(2, 16).requires_grad_()
    y = function(x, tensor(16))
    assert_close(y, convolution(x, tensor(16)))
    with pytest.raises(gpuops.GradientError, match="convolve: gpuops has no gradients"):
        y.sum().backward()
    with pytest.raises(gpuops.GradientError):
        gpuops.scan(x).sum().backward()


def test_derivatives_of_torch_func_are_errors_too():
    x = torch.ones(4)
    with pytest.raises(gpuops.GradientError):
        torch.func.grad(lambda x: gpuops.scan(x).sum())(x)
    with pytest.raises(gpuops.GradientError):
        torch.func.jvp(gpuops.scan, (x,), (x,))


@needs_cuda
def test_run_is_ordered_on_the_current_stream_and_does_not_wait():
    x, stream = torch.zeros(300, 200, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        two_passes(x.fill_(0))
        torch.cuda._sleep(400_000_000)
        y = two_passes(x.fill_(1))
        assert not stream.query()
        assert y[-1, -1].item() == 300 * 200


@needs_cuda
@pytest.mark.parametrize("warm", [False, True])
def test_calls_can_be_captured_and_outlive_the_cache(warm):
    def model(x, taps):
        return two_passes(convolve(x, taps))

    x, taps = (torch.from_numpy(a).cuda() for a in (noise(300, 128 << warm), noise(128 << warm)))
    if warm:
        model(x, taps)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = model(x, taps)
    gpuops.trim_plans()
    model(x, taps + 5)
    x.add_(1)
    graph.replay()
    assert_close(y, convolution(x, taps).cumsum(1).cumsum(0))


@needs_cuda
def test_large_solve_with_side_streams_can_be_captured():
    a, b = torch.randn(2, 1500, 1500, dtype=torch.float64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = gpuops.solve(a, b[0])
    graph.replay()
    assert_close(a @ x, b[0], 1e-8)


@needs_cuda
def test_compiled_cuda_graphs_replay():
    compiled = torch.compile(lambda x: two_passes(x), mode="reduce-overhead", fullgraph=True)
    for step in range(1, 5):
        assert compiled(torch.full((300, 200), step * 1.0, device="cuda"))[-1, -1] == 60000 * step


@needs_cuda
def test_failure_is_nan_until_wait_reports_it_once():
    assert gpuops.tridiag(0, torch.zeros(8, device="cuda"), 0, 1).isnan().all()
    gpuops.trim_plans()
    with pytest.raises(gpuops.NumericalError, match="singular"):
        gpuops.wait()
    gpuops.wait()
