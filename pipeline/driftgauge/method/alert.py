"""The sequential test behind `alert`.

A few runs of windows, from the last one to the last few hundred, are each judged like one long window. So
a faint drift adds up along its own direction while noise cancels, and the run that shows it best tells the
onset. This is a window-limited likelihood-ratio rule (Lai 1995) with a handful of change points.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.signals import Reading, Signals
from driftgauge.method.verdict import Cause, Span, Verdict

_RUNS = 6
_LOOKS = 2.0
"""The runs overlap, so together they are about this many chances per window to begin a false alert."""
_PARTITIONS = 64
"""A partition cannot see the others, so it takes this part of the budget, or less for a trickle of events."""
_SPIKE_MEMORY = 10
"""A window that would raise the alert by itself is a blip, unless another came within this many."""
_HOLD_P = 0.05
_PATIENCE = 3
"""The alert clears after this many windows in a row without evidence at _HOLD_P."""
_SHORTEST_REACH = 2


@dataclass(frozen=True)
class Run:
    """The sums of the last `windows` windows, of which the first began at `offset` and `time`."""

    offset: int
    time: int | None
    windows: int
    sums: Float32


@dataclass(frozen=True)
class Alert:
    """It holds while a run of at most `reach` windows shows the drift. A stronger drift gets a shorter one."""

    offset: int
    time: int | None
    cause: Cause
    reach: int
    quiet: int = 0


@dataclass(frozen=True)
class Watch:
    """`runs` are the longest first. `spike` is the run since the last lone spike, without any sums."""

    runs: tuple[Run, ...] = ()
    alert: Alert | None = None
    spike: Run | None = None

    def step(
        self, sums: Float64, window: Verdict, span: Span, signals: Signals, level: float, min_effect: float
    ) -> Self:
        """Take in a window. `level` is the p-value at which a run raises the alert."""
        own = Run(span.first_offset, span.start_time, 1, sums.astype(np.float32))
        spike = _longer(self.spike, 0) if self.spike and self.spike.windows < _SPIKE_MEMORY else None
        p, effect = window.p_value or 1.0, window.effect or 0.0
        if p <= level and effect >= min_effect and not (self.alert or spike):
            return replace(self, spike=replace(own, sums=own.sums[:0]))
        runs = [*(_longer(run, own.sums) for run in self.runs), own]
        if self.alert:
            runs = [run for run in runs if run.windows <= self.alert.reach]
        reading = signals(np.array([run.sums for run in runs], np.float64))
        reading.p[-1], reading.effect[-1] = p, effect  # The window's own verdict weighs more signals.
        strong = ((reading.p <= level) & (reading.effect >= min_effect)).nonzero()[0]
        best = int(np.square(reading.z.clip(0)).sum(axis=1).argmax())
        alert = self.alert
        if len(strong):
            best = best if best in strong else int(strong[-1])
            cause = window.cause if window.cause and p <= level else reading.cause(best)
            first = spike if spike and spike.windows > runs[best].windows and p <= level else runs[best]
            alert = alert or Alert(first.offset, first.time, cause, 2 * runs[best].windows)
            reach = max(_SHORTEST_REACH, min(alert.reach, 2 * runs[strong[-1]].windows))
            alert = replace(alert, cause=cause, reach=reach, quiet=0)
        elif alert:
            alert = replace(alert, quiet=0 if _holds(reading, min_effect) else alert.quiet + 1)
            if alert.quiet >= _PATIENCE:
                return type(self)()
        return type(self)(_thinned(runs, best, signals), alert, spike)


def alert_level(settings: CalibrationSettings, span: Span, count: int, events_per_ms: float) -> float:
    """The p-value that spends this window's part of the model's budget of false alerts."""
    if span.start_time is None or span.end_time is None:
        part = 1 / settings.alert_budget_windows
    else:
        duration = max(span.end_time - span.start_time, 1) / _PARTITIONS
        # The history holds all partitions, so its pace gives this window's part however many they are.
        part = min(duration, count / events_per_ms if events_per_ms else duration) / settings.alert_budget_ms
    return min(part, settings.alpha) / _LOOKS


def _holds(reading: Reading, min_effect: float) -> bool:
    """Weak evidence cannot prove a size, so only strong evidence of a trifle counts against the alert."""
    trifle = (reading.p < _HOLD_P**3) & (reading.effect < min_effect / 2)
    return bool((reading.p <= _HOLD_P).any() and not trifle[0])


def _longer(run: Run, sums: Float32 | int) -> Run:
    return Run(run.offset, run.time, run.windows + 1, run.sums + sums)


def _thinned(runs: list[Run], best: int, signals: Signals) -> tuple[Run, ...]:
    """Keep the best run, and others of lengths as evenly spread on a log scale as they can be."""
    if len(runs) > _RUNS:
        lengths = np.array([run.windows for run in runs])
        gaps = lengths[:-2] / lengths[2:]
        if 0 < best < len(runs) - 1:
            gaps[best - 1] = np.inf
        del runs[int(gaps.argmin()) + 1]
    # Much longer than the history, a run only measures the history's own offset better.
    if len(runs) > 2 and runs[0].sums[: len(signals.history)].sum() > 2 * signals.history.sum():
        del runs[0]
    return tuple(runs)
