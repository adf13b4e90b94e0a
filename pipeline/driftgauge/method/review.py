"""A calibration's check of itself, and what the user should know about it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from driftgauge.method.gauge import Gauge
from driftgauge.method.history import History
from driftgauge.method.rows import Rows
from driftgauge.method.verdict import Span, Verdict

_WINDOWS = 50
_DRIFT_P = 1e-6


@dataclass(frozen=True)
class Check:
    """`rate` is the share flagged of `windows` windows of `count` events."""

    rate: float
    windows: int
    count: int
    drifts: bool


def hold_back(gauge_of: Callable[[Rows], Gauge], rows: Rows, window: int) -> Check:
    """Calibrate on each half of the rows and judge the other: window by window in its order, and as a whole."""
    half = len(rows) // 2
    count, flagged, drifts = min(window, half // 2), [], False
    starts = np.linspace(0, half - count, min(_WINDOWS, 4 * half // count), dtype=np.int64).tolist()
    for seen, held in permutations([rows[:half], rows[half:]]):
        gauge = gauge_of(seen)
        whole, *verdicts = (_judge(gauge, part) for part in (held, *(held[at : at + count] for at in starts)))
        flagged += [verdict.drift for verdict in verdicts]
        least = gauge.calibration.settings.min_effect
        drifts |= any((v.p_value or 1) < _DRIFT_P and (v.effect or 0) >= least for v in (whole, *verdicts))
    return Check(float(np.mean(flagged)), len(flagged), count, drifts)


def _judge(gauge: Gauge, rows: Rows) -> Verdict:
    return gauge.judge(gauge.summarise(rows), Span(0, len(rows) - 1, None, None))[0]


def notes(gauge: Gauge, history: History, window: int, check: Check) -> tuple[str, ...]:
    calibration, total = gauge.calibration, len(history.rows)
    tests, settings = calibration.tests, calibration.settings
    block = max(tests.signals.block, tests.signals.share_block) if tests else 1
    thin = int(np.count_nonzero(~calibration.scorable[:-2]))
    candidates = {
        f"Calibrated on one half of the history, it raised false alarms on {check.rate:.1%} of {check.windows} "
        f"overlapping windows of {check.count:,} events from the held-back half (alpha is {settings.alpha:g}).": True,
        "The history itself drifts: its halves differ. Thresholds that take this in are "
        "wide. Calibrate on a steady period, or on several whole cycles.": check.drifts,
        "This history is the very data that the baseline was fitted on, so new events will look unfamiliar and "
        "raise false alarms. Calibrate on other events.": fitted_on(gauge, history),
        f"The history has {total:,} events, under two windows of {window:,}, so the thresholds extrapolate and "
        f"err on the quiet side. {10 * window:,} events would make them more sensitive.": (
            history.events < 2 * window
        ),
        f"Alpha is finer than {settings.resamples:,} resamples can show, so the thresholds extrapolate.": (
            settings.alpha * settings.resamples < 5
        ),
        f"The history has bursts or cycles. The thresholds allow for those of up to about {block:,} events.": (
            block > 1
        ),
        "Label shares change too slowly for this history to show how far. Their threshold is a wide guess, "
        "and FDD's may be too low, so the verdict leaves FDD out. Give a longer history.": bool(
            tests and tests.signals.unresolved
        ),
        "No event of the history has one of the baseline's labels, so traffic that has them is judged by "
        "FDD alone. If it does, calibrate on history with its labels.": (
            bool(gauge.baseline.labels) and not calibration.shares[:-2].any()
        ),
        "The history is sorted by label, so its order was ignored.": history.sorted_by_label,
        f"{total:,} of the history's events were used, in evenly spaced stretches.": total < history.events,
        f"Labels with too few events in the baseline or the history get no verdict of their own: {thin:,} of "
        f"{len(gauge.baseline.labels):,}. Their events still count in the window's.": thin > 0,
    }
    return tuple(note for note, holds in candidates.items() if holds)


def fitted_on(gauge: Gauge, history: History) -> bool:
    """Only the fitted rows have a mean of 0 in the baseline's basis. Others miss it by their noise."""
    batch = gauge.baseline.batch
    if history.events != batch.rows or not batch.variances.all():
        return False
    mean = history.rows.batch.mean(axis=0, dtype=np.float64)
    unseen = 1 - len(history.rows) / history.events
    return bool(len(history.rows) * np.mean(mean**2 / batch.variances) < 1e-3 + 1.5 * unseen)
