"""How well one gauge does on a use case: accuracy, time to alert, and how FDD follows a drift."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np

from driftgauge.arrays import Float64
from driftgauge.evaluation.drawing import PATTERNS, SHARES, Drawer
from driftgauge.evaluation.metrics import Accuracy, spearman, spearman_ceiling
from driftgauge.method.fdd import fdd_of_rows
from driftgauge.method.gauge import Gauge
from driftgauge.method.laws import Law
from driftgauge.method.verdict import Span, Verdict

DELAY_SHARE = 0.05
DELAY_LIMIT = 500
"""A run that has not alerted after this many windows counts as this many."""

_LEAD_IN = 20


@dataclass(frozen=True)
class Delay:
    """Mean events from the onset of sustained drift to `alert`, and to an FDD above its threshold.

    That threshold is the one that clean windows of the stream pass as rarely as the alert's budget allows.
    """

    alert: float
    fdd: float
    runs: int
    false_alerts: int
    """Among the clean windows."""


@dataclass(frozen=True)
class Pattern:
    """`spearman` is a mean over repeats, and `fdd` is the first of them."""

    spearman: float
    ceiling: float
    shares: list[float]
    fdd: list[float]


@dataclass(frozen=True)
class Evaluation:
    """`accuracy` has the verdict and FDD at their calibrated thresholds, and at ones set with hindsight."""

    window: int
    clean_windows: int
    shares: tuple[float, ...]
    accuracy: dict[str, Accuracy]
    delay: Delay
    patterns: dict[str, Pattern]
    threshold: float
    notes: tuple[str, ...]


class Trial:
    """Drawn windows under one gauge. Events are projected once, since windows only repeat them."""

    def __init__(self, gauge: Gauge, drawer: Drawer) -> None:
        self._gauge, self._drawer = gauge, drawer
        self._rows, self._size = gauge.project(drawer.events), gauge.size.events

    def verdicts(self, shares: Iterable[float]) -> Iterator[Verdict]:
        """A stream with one window at each share of drift."""
        gauge, size, memory = self._gauge, self._size, None
        for index, share in enumerate(shares):
            summary = gauge.summarise(self._rows[self._drawer.draw(size, share)])
            verdict, memory = gauge.judge(
                summary, Span(index * size, (index + 1) * size - 1, None, None), memory
            )
            yield verdict

    def distances(self, shares: Iterable[float]) -> Float64:
        """The FDDs alone of such a stream."""
        variances = self._gauge.baseline.batch.variances
        windows = (self._rows.batch[self._drawer.draw(self._size, share)] for share in shares)
        return np.array([fdd_of_rows(rows[None], variances)[0] for rows in windows])

    def windows_to_alert(self, share: float) -> int:
        """After some clean windows. A stream that is already alerting when the drift begins is drawn anew."""
        for _ in range(3):
            stream = self.verdicts(chain(repeat(0.0, _LEAD_IN), repeat(share, DELAY_LIMIT)))
            if not [next(stream) for _ in range(_LEAD_IN)][-1].alert:
                return next((at for at, verdict in enumerate(stream, 1) if verdict.alert), DELAY_LIMIT)
        return DELAY_LIMIT


def evaluate_gauge(
    gauge: Gauge,
    drawer: Drawer,
    windows: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """`windows` are drawn at each share of drift, and ten times as many without."""
    trial, streams = Trial(gauge, drawer), []
    for share in SHARES:
        streams.append(list(trial.verdicts(repeat(share, windows if share else 10 * windows))))
        progress(len(streams), len(SHARES) + 1)
    repeats = max(1, windows // 20)
    return Evaluation(
        gauge.size.events,
        len(streams[0]),
        SHARES,
        _accuracies(streams, gauge.calibration.settings.alpha),
        _delay(trial, gauge, streams[0], max(1, windows // 5)),
        {name: _pattern(trial, curve, repeats) for name, curve in PATTERNS.items()},
        streams[0][0].threshold or 0.0,
        gauge.calibration.notes,
    )


def _accuracies(streams: list[list[Verdict]], alpha: float) -> dict[str, Accuracy]:
    def each(read: Callable[[Verdict], float]) -> list[Float64]:
        return [np.array([read(verdict) for verdict in stream], np.float64) for stream in streams]

    verdict = Accuracy.of([own > 0 for own in each(lambda verdict: verdict.drift)])
    ratios = each(lambda verdict: (verdict.fdd or 0) / (verdict.threshold or 1))
    accuracies = {
        "verdict": verdict,
        "fdd": Accuracy.of([own > 1 for own in ratios]),
        "fdd_at_verdict_rate": Accuracy.at_rate(ratios, verdict.false_alarms),
        "fdd_at_alpha": Accuracy.at_rate(ratios, alpha),
    }
    if streams[0][0].p_value is not None:
        accuracies["verdict_at_alpha"] = Accuracy.at_rate(
            each(lambda verdict: -(verdict.p_value or 1)), alpha
        )
    return accuracies


def _delay(trial: Trial, gauge: Gauge, clean: list[Verdict], runs: int) -> Delay:
    size, budget = gauge.size.events, gauge.calibration.settings.alert_budget_windows
    # So few windows cannot show so rare a threshold, so it comes from the law that fits them.
    law = Law.of(np.array([verdict.fdd for verdict in clean]))
    chance = float(np.mean(trial.distances(repeat(DELAY_SHARE, 100 * runs)) > law.quantile(1 / (budget + 1))))
    fdd = (1 - (1 - chance) ** DELAY_LIMIT) / chance if chance else DELAY_LIMIT
    alert = float(np.mean([trial.windows_to_alert(DELAY_SHARE) for _ in range(runs)]))
    raised = sum(now > before for before, now in pairwise([False, *(verdict.alert for verdict in clean)]))
    return Delay(alert * size, fdd * size, runs, raised)


def _pattern(trial: Trial, curve: Float64, repeats: int) -> Pattern:
    streams = [trial.distances(curve.tolist()) for _ in range(repeats)]
    mean = float(np.mean([spearman(distances, curve) for distances in streams]))
    return Pattern(mean, spearman_ceiling(curve), curve.tolist(), streams[0].tolist())
