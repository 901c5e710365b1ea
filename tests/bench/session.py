"""Measures rows: first all that the processors can do side by side, then one timing at a time."""

import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import scipy.fft

from callers import Interfaces
from checks import verify
from device import Device
from gpu import FEWEST_LAPS, open_peer
from result import CUDA_LABEL, Result, Timing
from row import BenchError, HostPeer, Judge, NativePeer, Pool, RefusalError, Row, Target, TunedPeer
from rows import all_rows
from workers import Planning, PythonPeers

# The tunings to try beside the default, by the name of the row.
Jobs = dict[str, list[str]]


@dataclass(frozen=True)
class Settings:
    library: Path
    native: Path
    device: str
    total: int
    peers: bool


def describe(error: Exception) -> str:
    return " ".join((str(error) if isinstance(error, BenchError) else repr(error)).split())


class Session:
    def __init__(self, settings: Settings, jobs: Jobs, announce: Callable[[str], None]) -> None:
        """`announce` is told what is about to run, in case it crashes or hangs."""
        self.settings, self.jobs, self.announce = settings, jobs, announce
        self.rows = [all_rows(settings.total)[name] for name in jobs]
        self.device = Device(settings.library, settings.native, settings.device)
        self.cuda = self._open_cuda()
        self.with_gpu_peers = settings.peers and self.device.kind == "cuda"
        self.python_peers = PythonPeers(
            self.rows if self.with_gpu_peers else [], settings.total, settings.native
        )
        self.planning = Planning(settings.library, settings.device)
        name = self.device.context.device["name"]
        self.interfaces = Interfaces(self.rows, settings.library, name, settings.total)
        self.judges: dict[str, Judge] = {}

    def _open_cuda(self) -> Device | None:
        """The CUDA device on the same card, if there is one."""
        if self.device.kind == "cuda":
            return self.device
        if self.device.kind != "opencl" or "NVIDIA" not in str(self.device.context.device):
            return None
        cuda = Device(self.settings.library, self.settings.native, "cuda")
        self.device.flusher = cuda.timer
        return cuda

    def prepare(self) -> None:
        """Fills the caches on all cores. Whatever fails here fails again in its row's turn."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            filled = [pool.submit(Pool.values, x) for x in self._pools()]
            for row in self.rows:
                for tuning in ["", *self.jobs[row.name]]:
                    pool.submit(self.device.plan, row, tuning)
                if self.cuda and self.cuda is not self.device:
                    pool.submit(self.cuda.plan, row)
            for future in filled:
                future.result()
            for row in self.rows:
                pool.submit(self._prepare_row, row)

    def _pools(self) -> set[Pool]:
        return {x.pool for row in self.rows for x in row.inputs}

    def _prepare_row(self, row: Row) -> None:
        self.device.plan(row)
        self._judge(row)
        if row.baseline:
            self.device.plan(row.baseline.row)
        for peer in row.peers if self.with_gpu_peers else ():
            if isinstance(peer, TunedPeer):
                self.device.plan(row, peer.tuning)
            if isinstance(peer, NativePeer):
                # Loads the peer's library, and lets it compile its kernels.
                with suppress(BenchError), open_peer(self.settings.native, peer):
                    pass

    def _judge(self, row: Row) -> Judge:
        if row.name not in self.judges:
            self.judges[row.name] = row.judge()
        return self.judges[row.name]

    def is_healthy(self) -> bool:
        """False once a kernel has faulted, after which the process cannot use the GPU."""
        try:
            if self.cuda:
                self.cuda.timer.synchronize()
        except BenchError:
            return False
        return True

    def measure(self, row: Row) -> Result:
        result = Result(row.family, str(row.size))
        self.announce("gpuops")
        try:
            self.device.plan(row)
            result.timing = self._time(row, result)
        except Exception as error:
            result.failure, result.refused = describe(error), isinstance(error, RefusalError)
        # Other tunings may work where the default does not.
        if row.scipy and any(target.against == "error" for target in row.targets):
            inputs = (x.values() for x in row.inputs)
            result.scipy_error = self._judge(row)(row.scipy.function(*inputs))
        elif row.measures == "device" and (result.timing or self.jobs[row.name]):
            self._compare(row, result, self._judge(row))
        if row.baseline and result.timing:
            result.subtract(self._measure_baseline(row.baseline.row), row.baseline.steps)
        for target in self._targets(row):
            result.judge(target)
        if row.rate and result.timing:
            work = row.work or math.prod(row.inputs[-1].shape)
            result.rates[row.rate] = work / result.timing.microseconds
        return result

    def _time(self, row: Row, result: Result) -> Timing:
        if row.measures == "interface":
            microseconds, result.peers = self.interfaces.measure(row)
            return Timing(microseconds)
        if row.measures in ("cold plan", "cached plan"):
            return Timing(self.planning.measure(row))
        return self.device.measure(row, self._judge(row))

    def _measure_baseline(self, row: Row) -> Result:
        result = Result(row.family, str(row.size))
        with self._noting("baseline", result):
            result.timing = self.device.measure(row, lambda _: 0)
            self._compare(row, result, lambda _: 0)
        return result

    def _compare(self, row: Row, result: Result, judge: Judge) -> None:
        if self.cuda:
            with self._noting("floor", result):
                result.floor = self.cuda.floor(row)
        for tuning in self.jobs[row.name]:
            if self.is_healthy():
                with self._noting(tuning, result):
                    result.tunings[tuning] = self.device.measure(row, judge, tuning).microseconds
        for label, measure in self._peers(row, judge) if self.settings.peers else ():
            if self.is_healthy():
                with self._noting(label, result):
                    result.peers[label] = measure()

    @contextmanager
    def _noting(self, label: str, result: Result) -> Iterator[None]:
        self.announce(label)
        try:
            yield
        except Exception as error:
            result.notes[label] = describe(error)

    def _peers(self, row: Row, judge: Judge) -> Iterator[tuple[str, Callable[[], float]]]:
        cuda, host = self.cuda, row.scipy
        if self.device.kind == "cpu" and host:
            yield "SciPy", lambda: time_on_host(row, judge, host)
        if self.device.kind == "opencl" and cuda:
            yield CUDA_LABEL, lambda: cuda.measure(row, judge).microseconds
        if self.device.kind == "opencl" and row.boost:
            yield "Boost.Compute", partial(self.device.measure_boost, row, judge, row.boost)
        for peer in row.peers if self.device.kind == "cuda" else ():
            if isinstance(peer, NativePeer):
                yield peer.label, partial(self.device.measure_peer, row, judge, peer)
            elif isinstance(peer, TunedPeer):
                yield peer.label, partial(self._time_tuned, row, judge, peer.tuning)
            else:
                yield peer.label, partial(self.python_peers.measure, row, peer)

    def _time_tuned(self, row: Row, judge: Judge, tuning: str) -> float:
        return self.device.measure(row, judge, tuning).microseconds

    def _targets(self, row: Row) -> list[Target]:
        if self.device.kind == "cpu":
            return [Target("peers", 1 / row.scipy.slack)] if row.scipy else []
        if self.device.kind == "opencl":
            boost = [Target("peers", row.boost.speedup)] if row.boost else []
            return boost + [target for target in row.targets if target.against in ("cuda", "us")]
        return [target for target in row.targets if target.against != "cuda"]


def time_on_host(row: Row, judge: Judge, peer: HostPeer) -> float:
    inputs, times = [x.values() for x in row.inputs], []
    with scipy.fft.set_workers(-1):
        for _ in range(FEWEST_LAPS):
            start = time.perf_counter()
            output = peer.function(*inputs)
            times.append(1e6 * (time.perf_counter() - start))
    verify(judge, output)
    return statistics.median(times)
