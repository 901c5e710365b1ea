"""GFLOPS of the lone transforms against their length, beside the fastest peer and the floor."""

from pathlib import Path

import matplotlib.pyplot as plt

from result import Run

PANELS = {"fft/f32": "fft, c64", "rfft/f32": "rfft, f32", "dct2": "dct type 2, f32"}
UNIT = "GFLOPS"


def draw(runs: list[Run], path: Path) -> None:
    results = {result.name: result for run in runs for result in run.results}
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpuops"})
    figure, panels = plt.subplots(1, len(PANELS), figsize=(11, 3.4), sharey=True, layout="tight")
    for panel, (family, title) in zip(panels, PANELS.items(), strict=True):
        lines: dict[str, dict[int, float]] = {"gpuops": {}, "fastest peer": {}, "floor": {}}
        for result in results.values():
            if result.family != family or not result.timing:
                continue
            time = result.timing.microseconds
            times = time, min(result.peers.values(), default=None), result.floor
            for line, microseconds in zip(lines.values(), times, strict=True):
                if microseconds:
                    line[int(result.size)] = result.rates[UNIT] * time / microseconds
        for (label, line), style in zip(lines.items(), ("o-", "s-", "k:"), strict=True):
            panel.plot(list(line), list(line.values()), style, label=label, markersize=4)
        panel.set_xscale("log", base=2)
        panel.set(title=title, xlabel="length")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(UNIT)
    panels[0].legend()
    figure.savefig(path, metadata={"Date": None, "Creator": None})
