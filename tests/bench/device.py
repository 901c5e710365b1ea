"""One gpuops device with the memory that all rows share; it runs, checks and times plans."""

import statistics
import time
from pathlib import Path

import numpy as np

from api import Context, Plan, Runner, Tensor, host_tensor
from checks import verify
from gpu import Timer, floor_variants, laps_for, time_boost, time_peer
from result import Timing
from row import Array, BenchError, BoostPeer, Input, Judge, NativePeer, Pool, RefusalError, Row

OUTPUT_ALIGNMENT = 16
SAME_BITS_RUNS = 3
SAME_BITS_STRIDE = 1021


def address(tensor: Tensor) -> int:
    return int(tensor.data + tensor.byte_offset)


def padded_bytes(tensor: Tensor) -> int:
    return -(-tensor.nbytes() // OUTPUT_ALIGNMENT) * OUTPUT_ALIGNMENT


def output_bytes(plan: Plan) -> int:
    return sum(padded_bytes(output.tensor) for output in plan.outputs)


class Device:
    def __init__(self, library: Path, native: Path, name: str) -> None:
        self.context = Context(library, name)
        self.native = native
        self.kind = self.context.device["kind"]
        self.cuda_timer = Timer(native) if self.kind == "cuda" else None
        # Set on an OpenCL device when CUDA reaches the same card.
        self.flusher: Timer | None = None
        self.plans: dict[tuple[str, str], Plan] = {}
        self.pools: dict[Pool, Tensor] = {}
        self.outputs: dict[int, tuple[Tensor, Array]] = {}
        self.floors: dict[tuple[int, int, int], float] = {}

    @property
    def timer(self) -> Timer:
        if not self.cuda_timer:
            raise RefusalError("needs a CUDA device")
        return self.cuda_timer

    def plan(self, row: Row, tuning: str = "") -> Plan:
        key = row.graph(), tuning
        if key not in self.plans:
            self.plans[key] = Plan(self.context, *key)
        return self.plans[key]

    def measure(self, row: Row, judge: Judge, tuning: str = "") -> Timing:
        """Times the row, then checks the result of the last timed run."""
        plan = self.plan(row, tuning)
        if row.measures == "transfers":
            return self._measure_from_host(
                row, judge, Plan(self.context, row.graph(), tuning, plan)
            )
        with plan.runner([self._input(x) for x in row.inputs], self._outputs(plan)) as runner:
            self._poison(plan)
            runner.run()
            runner.wait()
            counters = runner.counters()
            if row.measures == "host":
                microseconds = self.timer.host_microseconds(runner)
            else:
                microseconds = self._time(runner)
            runner.wait()
            error = verify(judge, self._fetch(plan))
            if row.same_bits and not tuning:
                self._require_same_bits(plan, runner)
        return Timing(microseconds, counters.launches, counters.workspace_bytes, error)

    def _measure_from_host(self, row: Row, judge: Judge, plan: Plan) -> Timing:
        """Wall time from ordinary host arrays to ordinary host arrays."""
        inputs = [x.values() for x in row.inputs]
        outputs = [np.empty(output.tensor.nbytes(), np.uint8) for output in plan.outputs]
        with plan.runner([*map(host_tensor, inputs)], [*map(host_tensor, outputs)]) as runner:

            def lap() -> float:
                start = time.perf_counter()
                runner.run()
                runner.wait()
                return 1e6 * (time.perf_counter() - start)

            lap()
            counters = runner.counters()
            microseconds = statistics.median(lap() for _ in range(laps_for(lap())))
        error = verify(judge, plan.output.view(outputs[0]))
        return Timing(microseconds, counters.launches, counters.workspace_bytes, error)

    def measure_peer(self, row: Row, judge: Judge, peer: NativePeer) -> float:
        plan = self.plan(row)
        self._poison(plan)
        microseconds = self._time_peer(peer, list(row.inputs), plan)
        verify(judge, self._fetch(plan))
        return microseconds

    def measure_boost(self, row: Row, judge: Judge, peer: BoostPeer) -> float:
        name, x = str(self.context.device["description"]), row.inputs[0].values()
        microseconds, output = time_boost(self.native, self.flusher, peer, name, x)
        verify(judge, self.plan(row).output.view(output))
        return microseconds

    def floor(self, row: Row) -> float:
        """The time to read the row's largest inputs and to write its output."""
        plan, largest = self.plan(row), max(x.nbytes for x in row.inputs)
        read = [x for x in row.inputs if x.nbytes == largest]
        key = len(read), largest, output_bytes(plan)
        if key not in self.floors:
            best = min(floor_variants(*key), key=lambda peer: self._time_peer(peer, read, plan))
            # Timed again, as the least of many medians is lower than a typical one.
            self.floors[key] = self._time_peer(best, read, plan)
        return self.floors[key]

    def _time(self, runner: Runner) -> float:
        if self.cuda_timer:
            return self.cuda_timer.median(runner.run)

        def lap() -> float:
            if self.flusher:
                self.flusher.flush()
            return runner.timed_run()

        return statistics.median(lap() for _ in range(laps_for(lap())))

    def _time_peer(self, peer: NativePeer, inputs: list[Input], plan: Plan) -> float:
        addresses = [address(self._input(x)) for x in inputs]
        return time_peer(self.native, self.timer, peer, addresses, address(self._output(plan)[0]))

    def _require_same_bits(self, plan: Plan, runner: Runner) -> None:
        first = self._fetch(plan).flat[::SAME_BITS_STRIDE].tobytes()
        for _ in range(SAME_BITS_RUNS):
            runner.run()
            runner.wait()
            if self._fetch(plan).flat[::SAME_BITS_STRIDE].tobytes() != first:
                raise BenchError("WRONG: the bits differ from run to run")

    def _input(self, x: Input) -> Tensor:
        if x.pool not in self.pools:
            values = x.pool.values()
            tensor = self.context.allocate(values.nbytes)
            self.context.upload(tensor, values)
            self.pools[x.pool] = tensor
        return self.pools[x.pool]

    def _output(self, plan: Plan) -> tuple[Tensor, Array]:
        """Device memory for the plan's output, and as many bytes on the host."""
        nbytes = output_bytes(plan)
        capacity = max(1 << (nbytes - 1).bit_length(), 1 << 20)
        if capacity not in self.outputs:
            timer = self.cuda_timer
            staging = timer.pinned_bytes(capacity) if timer else np.empty(capacity, np.uint8)
            self.outputs[capacity] = self.context.allocate(capacity), staging
        tensor, staging = self.outputs[capacity]
        return tensor, staging[:nbytes]

    def _outputs(self, plan: Plan) -> list[Tensor]:
        """The outputs lie end to end."""
        memory, outputs, offset = self._output(plan)[0], [], 0
        for output in plan.outputs:
            outputs.append(Tensor(memory.data, byte_offset=memory.byte_offset + offset))
            offset += padded_bytes(output.tensor)
        return outputs

    def _poison(self, plan: Plan) -> None:
        tensor, staging = self._output(plan)
        if self.cuda_timer:
            self.cuda_timer.poison(address(tensor), staging.nbytes)
        else:
            staging.fill(0xFF)
            self.context.upload(tensor, staging)

    def _fetch(self, plan: Plan) -> Array:
        tensor, staging = self._output(plan)
        self.context.download(staging[: plan.output.nbytes()], tensor)
        return plan.output.view(staging)
