"""A model's present state, from its latest windows in every partition."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

from driftgauge.formats.heads import Head
from driftgauge.method.verdict import Cause, fdd_ratio
from driftgauge.windows.record import DriftRecord

RECENT = 60
"""Windows in the overview's small chart."""
MIN_STALE_MS = 120_000
STALE_INTERVALS = 5
"""A model is stale after this many of its usual intervals between windows, but not before MIN_STALE_MS."""
_NAMED_LABELS = 3
_STATES = ("alert", "drift", "healthy", "too_few_events")


class _Latest(NamedTuple):
    state: str
    cause: Cause | None
    labels: list[str]
    onset_time: int | None
    onset_offset: int | None


class _Pace:
    """When the recent records were written."""

    def __init__(self) -> None:
        self.times: deque[int] = deque(maxlen=RECENT)
        self._length = 0

    def add(self, record: DriftRecord, written: int) -> None:
        self.times.append(written)
        self._length = (record.end_time or 0) - (record.start_time or 0)

    def _usual_interval(self) -> int:
        # Records come in bursts, one per transaction, so the median interval can be 0.
        # After a backlog, or a single window, only the window's own length tells when the next is due.
        intervals = sorted(later - earlier for earlier, later in pairwise(self.times))
        return max(intervals[len(intervals) * 9 // 10] if intervals else 0, self._length)

    def stale(self, now: int | None) -> bool:
        silence = now - self.times[-1] if now and self.times else 0
        return silence > MIN_STALE_MS and silence > STALE_INTERVALS * self._usual_interval()


class Standing:
    """The worst partition speaks for the model. One that the model has left no longer does."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, int], _Latest] = {}
        self._paces: dict[tuple[str, int], _Pace] = {}
        self._pace = _Pace()
        self._recent: deque[tuple[float | None, bool]] = deque(maxlen=RECENT)

    def add(self, head: Head, written: int | None) -> None:
        record = head.record
        partition = record.topic, record.partition
        labels = [label for label, _, _, drift in head.points[:_NAMED_LABELS] if drift]
        self._latest[partition] = _Latest(
            _state(record), record.cause, labels, record.onset_time, record.onset_offset
        )
        if partition not in self._paces:
            self._paces[partition] = _Pace()
        if written is not None:
            self._paces[partition].add(record, written)
            self._pace.add(record, written)
        ratio = fdd_ratio(record.fdd, record.threshold)
        self._recent.append((ratio and round(ratio, 3), record.drift))

    def export(self, now: int | None) -> dict[str, object]:
        written = max(self._pace.times, default=None)
        current = (latest for key, latest in self._latest.items() if not self._paces[key].stale(written))
        return {
            **min(current, key=lambda latest: _STATES.index(latest.state))._asdict(),
            "stale": self._pace.stale(now),
            "written": written,
            "recent": list(self._recent),
        }


def _state(record: DriftRecord) -> str:
    if record.alert:
        return "alert"
    if record.drift:
        return "drift"
    return "healthy" if record.status == "scored" else "too_few_events"
