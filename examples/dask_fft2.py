"""A 2-D transform of an array that no one worker holds: rows, a rechunk, then columns."""

from typing import Any

import dask.array
import numpy as np
from distributed import Client, LocalCluster

import gpuops


def fft2(image: Any, strip: int) -> Any:
    rows = gpuops.fft(image.rechunk((strip, -1)), axis=1)
    return gpuops.fft(rows.rechunk((-1, strip)), axis=0)


if __name__ == "__main__":
    with LocalCluster(n_workers=2, dashboard_address=None) as cluster, Client(cluster):
        image = dask.array.random.default_rng(0).random((1024, 1024), chunks=256, dtype=np.float32)
        spectrum, expected = fft2(image, 256).compute(), np.fft.fft2(image.compute())
    print("matches NumPy:", np.linalg.norm(spectrum - expected) < 1e-5 * np.linalg.norm(expected))
