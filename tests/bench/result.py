"""What was measured for a row, as the JSON files hold it. Times are in microseconds."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from row import Target

CUDA_LABEL = "gpuops on CUDA"


@dataclass
class Timing:
    microseconds: float
    launches: int | None = None
    workspace_bytes: int | None = None
    relative_error: float | None = None


@dataclass
class Verdict:
    against: str
    limit: float
    value: float

    @property
    def is_speedup(self) -> bool:
        return self.against in ("peers", "mean")

    @property
    def met(self) -> bool:
        return self.value >= self.limit if self.is_speedup else self.value <= self.limit


@dataclass
class Result:
    family: str
    size: str
    timing: Timing | None = None
    failure: str = ""
    refused: bool = False
    floor: float | None = None
    scipy_error: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)
    # What the targets without a verdict would have been measured against.
    unjudged: list[str] = field(default_factory=list)
    rates: dict[str, float] = field(default_factory=dict)
    tunings: dict[str, float] = field(default_factory=dict)
    # Why a peer, a tuning or the floor has no time.
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.family}/{self.size}"

    @property
    def rival(self) -> str:
        """The fastest peer, which is gpuops on CUDA only if there is no other."""
        return min(self.peers, key=lambda peer: (peer == CUDA_LABEL, self.peers[peer]), default="")

    def subtract(self, baseline: "Result", steps: int) -> None:
        """Leaves only times that the baseline has too."""

        def rest(times: dict[str, float], less: dict[str, float]) -> dict[str, float]:
            return {key: (times[key] - less[key]) / steps for key in times if key in less}

        self.notes |= baseline.notes
        self.peers = rest(self.peers, baseline.peers)
        self.tunings = rest(self.tunings, baseline.tunings)
        if self.timing and baseline.timing:
            self.timing.microseconds -= baseline.timing.microseconds
            self.timing.microseconds /= steps
        else:
            self.timing, self.failure = None, baseline.notes["baseline"]

    def judge(self, target: Target) -> None:
        """Adds a verdict, if all that the target needs was measured."""
        if not self.timing:
            return
        time, on_cuda = self.timing.microseconds, self.peers.get(CUDA_LABEL)
        fastest = self.peers.get(self.rival)
        value = {
            "peers": fastest and fastest / time,
            "mean": fastest and fastest / time,
            "floor": self.floor and time / self.floor,
            "cuda": on_cuda and time / on_cuda,
            "error": self.scipy_error and (self.timing.relative_error or 0) / self.scipy_error,
            "us": time,
            "launches": self.timing.launches,
        }[target.against]
        if value is None:
            self.unjudged.append(target.against)
        else:
            self.verdicts.append(Verdict(target.against, target.limit, value))


@dataclass
class Run:
    device: str = ""
    elements: int = 0
    results: list[Result] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")


def load_result(fields: dict[str, Any]) -> Result:
    fields["timing"] = fields["timing"] and Timing(**fields["timing"])
    fields["verdicts"] = [Verdict(**verdict) for verdict in fields["verdicts"]]
    return Result(**fields)


def load_run(path: Path) -> Run:
    fields = json.loads(path.read_text())
    return Run(**fields | {"results": [load_result(result) for result in fields["results"]]})
