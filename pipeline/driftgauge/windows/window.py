"""An open window. It holds events raw, then projected, then summarised, so its size is bounded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from driftgauge.arrays import Ints, Mask
from driftgauge.events import Events
from driftgauge.limits import MAX_UNKNOWN_LABELS
from driftgauge.method.gauge import Gauge
from driftgauge.method.rows import Rows, spans
from driftgauge.method.summary import Summary
from driftgauge.method.verdict import Span
from driftgauge.windows.revision import Revision, RevisionId

RAW_BYTES = 2 << 20, 24 << 20
"""A projection reads all of a baseline's bases, so events stay raw until they weigh as much, within these."""
MOST_TOGETHER = 16
"""Windows that wait for one projection. A commit may have to score this many first."""
ROWS_PER_SUMMARY = 3
"""Rows are kept until they outweigh their summary this often. Each is then checkpointed about 4/3 times."""


@dataclass(frozen=True)
class WindowHead:
    """All that a window knows apart from its embeddings. `unknown` counts labels outside the baseline."""

    revision: RevisionId
    span: Span
    count: int = 0
    unknown: dict[str, int] = field(default_factory=dict)


class Window:
    def __init__(
        self, gauge: Gauge, head: WindowHead, summary: Summary | None = None, rows: tuple[Rows, ...] = ()
    ) -> None:
        self.gauge = gauge
        self.head = head
        self.summary = summary
        self.rows = rows
        self.raw: list[Events] = []
        self.raw_bytes = 0
        self.deadline = (head.span.end_time or 0) + gauge.size.grace_ms if gauge.size.ms else None
        """The event time at which a time window closes."""

    @classmethod
    def opened(cls, revision: Revision, offset: int, time: int | None) -> Self:
        """An empty window for the event at this offset and time."""
        length = revision.gauge.size.ms
        start = end = time
        if length and time is not None:
            start = time - time % length
            end = start + length
        return cls(revision.gauge, WindowHead(revision.id, Span(offset, offset, start, end)))

    @property
    def room(self) -> int:
        """Events that a count window still takes."""
        return self.gauge.size.events - self.head.count

    def covers(self, times: Ints, clocks: Ints) -> Mask:
        """Which events belong to this time window, and come before it closes."""
        start, end = self.head.span.start_time, self.head.span.end_time
        assert start is not None and end is not None and self.deadline is not None
        covered: Mask = (times >= start) & (times < end) & (clocks < self.deadline)
        return covered

    def add(self, events: Events) -> None:
        head = self.head
        start, end = head.span.start_time, head.span.end_time
        if self.deadline is None and events.times is not None and start is not None and end is not None:
            start, end = min(start, int(events.times.min())), max(end, int(events.times.max()))
        span = Span(head.span.first_offset, int(events.offsets[-1]), start, end)
        self.head = replace(head, span=span, count=head.count + len(events), unknown=self._unknown(events))
        self.raw.append(events)
        self.raw_bytes += events.embeddings.nbytes
        full = self.deadline is None and not self.room  # It is about to close, and to meet others.
        if not full and worth_projecting([self]):
            self.settle()

    def settle(self) -> None:
        """Bring all events into `rows` and `summary`, which is what a checkpoint stores."""
        if not self.raw:
            return
        project([self])
        limit = self._summary_bytes
        if self.rows[-1].nbytes > limit or sum(rows.nbytes for rows in self.rows) > ROWS_PER_SUMMARY * limit:
            self.summarise()

    def summarise(self) -> Summary:
        project([self])
        if self.rows or self.summary is None:
            self.summary, self.rows = self.gauge.summarise(Rows.join(self.rows), self.summary), ()
        return self.summary

    def _unknown(self, events: Events) -> dict[str, int]:
        counts = dict(self.head.unknown)
        for label in self.gauge.baseline.unknown(events.labels):
            if label in counts or len(counts) < MAX_UNKNOWN_LABELS:
                counts[label] = counts.get(label, 0) + 1
        return counts

    @cached_property
    def _summary_bytes(self) -> int:
        """About what a long window's summary weighs: a float64 scatter matrix per PCA."""
        spaces = (self.gauge.baseline.batch, *self.gauge.baseline.spaces)
        return sum(8 * len(space.variances) ** 2 for space in spaces if space)


def projection_bytes(gauge: Gauge) -> int:
    """The weight of raw events that pays for a projection."""
    least, most = RAW_BYTES
    return min(max(gauge.baseline.nbytes, least), most)


def worth_projecting(windows: Sequence[Window]) -> bool:
    enough = max((projection_bytes(window.gauge) for window in windows), default=RAW_BYTES[0])
    return len(windows) >= MOST_TOGETHER or sum(window.raw_bytes for window in windows) >= enough


def project(windows: Iterable[Window]) -> None:
    """Turn raw events into rows. Windows of one baseline go together, so that its bases are read once."""
    by_gauge: dict[int, list[Window]] = defaultdict(list)
    for window in windows:
        if window.raw:
            by_gauge[id(window.gauge)].append(window)
    for group in by_gauge.values():
        rows = group[0].gauge.project(*(part for window in group for part in window.raw))
        for window, own in zip(group, spans(sum(map(len, w.raw)) for w in group), strict=True):
            window.rows, window.raw, window.raw_bytes = (*window.rows, rows[own]), [], 0
