"""Times contenders in turns within one run, so that a ratio means the same on any machine."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

OURS = "driftgauge"


@dataclass(frozen=True)
class Timing:
    """Seconds per unit. `cpu` counts all threads of the process."""

    cpu: float
    wall: float


@dataclass(frozen=True)
class Result:
    """One path, with a timing for each contender. Ours is named OURS."""

    path: str
    unit: str
    timings: Mapping[str, Timing]


def timed(work: Callable[[], object], units: int = 1) -> Timing:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    return Timing((time.process_time() - cpu) / units, (time.perf_counter() - wall) / units)


def compare(path: str, unit: str, contenders: Mapping[str, Callable[[], Timing]], repeats: int = 3) -> Result:
    """Run each contender in turn, `repeats` times over, and keep the medians."""
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(repeats)]
    return Result(path, unit, {name: _median([one[name] for one in rounds]) for name in contenders})


def _median(timings: list[Timing]) -> Timing:
    return Timing(statistics.median(t.cpu for t in timings), statistics.median(t.wall for t in timings))
