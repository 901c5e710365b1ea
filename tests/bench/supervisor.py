"""Runs the session in a child process, and a new one after a crash, a fault or a hang."""

import multiprocessing
import os
import signal
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

from result import Result
from row import BenchError
from rows import all_rows
from session import Jobs, Session, Settings


@dataclass
class Ready:
    device: str
    seconds: float


@dataclass
class Died:
    cause: str


# A text names the step that is about to run.
Message = Ready | Result | BenchError | Died | str


def work(pipe: Connection, settings: Settings, jobs: Jobs, in_parallel: bool) -> None:
    os.setsid()
    start = time.perf_counter()
    try:
        session = Session(settings, jobs, pipe.send)
    except (BenchError, OSError) as error:
        pipe.send(BenchError(str(error)))
        return
    if in_parallel:
        session.prepare()
    session.python_peers.wait()
    session.interfaces.wait()
    device = session.device.context.device
    pipe.send(Ready(f"{device['name']} ({device['description']})", time.perf_counter() - start))
    for row in session.rows:
        pipe.send(session.measure(row))
        if not session.is_healthy():
            pipe.send(Died(""))
            return


def run_child(
    settings: Settings, jobs: Jobs, in_parallel: bool, patience: float
) -> Generator[Message, None, None]:
    # Killed workers leave their semaphores to the resource tracker, which would say so.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=work, args=(writer, settings, dict(jobs), in_parallel))
    child.start()
    writer.close()
    assert child.pid
    try:
        timeout = None
        while reader.poll(timeout):
            message = reader.recv()
            if isinstance(message, Ready):
                timeout = patience
            yield message
        yield Died(f"no answer in {patience:g} s")
    except EOFError:
        child.join(1)
        yield Died(f"the process ended with status {child.exitcode}")
    finally:
        # The child leads a process group, which holds its workers too.
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.join()


def supervise(settings: Settings, jobs: Jobs, patience: float) -> Iterator[Ready | Result]:
    """Yields one result for each job, in order."""
    jobs, in_parallel = dict(jobs), True
    while jobs:
        step = ""
        with closing(run_child(settings, jobs, in_parallel, patience)) as messages:
            for message in messages:
                if isinstance(message, BenchError):
                    raise message
                if isinstance(message, str):
                    step = message
                elif not isinstance(message, Died):
                    yield message
                if isinstance(message, Result):
                    del jobs[message.name]
                if isinstance(message, Died) or not jobs:
                    break
        if not isinstance(message, Died) or not message.cause:
            continue
        if step:
            row = all_rows(settings.total)[next(iter(jobs))]
            del jobs[row.name]
            yield Result(row.family, str(row.size), failure=f"CRASH in {step}: {message.cause}")
        elif in_parallel:
            # Planning a row at a time shows which one is to blame.
            in_parallel = False
        else:
            raise BenchError(f"cannot start: {message.cause}")
