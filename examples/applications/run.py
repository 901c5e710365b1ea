#!/usr/bin/env python3
"""Runs the graphs in this folder through gpuops-sim, and checks them against NumPy and SciPy."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from problems import PROBLEMS

FOLDER = Path(__file__).parent


def run(name: str, options: argparse.Namespace, scratch: Path) -> bool:
    path, problem = FOLDER / f"{name}.json", PROBLEMS[name]
    graph, changes = json.loads(path.read_text()), {} if options.full else problem.small
    sizes = graph["dims"] | changes
    inputs = problem.make_inputs(sizes)
    command = [options.sim, "run", path, "--report", scratch / "report.json"]
    command += ["-o", f"{graph['outputs'][0]}={scratch}/result.npy"]
    command += ["--device", options.device] if options.device else []
    for dimension, size in changes.items():
        command += ["--dim", f"{dimension}={size}"]
    for tensor, values in inputs.items():
        np.save(scratch / f"{tensor}.npy", values)
        command += ["-i", f"{tensor}={scratch}/{tensor}.npy"]
    if subprocess.run(command, check=False).returncode:
        return False
    report = json.loads((scratch / "report.json").read_text())
    error = problem.make_judge(sizes, *inputs.values())(np.load(scratch / "result.npy"))
    passed = error <= problem.tolerance
    print(
        f"{name}: {'right' if passed else 'WRONG'}; error {error:.1e} of {problem.tolerance:.0e} "
        f"allowed; launches on {report['device']}: {report['launches']}",
        flush=True,
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(PROBLEMS)} (default: all)")
    parser.add_argument("--device", help="as for gpuops-sim")
    parser.add_argument("--full", action="store_true", help="the sizes in the graphs, for a GPU")
    parser.add_argument("--sim", type=Path, default=FOLDER / "../../build/gpuops-sim")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PROBLEMS):
        parser.error(f"there is no example {min(unknown)}; choose from {', '.join(PROBLEMS)}")
    if not options.sim.is_file():
        parser.error(f"there is no {options.sim}; run make, or give --sim")
    with tempfile.TemporaryDirectory() as scratch:
        passes = [run(name, options, Path(scratch)) for name in options.names or PROBLEMS]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
