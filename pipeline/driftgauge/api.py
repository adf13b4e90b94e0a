"""The command line's verbs, on arrays. Nothing here imports Kafka or Faust.

>>> import numpy as np
>>> rng = np.random.default_rng(0)
>>> baseline = fit(rng.normal(size=(3000, 16)))
>>> gauge = calibrate(baseline, rng.normal(size=(3000, 16)), window=500, resamples=1000)
>>> [record.drift for record in score(gauge, rng.normal(0.5, size=(1000, 16)))]
[True, True]
"""

import warnings
from collections.abc import Iterator
from typing import Any

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Batch, Events, Reject, screen
from driftgauge.formats.files import events_from_arrays
from driftgauge.method.baseline import Baseline, fit_baseline
from driftgauge.method.gauge import Gauge
from driftgauge.method.settings import CalibrationSettings
from driftgauge.method.sizes import WindowSize
from driftgauge.windows.backtest import backtest, only
from driftgauge.windows.record import DriftRecord
from driftgauge.windows.revision import Revision, RevisionId
from driftgauge.windows.window import projection_bytes

CHUNK_VALUES = 1 << 22


def fit(
    embeddings: Any,
    labels: Any = None,
    *,
    components: int = defaults.COMPONENTS,
    label_components: int = defaults.LABEL_COMPONENTS,
) -> Baseline:
    """Fit the PCAs and Gaussians. `embeddings` is (n, d): an array, lists, a data frame or a tensor."""
    events = _sound(events_from_arrays(embeddings, labels))
    return fit_baseline(lambda: _chunks(events), components, label_components)


def calibrate(
    baseline: Baseline,
    embeddings: Any,
    labels: Any = None,
    *,
    times: Any = None,
    window: int | str = defaults.WINDOW,
    grace: str = defaults.GRACE,
    **settings: Any,
) -> Gauge:
    """Set thresholds from clean history, in the order in which it came, that the baseline has not seen.

    `settings` are those of `CalibrationSettings`, such as `alpha`, `resamples` and `seed`.
    """
    from driftgauge.method.calibration import calibrate as calibrate_events

    history = _sound(_for(baseline, events_from_arrays(embeddings, labels, times)))
    size = WindowSize.parse(window, grace)
    return calibrate_events(baseline, _chunks(history), size, CalibrationSettings(**settings))


def score(
    gauge: Gauge, embeddings: Any, labels: Any = None, *, times: Any = None, model: str = "model"
) -> list[DriftRecord]:
    """One record per window, as a worker would give. A short last window is marked as partial."""
    if isinstance(gauge, Baseline):
        raise DriftgaugeError(
            "This baseline has no thresholds. Pass it to `calibrate`, and score with the result."
        )
    events = _for(gauge.baseline, events_from_arrays(embeddings, labels, times))
    batches = (Batch(0, [(model, chunk)]) for chunk in _chunks(events, _scored_at_once(gauge)))
    rejects: list[Reject] = []
    records = list(backtest("array", batches, only(model, Revision(RevisionId(0), gauge)), rejects.extend))
    _warn(rejects, stacklevel=3)
    return records


def _for(baseline: Baseline, events: Events) -> Events:
    if events.dimension != baseline.dimension:
        raise DriftgaugeError(
            f"These embeddings have {events.dimension} dimensions, the baseline {baseline.dimension}."
        )
    return events


def _sound(events: Events) -> Events:
    sound, rejects = screen("", events, events.dimension)
    _warn(rejects, stacklevel=4)
    return sound


def _warn(rejects: list[Reject], stacklevel: int) -> None:
    """One warning for each reason."""
    for detail in dict.fromkeys(reject.detail for reject in rejects):
        rows = [reject.offset for reject in rejects if reject.detail == detail]
        warnings.warn(f"Left out {len(rows):,} rows, first {rows[:10]}: {detail}", stacklevel=stacklevel)


def _scored_at_once(gauge: Gauge) -> int:
    """Whole windows that stay in the cache from their check to their projection. 0 where none would."""
    rows, window = projection_bytes(gauge) // (4 * gauge.baseline.dimension), gauge.size.events
    return rows + -rows % window if 0 < window < 4 * rows else 0


def _chunks(events: Events, rows: int = 0) -> Iterator[Events]:
    step = rows or max(1, CHUNK_VALUES // events.dimension)
    return (events[start : start + step] for start in range(0, len(events), step))
