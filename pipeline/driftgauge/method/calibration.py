"""From clean history to a gauge."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events
from driftgauge.method import review
from driftgauge.method.baseline import Baseline
from driftgauge.method.calibrated import Calibration, Tests
from driftgauge.method.features import Features
from driftgauge.method.gauge import Gauge
from driftgauge.method.history import History
from driftgauge.method.labels import LabelTest
from driftgauge.method.paper import paper_curves
from driftgauge.method.resampling import worth
from driftgauge.method.rows import CompactRows, Rows
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.signals import Signals
from driftgauge.method.sizes import MIN_EVENTS, WindowSize
from driftgauge.method.thresholds import fdd_curves

MIN_ROWS = 200
SAMPLE_ROWS = 2_000

_CHECK_RESAMPLES = 1_000

Progress = Callable[[int, int], None]


def calibrate(
    baseline: Baseline,
    source: Iterable[Events],
    size: WindowSize,
    settings: CalibrationSettings,
    progress: Progress = lambda done, total: None,
) -> Gauge:
    """`source` is clean history in the order in which it came. It is read once, in bounded memory."""
    if 0 < size.events < MIN_EVENTS:
        raise DriftgaugeError(f"A window of {size} events cannot be scored. Use {MIN_EVENTS} or more.")
    history = History.read(baseline, source)
    if history.events < MIN_ROWS:
        raise DriftgaugeError(
            f"Calibration needs at least {MIN_ROWS} events of history, and there are {history.events}. "
            f"Give {MIN_ROWS - history.events} more; ten windows' worth gives the most sensitive thresholds."
        )
    random = np.random.default_rng(settings.seed)
    window, rows = _usual_count(size, history), history.rows
    longest = size.events or 8 * window
    if history.sorted_by_label:
        rows = rows[random.permutation(len(rows))]

    def gauge_of(rows: Rows, settings: CalibrationSettings) -> Gauge:
        tests = _fit_tests(baseline, rows, settings, random) if settings.method == "default" else None
        if tests:
            fdd = fdd_curves(
                baseline, rows, tests.signals, window, longest, settings.resamples, random, progress
            )
        else:
            fdd = paper_curves(baseline, rows, window, settings, random, progress)
        shares = np.bincount(rows.codes, minlength=baseline.groups) / len(rows)
        kept = CompactRows.of(rows[random.permutation(len(rows))[:SAMPLE_ROWS]])
        pace = history.events / history.span_ms if history.span_ms else 0.0
        return Gauge(baseline, Calibration(size, settings, history.events, pace, shares, fdd, tests, kept))

    gauge = gauge_of(rows, settings)
    quick = replace(settings, resamples=min(settings.resamples, _CHECK_RESAMPLES), distances=())
    check = review.hold_back(lambda half: gauge_of(half, quick), rows, window)
    notes = review.notes(gauge, history, window, check)
    return Gauge(
        baseline,
        replace(
            gauge.calibration,
            notes=notes,
            history_drifts=check.drifts,
            fitted_on=review.fitted_on(gauge, history),
            held_back_rate=check.rate,
        ),
    )


def _fit_tests(
    baseline: Baseline, rows: Rows, settings: CalibrationSettings, random: np.random.Generator
) -> Tests:
    features, added, scalars = Features.fit(baseline, rows)
    worths = worth(rows)
    signals = Signals.fit(
        added, worths, features.units, settings.ignore_label_shares, settings.resamples, random
    )
    labels = LabelTest.fit(baseline, rows.codes, np.hstack([rows.local, scalars]), worths, signals.block)
    return Tests(features, signals, labels)


def _usual_count(size: WindowSize, history: History) -> int:
    """A time window's comes from the history's pace. It only decides where the draws are spent."""
    if size.events:
        return size.events
    if not history.span_ms:
        raise DriftgaugeError(
            f"Windows of {size} need a history that spans some time, and these events have no times or all "
            "the same one. Name a time column, or give the window as a count."
        )
    count = history.events * size.ms / history.span_ms
    return int(np.clip(count, MIN_EVENTS, 1_000_000))
