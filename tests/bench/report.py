"""Results as compact text, a line for each family, and as Markdown tables."""

import re
import statistics
from collections import Counter
from itertools import groupby

from result import Result, Run, Verdict

LEGEND = "size=us/floor/fastest peer (ratios to the targets; ! a miss; ? a peer failed)"
NOTE_CHARACTERS = 200
BEST_TUNINGS = 4
AGAINST = {
    "peers": "x peers",
    "mean": "x peers (geometric mean)",
    "floor": "x floor",
    "cuda": "x CUDA",
    "error": "x SciPy's error",
    "us": " us",
    "launches": " launch",
}


def number(microseconds: float | None) -> str:
    if microseconds is None:
        return "-"
    return f"{microseconds:.1f}" if microseconds < 200 else f"{microseconds:.0f}"


def goal(verdict: Verdict) -> str:
    sign = ">=" if verdict.is_speedup else "<="
    return f"{sign}{round(verdict.limit, 2):.10g}{AGAINST[verdict.against]}"


def own_verdicts(result: Result) -> list[Verdict]:
    return [verdict for verdict in result.verdicts if verdict.against != "mean"]


def mean_verdict(family: list[Result]) -> Verdict | None:
    parts = [v for result in family for v in result.verdicts if v.against == "mean"]
    if not parts:
        return None
    return Verdict("mean", parts[0].limit, statistics.geometric_mean(v.value for v in parts))


def score(verdict: Verdict) -> str:
    """Nothing for a met target that is no ratio."""
    mark = "" if verdict.met else "!"
    if verdict.against == "launches":
        return mark and f"{verdict.value:g} launches!"
    return mark if verdict.against == "us" else f"{verdict.value:.2f}{mark}"


def cell(result: Result) -> str:
    if not result.timing:
        return f"{result.size}={'refused' if result.refused else 'FAILED'}"
    times = [result.timing.microseconds, result.floor, result.peers.get(result.rival)]
    scores = ",".join(filter(None, map(score, own_verdicts(result))))
    if result.notes and not result.tunings:
        scores += "?"
    return f"{result.size}={'/'.join(map(number, times)).rstrip('/-')}" + (scores and f"({scores})")


def sweep_line(result: Result) -> str:
    best = sorted(result.tunings, key=result.tunings.__getitem__)[:BEST_TUNINGS]
    parts = [f"{result.family}/{cell(result)}"]
    previous_names = ""
    for tuning in best:
        names, values = re.sub("=[^,]*", "", tuning), re.sub("[^,]*=", "", tuning)
        label = values if names == previous_names else tuning
        parts.append(f"{label} {number(result.tunings[tuning])}")
        previous_names = names
    wrong = sum("WRONG" in note for note in result.notes.values())
    if result.notes:
        parts.append(f"{len(result.notes)} failed" + (f", {wrong} WRONG" if wrong else ""))
    return " | ".join(parts)


class Printer:
    """Prints each result as it comes, and each kind of trouble once."""

    def __init__(self, sweeping: bool) -> None:
        self.sweeping = sweeping
        self.family: list[Result] = []
        self.told: set[str] = set()

    def add(self, result: Result) -> None:
        if self.family and self.family[0].family != result.family:
            self.end_family()
        if self.sweeping:
            print(sweep_line(result), flush=True)
        else:
            print(
                f"{'' if self.family else result.family + ':'} {cell(result)}", end="", flush=True
            )
        self.family.append(result)

    def end_family(self) -> None:
        if self.family and not self.sweeping:
            goals = dict.fromkeys(goal(v) for r in self.family for v in own_verdicts(r))
            ending = [f"[{', '.join(goals)}]"] if goals else []
            if mean := mean_verdict(self.family):
                ending.append(f"{score(mean)} [{goal(mean)}]")
            for unit in {unit for result in self.family for unit in result.rates}:
                rates = [result.rates[unit] for result in self.family if unit in result.rates]
                ends = dict.fromkeys(f"{rate:.0f}" for rate in (min(rates), max(rates)))
                ending.append(f"{'-'.join(ends)} {unit}")
            print("", *ending)
        for result in self.family:
            for label, text in {"gpuops": result.failure, **result.notes}.items():
                kind = "".join(filter(str.isalpha, text))
                if text and kind not in self.told:
                    self.told.add(kind)
                    print(f"  {result.name}, {label}: {text[:NOTE_CHARACTERS]}", flush=True)
        self.family = []


def outcome(result: Result) -> str:
    if result.failure:
        return "refused" if result.refused else "FAILED"
    if not all(verdict.met for verdict in own_verdicts(result)):
        return "missed"
    if result.unjudged:
        return "not judged"
    return "met" if result.verdicts else "without a target"


def summary(results: list[Result]) -> str:
    counts = Counter(map(outcome, results))
    counts["with a peer or tuning that failed"] = sum(bool(result.notes) for result in results)
    return ", ".join(f"{count} {label}" for label, count in counts.items() if count)


def table_row(result: Result) -> dict[str, str]:
    columns = {"size": result.size}
    if not result.timing:
        return columns | {"verdict": "not supported" if result.refused else "failed"}
    time = result.timing.microseconds
    if result.scipy_error:
        columns |= {
            "error": f"{result.timing.relative_error:.1e}",
            "SciPy's": f"{result.scipy_error:.1e}",
        }
    else:
        columns |= {"µs": number(time), "launches": str(result.timing.launches or "")}
    columns |= {unit: f"{rate:,.0f}" for unit, rate in result.rates.items()}
    if result.floor:
        columns |= {"floor µs": number(result.floor), "x floor": f"{time / result.floor:.2f}"}
    if result.peers:
        label = result.rival
        columns["fastest peer µs"] = f"{label} {number(result.peers[label])}"
        columns["speed-up"] = f"{result.peers[label] / time:.2f}"
    if verdicts := own_verdicts(result):
        columns |= {"target": ", ".join(map(goal, verdicts)), "verdict": outcome(result)}
    return columns | {"not measured": ", ".join(result.notes)}


def table(family: list[Result]) -> str:
    rows = [table_row(result) for result in family]
    widest_first = sorted(rows, key=len, reverse=True)
    heads = list(dict.fromkeys(head for row in widest_first for head in row if row[head]))
    lines = [heads, ["---"] * len(heads), *([row.get(head, "") for head in heads] for row in rows)]
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if mean := mean_verdict(family):
        text += f"\n\nGeometric mean of the speed-ups: {mean.value:.2f} (target {mean.limit:g})."
    return text.replace(">=", "≥ ").replace("<=", "≤ ")


def markdown(runs: list[Run]) -> str:
    """A section for each device. A row in a later run replaces the same row in an earlier one."""
    devices: dict[str, dict[str, Result]] = {}
    for run in runs:
        title = f"{run.device}, 2^{run.elements.bit_length() - 1} elements"
        devices.setdefault(title, {}).update({result.name: result for result in run.results})
    parts = []
    for title, by_name in devices.items():
        parts.append(f"## {title}")
        families = list(dict.fromkeys(result.family for result in by_name.values()))
        results = sorted(by_name.values(), key=lambda result: families.index(result.family))
        for family, members in groupby(results, lambda result: result.family):
            parts += [f"### `{family}`", table(list(members))]
    return "\n\n".join(parts)
