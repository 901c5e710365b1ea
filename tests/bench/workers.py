"""Work in other processes: PyTorch and JAX, which compile side by side, and planning afresh."""

import functools
import importlib
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from pathlib import Path
from types import ModuleType
from typing import Any

from api import Context, Plan
from checks import verify
from gpu import Timer
from row import BenchError, PythonPeer, Row
from rows import all_rows

WORKERS = {"torch": 6, "jax": 3}
COMPILE_SECONDS = 180
WALL_CALLS, WALL_ROUNDS = 30, 3
LONE_CALL_MICROSECONDS = 100_000  # A call that takes longer is timed once.


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), silence)


def silence() -> None:
    """The frameworks' warnings would bury the report."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def portable(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function, and turns its exceptions into one that any process can load."""
    try:
        return function(*arguments)
    except Exception as error:
        raise BenchError(str(error) or repr(error)) from None


def framework(peer: PythonPeer) -> ModuleType:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    return importlib.import_module(f"peers_{peer.framework}")


calls: dict[tuple[str, PythonPeer], Callable[[], Any]] = {}
open_timer = functools.cache(Timer)


def prepare_peer(total: int, name: str, peer: PythonPeer) -> None:
    module, row = framework(peer), all_rows(total)[name]
    function = getattr(module, peer.function)
    inputs = [x.values() for x in row.inputs]
    call = module.prepare(function, peer.compiled, peer.setup(*inputs) if peer.setup else inputs)
    verify(row.judge(), module.to_host(call()))
    calls[name, peer] = call


def time_peer(native: Path, name: str, peer: PythonPeer) -> float:
    """The better of back-to-back wall time and, on the default stream, event time."""
    module, call = framework(peer), calls.pop((name, peer))

    def wall(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            result = call()
        module.wait(result)
        return 1e6 * (time.perf_counter() - start) / count

    times = [wall(1)]
    if times[0] > LONE_CALL_MICROSECONDS:
        return times[0]
    count = max(min(WALL_CALLS, int(LONE_CALL_MICROSECONDS / times[0])), 1)
    times += [open_timer(native).median(call)] if module.USES_DEFAULT_STREAM else []
    return min(times + [wall(count) for _ in range(WALL_ROUNDS)])


class PythonPeers:
    """Starts to compile and check the rows' Python peers."""

    def __init__(self, rows: list[Row], total: int, native: Path) -> None:
        self.native = native
        process_for = functools.cache(lambda _framework, _slot: new_process())
        self.started: dict[tuple[str, PythonPeer], tuple[ProcessPoolExecutor, Future[None]]] = {}
        rows = [row for row in rows if any(isinstance(peer, PythonPeer) for peer in row.peers)]
        for index, row in enumerate(rows):
            for peer in row.peers:
                if isinstance(peer, PythonPeer):
                    process = process_for(peer.framework, index % WORKERS[peer.framework])
                    ready = process.submit(portable, prepare_peer, total, row.name, peer)
                    self.started[row.name, peer] = process, ready

    def wait(self) -> None:
        wait([ready for _, ready in self.started.values()], COMPILE_SECONDS)

    def measure(self, row: Row, peer: PythonPeer) -> float:
        process, ready = self.started[row.name, peer]
        ready.result(timeout=0)
        return float(process.submit(portable, time_peer, self.native, row.name, peer).result())


def time_planning(library: Path, device: str, cache: str, graph: str) -> float:
    # The drivers' own caches would make a cold plan warm.
    os.environ |= {"CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0"}
    context = Context(library, device, cache)
    start = time.perf_counter()
    Plan(context, graph)
    return 1e6 * (time.perf_counter() - start)


class Planning:
    """Times graph_parse and plan_create in a new process, whose context is already open."""

    def __init__(self, library: Path, device: str) -> None:
        self.library, self.device = library, device
        self.times: dict[tuple[str, str], float] = {}

    def measure(self, row: Row) -> float:
        graph = row.graph()
        if (graph, row.measures) not in self.times:
            with tempfile.TemporaryDirectory() as cache:
                for state in ("cold plan", "cached plan"):
                    with new_process() as process:
                        job = process.submit(time_planning, self.library, self.device, cache, graph)
                        self.times[graph, state] = job.result()
        return self.times[graph, row.measures]
