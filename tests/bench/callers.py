"""Times a row through the Python package and through the C ABI, in a process for each framework."""

import functools
import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from api import Context, Plan, host_tensor
from checks import verify
from row import Array, RefusalError, Row
from rows import all_rows
from rows.interfaces import ON_HOST
from workers import COMPILE_SECONDS, new_process, portable

# A time, and those of its peers.
Times = tuple[float, dict[str, float]]
MOST_CALLS, ROUNDS, ROUND_SECONDS = 200, 7, 0.02


@dataclass(frozen=True)
class Caller:
    call: Callable[[], Any]
    wait: Callable[[Any], object] = lambda _result: None
    to_host: Callable[[Any], Array] = np.asarray
    own_op: Callable[[], Any] | None = None  # The least that the framework takes for a launch.


def through_torch(interface: str, graph: Any, inputs: list[Array]) -> Caller:
    torch, gpuops = map(importlib.import_module, ("torch", "gpuops"))
    x, window = (torch.from_numpy(x).cuda() for x in inputs)
    fused = gpuops.fuse(constant="window")(
        lambda x, window: gpuops.scan(gpuops.abs2(gpuops.rfft(x * window)))
    )
    arguments = importlib.import_module("gpuops.torch").arguments(graph, x=x, window=window)
    op = torch.ops.gpuops.run.default
    calls = {
        "torch": lambda: graph(x=x, window=window)["y"],
        "torch_fused": lambda: fused(x, window),
        "torch_op": lambda: op(*arguments)[0],
    }
    return Caller(
        calls[interface],
        lambda _y: torch.cuda.synchronize(),
        lambda y: y.cpu().numpy(),
        lambda: x * window,
    )


def through_cupy(_interface: str, graph: Any, inputs: list[Array]) -> Caller:
    cupy = importlib.import_module("cupy")
    x, window = map(cupy.asarray, inputs)
    return Caller(
        lambda: graph(x=x, window=window)["y"],
        lambda y: y.device.synchronize(),
        cupy.asnumpy,
        lambda: x * window,
    )


def through_jax(interface: str, graph: Any, inputs: list[Array]) -> Caller:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    x, window = jax.device_put(inputs, jax.devices("gpu")[0])
    function = jax.jit(lambda x, window: graph(x, window)) if interface == "jax_jit" else graph
    product = jax.jit(lambda x, window: x * window)
    return Caller(
        lambda: function(x, window)["y"], jax.block_until_ready, own_op=lambda: product(x, window)
    )


def through_numpy(_interface: str, graph: Any, inputs: list[Array]) -> Caller:
    return Caller(lambda: graph(*inputs)["y"])


def through_onnxruntime(_interface: str, graph: Any, inputs: list[Array]) -> Caller:
    onnx, runtime, adapter = map(importlib.import_module, ("onnx", "onnxruntime", "gpuops.onnx"))
    helper = onnx.helper
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]
        for names in (graph.inputs, graph.outputs)
    ]
    nodes = helper.make_graph([adapter.make_node(graph)], "model", *ports)
    opsets = [helper.make_opsetid("", 18), adapter.OPSET]
    model = helper.make_model(nodes, opset_imports=opsets, ir_version=9)
    options = runtime.SessionOptions()
    options.register_custom_ops_library(adapter.library_path())
    session = runtime.InferenceSession(model.SerializeToString(), options)
    feeds = dict(zip(graph.inputs, inputs, strict=True))
    return Caller(lambda: session.run(None, feeds)[0])


def framework_of(row: Row) -> str:
    return str(row.size).partition("_")[0]


@functools.cache
def caller_of(library: Path, device: str, total: int, name: str) -> Caller:
    row = all_rows(total)[name]
    sys.path.insert(0, str(library.parent / "python"))
    graph = importlib.import_module("gpuops").load(json.loads(row.graph()), device=device)
    through = globals()[f"through_{framework_of(row)}"]
    caller: Caller = through(row.size, graph, [x.values() for x in row.inputs])
    verify(row.judge(), caller.to_host(caller.call()))
    return caller


def prepare(library: Path, device: str, total: int, name: str) -> None:
    caller_of(library, device, total, name)


def back_to_back(caller: Caller, with_device: bool) -> float:
    """Microseconds for each call of a series; without the device, until the last one returns."""
    caller.wait(caller.call())
    count, times = 2, []
    for _ in range(ROUNDS + 1):
        start = time.perf_counter()
        for _ in range(count):
            result = caller.call()
        returned = time.perf_counter()
        caller.wait(result)
        ended = time.perf_counter()
        times.append(1e6 * ((ended if with_device else returned) - start) / count)
        count = max(2, min(MOST_CALLS, int(count * ROUND_SECONDS / (ended - start))))
    return statistics.median(times[1:])


def time_c(context: Context, row: Row) -> float:
    plan, on_host = Plan(context, row.graph()), row.size in ON_HOST
    arrays = [x.values() for x in row.inputs] + [np.zeros(plan.output.nbytes(), np.uint8)]
    tensors = [host_tensor(x) if on_host else context.allocate(x.nbytes) for x in arrays]
    for tensor, array in [] if on_host else zip(tensors, arrays, strict=True):
        context.upload(tensor, array)
    plan = Plan(context, row.graph(), on_host=plan) if on_host else plan
    with plan.runner(tensors[:-1], tensors[-1:]) as runner:
        # Like the package, it waits for each run on host arrays.
        steps = (runner.run, runner.wait) if on_host else (runner.run,)
        caller = Caller(lambda: [step() for step in steps], lambda _result: runner.wait())
        return back_to_back(caller, with_device=True)


def time_both(library: Path, device: str, total: int, name: str) -> Times:
    row, caller = all_rows(total)[name], caller_of(library, device, total, name)
    if row.family == "call_small" and caller.own_op:
        own = back_to_back(Caller(caller.own_op, caller.wait), with_device=False)
        return back_to_back(caller, with_device=False), {"the framework's own multiply": own}
    return back_to_back(caller, with_device=True), {"C ABI": time_c(Context(library, device), row)}


class Interfaces:
    """Starts to load the frameworks, and to check the rows through them."""

    def __init__(self, rows: list[Row], library: Path, device: str, total: int) -> None:
        self.arguments = library, device, total
        self.is_built = (library.parent / "python/gpuops").is_dir()
        self.process_for = functools.cache(lambda _framework: new_process())
        self.started = {
            row.name: self._submit(prepare, row)
            for row in rows
            if row.measures == "interface" and self.is_built and device.startswith("cuda")
        }

    def _submit(self, function: Callable[..., Any], row: Row) -> Any:
        process = self.process_for(framework_of(row))
        return process.submit(portable, function, *self.arguments, row.name)

    def wait(self) -> None:
        wait(self.started.values(), COMPILE_SECONDS)

    def measure(self, row: Row) -> Times:
        if row.name not in self.started:
            raise RefusalError("needs a CUDA device, and `make python-package`")
        times: Times = self._submit(time_both, row).result()
        return times
