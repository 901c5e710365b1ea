"""Dask arrays, in this process and on a cluster of processes."""

import os
import runpy
import signal

import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster

import gpuops
from cases import EXAMPLES, assert_close, energy, energy_graph, noise, python


def test_graph_maps_over_uneven_chunks():
    x, window = noise(10, 16), noise(16)
    y = energy_graph()(x=dask.array.from_array(x, (3, -1)), window=window)["energy"]
    assert (y.chunks, y.dtype) == (((3, 3, 3, 1), (9,)), np.float32)
    assert_close(y.compute(), energy(x, window))


def test_batch_axes_are_followed_to_each_output():
    @gpuops.fuse
    def several(x, y, z):
        moved = gpuops.transpose(gpuops.scan(x * y, axis=1), axes=(2, 0, 1))
        return moved, gpuops.reduce(x, axis=1), gpuops.scan(z), y + 1

    inputs = noise(4, 4, 4), noise(4, 4), noise(5)
    chunks = (2, -1, 3), (-1, 2), -1
    results = several(*map(dask.array.from_array, inputs, chunks))
    for result, expected in zip(results, several(*inputs), strict=True):
        assert_close(result.compute(), expected)


def test_matrices_and_vectors_share_their_first_axis():
    a, b = noise(4, 4, 4) + 4 * np.eye(4, dtype=np.float32), noise(4, 4)
    x = gpuops.solve(dask.array.from_array(a, (2, -1, -1)), b)
    assert_close(x.compute(), gpuops.solve(a, b))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: gpuops.scan(x, axis=0),
        lambda x: gpuops.shift(x, axis=-2, by=1),
        lambda x: gpuops.scan(gpuops.transpose(x, axes=(1, 0))),
        lambda x: x * gpuops.index(0),
        lambda x: x / x.shape[-2],
        lambda x: x + gpuops.random(1, like=x),
        lambda x: gpuops.reshape(x, (4, -1)),
        lambda x: gpuops.lu_factor(x, outputs="lu"),
        lambda x: x[1:],
    ],
)
def test_cut_axis_that_is_no_batch_is_refused(function):
    with pytest.raises(gpuops.InvalidError, match=r"\.rechunk\(\{0: -1\}\)"):
        gpuops.fuse(function)(dask.array.from_array(noise(4, 4), (2, -1)))


def test_transform_across_workers_survives_the_death_of_one(tmp_path):
    def die_once(block, block_id=None):
        if block_id == (0, 2) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    image, fft2 = noise(256, 256), runpy.run_path(EXAMPLES / "dask_fft2.py")["fft2"]
    spectrum = fft2(dask.array.from_array(image, 64), 32)
    cluster = LocalCluster(n_workers=3, threads_per_worker=2, dashboard_address=None)
    with cluster, Client(cluster) as client:
        workers = set(client.run(os.getpid).values())
        result = spectrum.map_blocks(die_once, meta=spectrum._meta).compute()
        graph, window = energy_graph(), noise(256)
        shipped = client.submit(graph, x=image, window=window).result()
    assert len(workers) == 3
    assert int((tmp_path / "killed").read_text()) in workers
    assert_close(result, np.fft.fft2(image))
    assert_close(shipped["energy"], energy(image, window))


def test_example_runs():
    assert "matches NumPy: True" in python(EXAMPLES / "dask_fft2.py")
