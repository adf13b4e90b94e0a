"""Gathers a window's events from a source that is read again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Batch, Events, screen
from driftgauge.explaining.findings import Explanation, explain_events
from driftgauge.method.gauge import Gauge
from driftgauge.method.rows import Rows
from driftgauge.sources import Source
from driftgauge.windows.record import DriftRecord, WindowId
from driftgauge.windows.revision import Revision

MAX_EVENTS = 5_000
"""A larger window is explained from a random sample of about this many."""


class WindowSample:
    """Picks one window's events out of the batches that pass, and keeps a bounded sample of them.

    `coverage` is the share of the window's offsets that the batches will hold.
    """

    def __init__(self, record: DriftRecord, gauge: Gauge, coverage: float = 1.0) -> None:
        self.record = record
        self.complete = False
        self._gauge = gauge
        self._coverage = coverage
        self._rng = np.random.default_rng(0)
        self._found = 0
        self._events: list[Events] = []
        self._rows: list[Rows] = []

    def add(self, batch: Batch) -> None:
        record = self.record
        for model, group in batch.groups:
            if model != record.model or batch.partition != record.partition or not len(group):
                continue
            self.complete |= bool(group.offsets[-1] >= record.last_offset)
            inside = (group.offsets >= record.first_offset) & (group.offsets <= record.last_offset)
            if self._gauge.size.ms and group.times is not None:
                inside &= (group.times >= (record.start_time or 0)) & (group.times < (record.end_time or 0))
            events, _ = screen(model, group[inside], self._gauge.baseline.dimension)
            self._found += len(events)
            events = events[self._rng.random(len(events)) * record.count * self._coverage < MAX_EVENTS]
            if len(events):
                self._rows.append(self._gauge.projector(events))
                self._events.append(replace(events, embeddings=np.empty((len(events), 0), np.float32)))

    def explain(self) -> Explanation:
        record = self.record
        if not self._events:
            raise DriftgaugeError(
                f"{record.topic} has no events of {record.model!r} at offsets {record.first_offset} to "
                f"{record.last_offset}. Give the options for reading events that the worker has."
            )
        explanation = explain_events(record, self._gauge, Events.join(self._events), Rows.join(self._rows))
        if self._coverage == 1 and self._found != record.count:
            explanation.notes.append(
                f"The window had {record.count:,} events, but {self._found:,} lie at its offsets now. "
                "Check that the source, and the options for reading it, are those that were scored."
            )
        elif explanation.examined < record.count:
            explanation.notes.append(f"From a sample of {explanation.examined:,} of {record.count:,} events.")
        return explanation


def score_again(window_id: WindowId, source: Source, revision: Revision) -> DriftRecord:
    """Find the record of a window that no worker has written."""
    if source.name != window_id.topic:
        raise DriftgaugeError(f"This window is one of {window_id.topic}, not of {source.name}.")
    for record in source.score(window_id.model, revision):
        if (record.partition, record.first_offset) == (window_id.partition, window_id.first_offset):
            return record
    raise DriftgaugeError(
        f"Under revision {revision.id.number}, no window of {window_id.model!r} begins at offset "
        f"{window_id.first_offset} of {source.name}. Give the source and the --revision that `score` had."
    )


def explain_windows(
    records: Sequence[DriftRecord], batches: Iterable[Batch], gauge: Gauge
) -> list[Explanation]:
    """Explain several windows in one pass, which ends with the last of their events."""
    samples = [WindowSample(record, gauge) for record in records]
    for batch in batches:
        for sample in samples:
            sample.add(batch)
        if all(sample.complete for sample in samples):
            break
    return [sample.explain() for sample in samples]
