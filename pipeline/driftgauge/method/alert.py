"""The sequential test behind `alert`.

A few runs of windows, from the last one to the last few hundred, are each judged like one long window. So
a faint drift adds up along its own direction while noise cancels, and the run that shows it best tells the
onset. This is a window-limited likelihood-ratio rule (Lai 1995) with a handful of change points.

The same test ends an alert, the other way round: a recent run must look clean, and unlike the drift before
it. Clearing takes evidence just as raising does, so a faint drift does not make the alert flap.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from driftgauge.arrays import Float32, Float64
from driftgauge.method.laws import MIN_P
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.signals import Reading, Signals
from driftgauge.method.verdict import Cause, Span, Verdict

_RUNS = 6
_LOOKS = 2.0
"""The runs overlap, so together they are about this many chances per window to begin a false alert."""
_PARTITIONS = 64
"""A partition cannot see the others, so it takes this part of the budget, or less for a trickle of events."""
_PATIENCE = 3
"""An alert lasts at least until this many windows in a row show no drift."""
_MEMORY = 10
"""Windows for which one that drifted is remembered, where the runs cannot tell."""
_HOLD = 0.7
"""This share of the effect that raises an alert is enough to hold it."""
_CLEAN_P = 0.02
_UNLIKE_P = 1e-4


@dataclass(frozen=True)
class Run:
    """The sums of the last `windows` windows, of which the first began at `offset` and `time`."""

    offset: int
    time: int | None
    windows: int
    sums: Float32

    def longer(self, sums: Float32) -> "Run":
        return Run(self.offset, self.time, self.windows + 1, self.sums + sums)


@dataclass(frozen=True)
class Alert:
    """`sums` are those of all windows since the onset, of which the last `quiet` showed none by themselves."""

    offset: int
    time: int | None
    cause: Cause
    sums: Float64
    quiet: int = 0


@dataclass(frozen=True)
class Rule:
    """A run raises the alert with a p-value of at most `level`, and an effect of at least `min_effect`."""

    signals: Signals
    level: float
    min_effect: float


@dataclass(frozen=True)
class Watch:
    """`runs` are the longest first. `spike` began at the last window that would have alerted by itself."""

    runs: tuple[Run, ...] = ()
    alert: Alert | None = None
    spike: Run | None = None

    def look(self, sums: Float64, span: Span, signals: Signals) -> tuple[list[Run], Reading]:
        """The runs that end with a new window, and what they show. The last is that window alone."""
        own = Run(span.first_offset, span.start_time, 1, sums.astype(np.float32))
        longer = [run.longer(own.sums) for run in self.runs]
        return [*longer, own], signals(np.array([*(run.sums for run in longer), sums]))

    def step(self, runs: list[Run], reading: Reading, window: Verdict, rule: Rule) -> Self:
        """Take in a scored window, given what `look` said of it."""
        if self.alert:
            return self._hold(self.alert, runs, reading, window, rule)
        own = runs[-1]
        spike = self.spike.longer(own.sums) if self.spike and self.spike.windows < _MEMORY else None
        if window.cause and (window.p_value or 1) <= rule.level and (window.effect or 0) >= rule.min_effect:
            if not spike:  # One such window is a blip. It stays out of the runs, which it would dominate.
                return replace(self, spike=own)
            return self._raise(spike, window.cause)
        if len(runs) == 1:
            return type(self)((own,), None, spike)
        # Only the clearest run may vouch for the size. Among the others, noise would lift a trifle in the end.
        best = int(reading.p[:-1].argmin())
        if reading.p[best] <= rule.level and reading.effect[best] >= rule.min_effect:
            return self._raise(runs[best], reading.cause(best))
        return type(self)(_thinned(runs, best, rule.signals), None, spike)

    def _raise(self, run: Run, cause: Cause) -> Self:
        return type(self)((), Alert(run.offset, run.time, cause, run.sums.astype(np.float64)))

    def _hold(self, alert: Alert, runs: list[Run], reading: Reading, window: Verdict, rule: Rule) -> Self:
        shown = window.drift and (window.effect or 0) >= rule.min_effect * _HOLD
        sums, quiet = alert.sums + runs[-1].sums, 0 if shown else alert.quiet + 1
        recent = np.array([run.sums for run in runs], np.float64)
        since_onset = rule.signals(np.vstack([rule.signals.difference(sums - recent, recent), sums]))
        p, effect, unlike = reading.p, reading.effect, since_onset.p[:-1]
        clean = (p > _CLEAN_P) | ((p < _UNLIKE_P) & (effect < rule.min_effect * _HOLD))
        over = clean & (unlike < _UNLIKE_P) & (np.array([run.windows for run in runs]) >= _PATIENCE)
        # The alert was a false one, or rests on what the runs do not hold: FDD, or one label.
        unfounded = since_onset.p[-1] > rule.level ** (2 / 3)
        if quiet >= (_PATIENCE if over.any() else _MEMORY) and (over.any() or unfounded):
            return type(self)()
        cause = (window.cause or alert.cause) if unfounded else since_onset.cause(-1)
        alert = replace(alert, cause=cause, sums=sums, quiet=quiet)
        return type(self)(_thinned(runs, int(unlike.argmin()), rule.signals), alert)


def alert_level(settings: CalibrationSettings, span: Span, count: int, events_per_ms: float) -> float:
    """The p-value that spends this window's part of the model's budget of false alerts."""
    if span.start_time is None or span.end_time is None:
        part = 1 / settings.alert_budget_windows
    else:
        duration = max(span.end_time - span.start_time, 1) / _PARTITIONS
        # The history holds all partitions, so its pace gives this window's part however many they are.
        part = min(duration, count / events_per_ms if events_per_ms else duration) / settings.alert_budget_ms
    return max(min(part, settings.alpha) / _LOOKS, MIN_P)


def _thinned(runs: list[Run], best: int, signals: Signals) -> tuple[Run, ...]:
    """Keep the best run, and others of lengths as evenly spread on a log scale as they can be."""
    if len(runs) > _RUNS:
        lengths = np.array([run.windows for run in runs])
        gaps = lengths[:-2] / lengths[2:]
        if 0 < best < len(runs) - 1:
            gaps[best - 1] = np.inf
        del runs[int(gaps.argmin()) + 1]
    # Much longer than the history, a run only measures the history's own offset better.
    if runs[0].windows > _MEMORY and signals.counts(runs[0].sums) > 2 * signals.history.sum():
        del runs[0]
    return tuple(runs)
