"""LU and dense solves."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.linalg

from checks import sample, widen
from row import (
    ONE_LAUNCH,
    UNTUNED,
    Array,
    HostPeer,
    Input,
    Judge,
    NativePeer,
    PythonPeer,
    Row,
    Target,
    node,
)

FULL_TOTAL = 1 << 24
SAMPLED_MATRICES = 32
SINGLE_RATIOS = {50: 2.5, 128: 2.5, 500: 2.5, 1024: 2.5, 2048: 2, 5000: 2, 8192: 1.7, 16384: 1.2}
BATCH_RATIOS = {4: 2.2, 8: 2.2, 16: 2.2, 32: 2.2, 50: 4, 64: 4, 128: 4, 256: 4, 512: 8}
FORMS = {"lu": {"u": "y", "l": "l"}, "lup": {"u": "y", "l": "l", "p": "p"}}


def matrices(x: Array) -> Array:
    return x.reshape(-1, *x.shape[-2:])


def gram_error(a: Array) -> Judge:
    """A^T A v against U^T L^T L U v, which needs no pivots; per square root of the order."""
    n = a.shape[-1]
    probe: Array = np.asarray(np.random.default_rng(n).standard_normal(n), a.dtype)
    trmv = scipy.linalg.get_blas_funcs("trmv", (probe,))
    chosen = sample(len(matrices(a)), SAMPLED_MATRICES)
    expected = np.array([matrices(a)[i] @ probe @ matrices(a)[i] for i in chosen])

    def apply(packed: Array) -> Array:
        v = probe
        for lower, transposed in (0, 0), (1, 0), (1, 1), (0, 1):
            v = trmv(packed.T, v, lower=1 - lower, trans=1 - transposed, diag=lower)
        return v

    def judge(y: Array) -> float:
        found = np.array([apply(matrices(y)[i]) for i in chosen])
        return float(np.linalg.norm(found - expected) / np.linalg.norm(expected)) / math.sqrt(n)

    return judge


def determinant_error(a: Array) -> Judge:
    """The output is U."""
    expected = np.linalg.slogdet(widen(a))[1]

    def judge(y: Array) -> float:
        found = np.log(np.abs(widen(y.diagonal()))).sum()
        return float(abs(found / expected - 1) + np.abs(y[-1, :-1]).sum())

    return judge


def residual(a: Array, b: Array) -> Judge:
    chosen = sample(len(a), 64 * SAMPLED_MATRICES)
    a, b = widen(a[chosen]), widen(b[chosen])

    def judge(y: Array) -> float:
        terms = a * y[chosen, None, :]
        misses = np.linalg.norm(terms.sum(-1) - b, axis=-1)
        return float(np.max(misses / np.linalg.norm(np.abs(terms).sum(-1), axis=-1)))

    return judge


def getrf(a: Array) -> Array:
    return np.asarray(scipy.linalg.lu_factor(a, check_finite=False)[0])


def factor(family: str, dtype: str, n: int, batch: int, *targets: Target) -> Row:
    a = Input("a", dtype, (batch, n, n) if batch > 1 else (n, n))
    nodes = [{"op": "lu_factor", "in": "a", "out": {"lu": "y", "pivots": "pivots"}}]
    label, kind = ("cuBLAS", "batch") if batch > 1 else ("cuSOLVER", "one")
    peers = [NativePeer(label, "cusolver", f"{kind} {dtype}", (n, batch))]
    on_host = HostPeer(getrf, 1.1) if batch == 1 else None
    return Row(family, n, [a], nodes, gram_error, targets, peers, on_host, more_outputs=["pivots"])


def unpacked(op: str, n: int) -> Row:
    nodes = [{"op": op, "in": "a", "out": FORMS[op]}]
    peers = [PythonPeer("PyTorch", "torch", "lup", compiled=False)] if n == 5000 else []
    targets = [Target("peers", 2)] if peers else []
    more = list(FORMS[op].values())[1:]
    inputs = [Input("a", "f32", (n, n))]
    return Row(op, n, inputs, nodes, determinant_error, targets, peers, more_outputs=more)


def solve(n: int, batch: int, *targets: Target) -> Row:
    inputs = [Input("a", "f32", (batch, n, n)), Input("b", "f32", (batch, n))]
    peers: list[NativePeer | PythonPeer] = [NativePeer("cuBLAS", "cusolver", "solve", (n, batch))]
    peers.append(PythonPeer("PyTorch", "torch", "solve", compiled=False))
    nodes = [node("solve", {"a": "a", "b": "b"})]
    return Row("solve", n, inputs, nodes, residual, targets, peers[batch == 1 :])


def substitute(n: int, k: int) -> Row:
    """With a constant matrix, only the triangular solves run."""
    inputs = [Input("a", "f32", (1, n, n), constant=True), Input("b", "f32", (1, n, k))]
    nodes = [node("solve", {"a": "a", "b": "b"}, rhs="matrix")]
    peers = [NativePeer("cuSOLVER", "cusolver", "substitute", (n, 1, k))]

    def check(a: Array, b: Array) -> Judge:
        judge = residual(a, b[..., -1])
        return lambda y: judge(y[..., -1])

    return Row("lu_solve", f"{n}x{k}", inputs, nodes, check, [UNTUNED], peers)


def rows(total: int) -> Iterator[Row]:
    largest = math.inf if total >= FULL_TOTAL else math.isqrt(total)
    for dtype in "f32", "f64":
        for n, ratio in SINGLE_RATIOS.items():
            if n <= largest:
                targets = [Target("peers", ratio) if dtype == "f32" or n >= 2048 else UNTUNED]
                targets += [Target("cuda", 4)] if n >= 2048 else []
                yield factor(f"lu_factor/{dtype}", dtype, n, 1, *targets)
    for n in 200, 777, 3001:
        if n <= largest:
            yield factor("lu_untuned", "f32", n, 1, UNTUNED)
    for n, ratio in BATCH_RATIOS.items():
        target = Target("floor", 1.15) if n == 4 else Target("peers", ratio)
        yield factor("lu_batched/f32", "f32", n, total // n**2, target, Target("cuda", 2))
    for n in 6, 16, 32, 64, 100:
        yield factor("lu_batched/f64", "f64", n, total // n**2, UNTUNED)
    for op in FORMS:
        forms = [unpacked(op, n) for n in (50, 500, 5000) if n <= largest]
        yield from forms
        for row in forms:
            yield replace(row, family=f"{op}_transfers", targets=(), peers=(), measures="transfers")
    yield solve(16, total // 16**2, ONE_LAUNCH, Target("peers", 6))
    yield solve(64, total // 64**2, ONE_LAUNCH, UNTUNED)
    yield solve(math.isqrt(total), 1, UNTUNED)
    for k in 1, 512:
        yield substitute(math.isqrt(total), k)
