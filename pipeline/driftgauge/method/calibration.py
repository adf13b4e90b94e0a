"""Thresholds from resampled windows of history."""

from collections.abc import Callable, Iterable

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events
from driftgauge.method.baseline import Baseline
from driftgauge.method.fdd import fdd_of_rows
from driftgauge.method.gauge import MIN_EVENTS, Calibration, Gauge
from driftgauge.method.rows import CompactRows, Projector, Rows
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.sizes import WindowSize

__all__ = ["Calibration", "CalibrationSettings", "calibrate"]


def calibrate(
    baseline: Baseline,
    history: Iterable[Events],
    size: WindowSize,
    settings: CalibrationSettings,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Gauge:
    parts = list(map(Projector(baseline), history))
    if (total := sum(map(len, parts))) < 200:
        raise DriftgaugeError(f"Calibration needs at least 200 events of history, and there are {total}.")
    rows = Rows.join(parts)
    random = np.random.default_rng(settings.seed)
    counts = np.geomspace(MIN_EVENTS, size.events or min(total, 4000), 5).astype(np.int64)
    thresholds = np.zeros((len(baseline.labels) + 1, len(counts)))
    for row, space in enumerate((baseline.batch, *baseline.spaces)):
        own = rows.local[rows.codes == row - 1] if row else rows.batch
        if space and len(own) >= MIN_EVENTS:
            own = own[:, : len(space.variances)]
            for column, count in enumerate(counts):
                draws = random.integers(len(own), size=(30 if row else 100, count))
                values = fdd_of_rows(own[draws], space.variances)
                thresholds[row, column] = values.mean() + 3.2 * values.std()
        progress(row + 1, len(thresholds))
    kept = CompactRows.of(rows[random.permutation(total)[:2000]])
    return Gauge(baseline, Calibration(size, settings, total, (), False, None, counts, thresholds, kept))
