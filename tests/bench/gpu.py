"""The libraries built from native/: the timer, the floor and NVIDIA's peers."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    byref,
    c_char_p,
    c_double,
    c_float,
    c_int64,
    c_uint8,
    c_void_p,
)
from pathlib import Path

import numpy as np

from api import Runner
from row import Array, BenchError, BoostPeer, NativePeer

Action = Callable[[], object]
FEWEST_LAPS, MOST_LAPS = 5, 21
MICROSECONDS_PER_TIMING = 20_000
HOST_RUNS = 200


def laps_for(microseconds: float) -> int:
    return max(FEWEST_LAPS, min(MOST_LAPS, int(MICROSECONDS_PER_TIMING / (microseconds + 1))))


class Native:
    """A library whose functions return an error message or null."""

    def __init__(self, folder: Path, name: str) -> None:
        try:
            self.library = CDLL(str(folder.resolve() / f"{name}.so"))
        except OSError as error:
            raise BenchError(str(error)) from error

    def call(self, name: str, *arguments: object) -> None:
        function = getattr(self.library, name)
        function.restype = c_char_p
        if message := function(*arguments):
            raise BenchError(message.decode())


class Timer(Native):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "timer")
        self.call("timer_open")

    def median(self, run: Action, reset: Action = lambda: None) -> float:
        """Microseconds of device time for what `run` enqueues, each time from a cold L2."""
        warm = self._laps(2, run, reset)[-1]
        if warm > MICROSECONDS_PER_TIMING:
            return warm
        return statistics.median(self._laps(laps_for(warm), run, reset))

    def _laps(self, count: int, run: Action, reset: Action) -> list[float]:
        for lap in range(count):
            reset()
            self.call("timer_start", c_int64(lap))
            run()
            self.call("timer_stop", c_int64(lap))
        milliseconds = (c_float * count)()
        self.call("timer_read", c_int64(count), milliseconds)
        return [1000 * lap for lap in milliseconds]

    def synchronize(self) -> None:
        self.call("timer_synchronize")

    def flush(self) -> None:
        self.call("timer_start", c_int64(0))
        self.synchronize()

    def pinned_bytes(self, nbytes: int) -> Array:
        memory = POINTER(c_uint8)()
        self.call("timer_allocate_pinned", c_int64(nbytes), byref(memory))
        return np.ctypeslib.as_array(memory, (nbytes,))

    def poison(self, address: int, nbytes: int) -> None:
        self.call("timer_poison", c_void_p(address), c_int64(nbytes))

    def host_microseconds(self, runner: Runner) -> float:
        mean, means = c_double(), []
        for _ in range(MOST_LAPS):
            call = byref(runner.api), runner.handle, runner.inputs, runner.outputs
            self.call("timer_host", *call, c_int64(HOST_RUNS), byref(mean))
            means.append(mean.value)
        return statistics.median(means)


@contextmanager
def open_peer(folder: Path, peer: NativePeer) -> Iterator[tuple[Native, c_void_p]]:
    native, handle = Native(folder, peer.library), c_void_p()
    arguments = (c_int64 * len(peer.arguments))(*peer.arguments)
    native.call("peer_create", peer.kind.encode(), arguments, byref(handle))
    try:
        yield native, handle
    finally:
        native.call("peer_release", handle)


def time_peer(
    folder: Path, timer: Timer, peer: NativePeer, inputs: list[int], output: int
) -> float:
    """Microseconds for a run on these device addresses; the result stays in the output."""
    operands = (c_void_p * 9)(output, *inputs)
    with open_peer(folder, peer) as (native, handle):
        microseconds = timer.median(
            lambda: native.call("peer_run", handle, operands),
            lambda: native.call("peer_reset", handle, operands),
        )
        native.call("peer_finish", handle, operands)
        timer.synchronize()
    return microseconds


def time_boost(
    folder: Path, flusher: Timer | None, peer: BoostPeer, device_name: str, x: Array
) -> tuple[float, Array]:
    """Microseconds for a run on the OpenCL device of that name, and the result."""
    output, laps = np.empty_like(x), (c_double * MOST_LAPS)()
    flush = CFUNCTYPE(None)(flusher.flush if flusher else lambda: None)
    arguments = c_void_p(x.ctypes.data), c_int64(x.size), c_void_p(output.ctypes.data), flush
    Native(folder, "boost_compute").call(
        "time_algorithm",
        peer.kind.encode(),
        device_name.encode(),
        *arguments,
        c_int64(MOST_LAPS),
        laps,
    )
    return statistics.median(laps), output


def floor_variants(arrays: int, read_bytes: int, written_bytes: int) -> list[NativePeer]:
    return [
        NativePeer("floor", "floor", kind, (arrays, read_bytes, written_bytes, unroll, threads))
        for kind in ("cached", "streaming")
        for unroll, threads in ((1, 256), (1, 512), (2, 128), (2, 512), (4, 128), (4, 256))
    ]
