"""The CSR matrices of each framework."""

import jax
import pytest
import scipy.sparse
import torch
from jax.experimental.sparse import BCSR

import gpuops
from cases import CUDA, assert_close, needs_cuda, noise, on_host

B = noise(50)


def poisson():
    return scipy.sparse.diags([-1.0, 2.5, -1.0], [-1, 0, 1], (50, 50), "csr", "float32")


def assert_solves(matrix, x):
    assert_close(matrix @ on_host(x), B, 1e-4)


def test_scipy_matrices_are_solved():
    a = poisson()
    for given in a, scipy.sparse.csr_array(a), (a.indptr, a.indices, a.data):
        assert_solves(a, gpuops.pcg_mcgs(given, B))
    with pytest.raises(gpuops.InvalidError, match="tocsr"):
        gpuops.pcg_mcgs(a.tocsc(), B)


def test_matrix_with_a_constant_pattern_may_change_its_values():
    solve, a = gpuops.fuse(constant_pattern="a")(lambda a, b: gpuops.pcg_mcgs(a, b)), poisson()
    for _ in range(2):
        assert_solves(a, solve(a, B))
        a.data *= 2


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_constant_csr_tensor_may_change_in_place(device):
    solve = gpuops.fuse(constant="a")(lambda a, b: gpuops.pcg_mcgs(a, b))
    a = torch.from_numpy(poisson().toarray()).to(device).to_sparse_csr()
    for scale in 1, 2:
        assert_solves(poisson() * scale, solve(a, torch.from_numpy(B).to(device)))
        a.values().mul_(2)


@pytest.mark.parametrize("platform", ["cpu", CUDA])
def test_jax_matrix_is_solved_under_jit_and_vmap(platform):
    with jax.default_device(jax.devices(platform)[0]):
        solve = jax.jit(jax.vmap(gpuops.pcg_mcgs, (None, 0)))
        x = solve(BCSR.from_scipy_sparse(poisson()), jax.numpy.stack([B, 2 * B]))
        assert_solves(poisson(), x[1] / 2)


@needs_cuda
def test_cupy_matrix_is_solved():
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    assert_solves(poisson(), gpuops.pcg_mcgs(sparse.csr_matrix(poisson()), B))


def test_compiled_code_takes_a_matrix_in_parts():
    a = poisson()
    *parts, b = map(torch.from_numpy, (a.indptr, a.indices, a.data, B))
    solve = torch.compile(gpuops.pcg_mcgs, backend="aot_eager", fullgraph=True)
    assert_solves(a, solve(tuple(parts), b))
