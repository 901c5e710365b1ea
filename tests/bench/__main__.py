"""Times gpuops beside its peers and its floors, checks every result and judges the targets."""

import argparse
import itertools
import re
import sys
import time
from pathlib import Path

from report import LEGEND, Printer, markdown, summary
from result import Run, load_run
from row import BenchError
from rows import FULL_TOTAL, SMALL_TOTAL, all_rows
from session import Jobs, Settings
from supervisor import Ready, supervise


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/bench", description=__doc__)
    add = parser.add_argument
    add(
        "rows", nargs="*", metavar="REGEX", help="rows whose name one of these finds (default: all)"
    )
    add("--list", action="store_true", help="print the rows' names and stop")
    add("--graphs", action="store_true", help="print the rows' graphs, one a line, and stop")
    add("--device", default="auto", help="as in gpuops-sim")
    add("--library", type=Path, default=Path("build/libgpuops.so"))
    add("--native", type=Path, default=Path("build/bench"), help="where native/ was built")
    add("--json", type=Path, help="write the results here, after every row")
    add("--no-peers", action="store_true", help="compare with the floor alone")
    add("--small", action="store_true", help="2^18 elements a row instead of 2^24")
    add("--tune", action="append", default=[], metavar="[REGEX:]NAME=A,B;NAME=C,D", help="sweep")
    add("--tune-file", type=Path, help="a sweep on each line; # begins a comment")
    add("--patience", type=float, default=60, help="seconds before a step counts as hung")
    add("--markdown", nargs="+", type=Path, metavar="JSON", help="print these results as tables")
    add("--chart", type=Path, metavar="SVG", help="with --markdown, draw the transforms' GFLOPS")
    return parser.parse_intermixed_args()


def select(names: list[str], patterns: list[str]) -> list[str]:
    for pattern in patterns:
        if not any(re.search(pattern, name) for name in names):
            raise BenchError(f"no row matches {pattern!r}; --list shows them")
    return [name for name in names if any(re.search(pattern, name) for pattern in patterns or [""])]


def cross_product(sweep: str) -> list[str]:
    choices = []
    for setting in sweep.split(";"):
        name, _, values = "".join(setting.split()).partition("=")
        if not name or not values:
            raise BenchError(f"{sweep!r} is no sweep; write it as lanes=32,64;rows=1,2")
        choices.append([f"{name}={value}" for value in values.split(",")])
    return [",".join(settings) for settings in itertools.product(*choices)]


def choose_jobs(names: list[str], sweeps: list[str]) -> Jobs:
    if not sweeps:
        return {name: [] for name in names}
    jobs: Jobs = {}
    for sweep in sweeps:
        pattern, _, settings = sweep.rpartition(":")
        for name in select(names, [pattern.strip()]):
            jobs[name] = list(dict.fromkeys(jobs.get(name, []) + cross_product(settings)))
    return {name: jobs[name] for name in names if name in jobs}


def read_sweeps(arguments: argparse.Namespace) -> list[str]:
    lines = arguments.tune_file.read_text().splitlines() if arguments.tune_file else []
    return [*arguments.tune, *filter(None, (line.partition("#")[0].strip() for line in lines))]


def measure(arguments: argparse.Namespace, total: int, jobs: Jobs) -> int:
    start, sweeping = time.perf_counter(), any(jobs.values())
    peers = not (arguments.no_peers or sweeping)
    settings = Settings(arguments.library, arguments.native, arguments.device, total, peers)
    run, printer = Run(elements=total), Printer(sweeping)
    for message in supervise(settings, jobs, arguments.patience):
        if isinstance(message, Ready):
            if not run.device:
                print(
                    f"{message.device}, prepared in {message.seconds:.0f} s\n{LEGEND}", flush=True
                )
            run.device = message.device
            continue
        run.results.append(message)
        printer.add(message)
        if arguments.json:
            run.save(arguments.json)
    printer.end_family()
    print(f"Rows: {summary(run.results)}; {time.perf_counter() - start:.0f} s")
    return int(any(result.failure and not result.refused for result in run.results))


def main(arguments: argparse.Namespace) -> int:
    if arguments.markdown:
        runs = [load_run(path) for path in arguments.markdown]
        print(markdown(runs))
        if arguments.chart:
            from chart import draw  # Only this needs Matplotlib.

            draw([run for run in runs if run.device == runs[0].device], arguments.chart)
        return 0
    total = SMALL_TOTAL if arguments.small else FULL_TOTAL
    rows = all_rows(total)
    names = select(list(rows), arguments.rows)
    if arguments.list or arguments.graphs:
        print(*(rows[name].graph() if arguments.graphs else name for name in names), sep="\n")
        return 0
    return measure(arguments, total, choose_jobs(names, read_sweeps(arguments)))


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except (BenchError, OSError, ValueError, re.error) as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
