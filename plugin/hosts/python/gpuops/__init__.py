"""Fused GPU kernels for NumPy, PyTorch, CuPy, JAX and Dask arrays.

`load` reads a graph, `fuse` makes one of a function, and each op can be called alone."""

import os as _os
import sys as _sys

from gpuops import _native
from gpuops._errors import DeviceError as DeviceError
from gpuops._errors import Error as Error
from gpuops._errors import GradientError as GradientError
from gpuops._errors import InvalidError as InvalidError
from gpuops._errors import NumericalError as NumericalError
from gpuops._errors import OutOfMemoryError as OutOfMemoryError
from gpuops._fusing import Fused as Fused
from gpuops._fusing import fuse as fuse
from gpuops._fusing import repeat as repeat
from gpuops._graph import Graph as Graph
from gpuops._graph import load as load
from gpuops._manifests import devices as devices
from gpuops._operations import call as call
from gpuops._tracing import Tensor as Tensor
from gpuops.elementwise import *  # noqa: F403
from gpuops.ops import *  # noqa: F403
from gpuops.ops import __version__ as __version__


def wait() -> None:
    """Waits for the runs on GPU arrays so far, and raises the first failure among them."""
    _native.wait()
    if jax := _sys.modules.get("gpuops._jax"):
        jax.wait()


def trim_plans(most: int = 0) -> int:
    """Drops the cached plans but the `most` last used, and returns how many are left."""
    jax = _sys.modules.get("gpuops._jax")
    return _native.trim(most) + (int(jax.trim(most)) if jax else 0)


_os.register_at_fork(after_in_child=_native.forked)
