"""An explanation as users get it: in the terminal, as JSON and in the page."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from driftgauge.arrays import Float64, Ints
from driftgauge.events import Events
from driftgauge.method.explanation import MIN_ROWS, Cluster, contrast
from driftgauge.method.gauge import Gauge
from driftgauge.method.rows import Rows
from driftgauge.windows.record import DriftRecord

TYPICAL_EVENTS = 10
MIN_LABEL_ROWS = 100
"""With fewer rows of the drifting labels on either side, all labels are compared."""
_NAMED_LABELS = 3
_PICTURE_POINTS = 1_000


@dataclass(frozen=True)
class TypicalEvent:
    id: str | None
    offset: int
    label: str | None
    time: int | None


@dataclass(frozen=True)
class LabelCount:
    label: str
    count: int


@dataclass(frozen=True)
class Finding:
    """An over-represented cluster. `count` and `labels` count the examined events in it."""

    count: int
    share: float
    baseline_share: float
    labels: list[LabelCount]
    events: list[TypicalEvent]


@dataclass(frozen=True)
class Picture:
    """Equally many points a side: x and y from 0 to 1, and the cluster's number from 1, or 0 for none."""

    window: list[tuple[float, float, int]] = field(default_factory=list)
    baseline: list[tuple[float, float, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Explanation:
    """`labels` are the drifting labels that were compared; it is empty where all events were."""

    window_id: str
    examined: int
    labels: list[str]
    clusters: list[Finding]
    picture: Picture
    notes: list[str]


def explain_events(record: DriftRecord, gauge: Gauge, events: Events, rows: Rows) -> Explanation:
    """`rows` are the projections of `events`, whose own embeddings are not used."""
    history, examined = gauge.calibration.sample, len(events)
    if min(examined, len(history)) < MIN_ROWS:
        return Explanation(record.window_id, examined, [], [], Picture(), ["Too few events to compare."])
    labels = [label.label for label in record.labels if label.drift]
    codes = gauge.baseline.encode(np.array(labels, dtype=object))
    ours, theirs = (np.flatnonzero(np.isin(side.codes, codes)) for side in (rows, history))
    if min(len(ours), len(theirs)) < MIN_LABEL_ROWS:
        labels, ours, theirs = [], np.arange(examined), np.arange(len(history))
    found = contrast(rows[ours], history[theirs], examined, len(history))

    shown = min(examined, len(history), _PICTURE_POINTS)
    picture = Picture(
        _points(found.window_points, [cluster.window for cluster in found.clusters], shown / examined),
        _points(found.history_points, [cluster.history for cluster in found.clusters], shown / len(history)),
    )
    findings = [_finding(cluster, events[ours], examined, len(history)) for cluster in found.clusters]
    notes = [] if findings else ["No cluster of events is clearly more common than in the baseline."]
    if len(ours) < examined:
        notes.append(f"Only the {len(ours):,} events of the drifting labels were compared.")
    return Explanation(record.window_id, examined, labels, findings, picture, notes)


def _finding(cluster: Cluster, compared: Events, window_total: int, history_total: int) -> Finding:
    events = compared[cluster.window]
    labels = Counter(label for label in events.labels.tolist() if label is not None)
    typical = [
        TypicalEvent(
            id=None if events.ids is None else events.ids[row],
            offset=int(events.offsets[row]),
            label=events.labels[row],
            time=None if events.times is None else int(events.times[row]),
        )
        for row in range(min(len(events), TYPICAL_EVENTS))
    ]
    return Finding(
        count=len(events),
        share=len(events) / window_total,
        baseline_share=len(cluster.history) / history_total,
        labels=[LabelCount(*pair) for pair in labels.most_common(_NAMED_LABELS)],
        events=typical,
    )


def _points(points: Float64, clusters: list[Ints], share: float) -> list[tuple[float, float, int]]:
    """Thin a side to this share, so that equal densities of points mean equal shares of events."""
    numbers = np.zeros(len(points), int)
    for number, members in enumerate(clusters, 1):
        numbers[members] = number
    kept = np.random.default_rng(0).permutation(len(points))[: round(share * len(points))]
    return [
        (x, y, n) for (x, y), n in zip(points[kept].round(3).tolist(), numbers[kept].tolist(), strict=True)
    ]
