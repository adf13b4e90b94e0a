"""The monitor's page as one file that needs no server and no network."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

import msgspec
from fsspec.implementations.local import LocalFileSystem

from driftgauge.errors import DriftgaugeError
from driftgauge.explaining.findings import Explanation
from driftgauge.formats.heads import KEPT_LABELS, Head
from driftgauge.formats.sealed import write_atomically
from driftgauge.monitoring.history import CHUNK, MAX_MODEL_WINDOWS, History
from driftgauge.monitoring.page import render_page
from driftgauge.windows.record import DriftRecord

EXPLAINED_STRETCHES = 10
"""The strongest window of this many drifting stretches is explained: alerts first, then the longest."""

Explain = Callable[[Sequence[DriftRecord]], Sequence[Explanation]]


def write_report(records: Iterable[DriftRecord], path: Path, explain: Explain | None = None) -> None:
    """Reads the records once. `explain` is asked once per model, for a few of its windows."""
    history = History()
    details: dict[str, _Details] = defaultdict(_Details)
    for record in records:
        history.add(Head.of(record))
        details[record.model].add(record, history.models[record.model].end - 1)
    models = [
        {
            "name": name,
            "chunks": history.chunks(name),
            "records": details[name].records(),
            "explanations": details[name].explanations(explain, model.first) if explain else [],
        }
        for name, model in history.models.items()
    ]
    page = render_page({"overview": {"models": history.overview(None)}, "models": models})
    try:
        write_atomically(LocalFileSystem(), str(path), page.encode())
    except OSError as error:
        raise DriftgaugeError(f"Cannot write the report {path}: {error.strerror}.") from None


@dataclass
class _Stretch:
    """Consecutive windows with drift or alert, and the strongest of them."""

    number: int
    record: DriftRecord
    alert: bool = False
    length: int = 0


@dataclass
class _Details:
    """What a click on a window shows. Records are compressed in chunks, and the page opens one at a time."""

    packed: deque[tuple[int, bytes]] = field(
        default_factory=lambda: deque(maxlen=MAX_MODEL_WINDOWS // CHUNK + 1)
    )
    waiting: list[bytes] = field(default_factory=list)
    start: int = 0
    stretches: list[_Stretch] = field(default_factory=list)
    current: _Stretch | None = None

    def add(self, record: DriftRecord, number: int) -> None:
        kept = record.labels[:KEPT_LABELS]
        shortened = {**vars(record), "labels": kept, "omitted_labels": len(record.labels) - len(kept)}
        self.waiting.append(msgspec.json.encode(shortened))
        if len(self.waiting) == CHUNK:
            self._pack()
        if not (record.drift or record.alert):
            self._end_stretch()
            return
        stretch = self.current = self.current or _Stretch(number, record)
        stretch.alert |= record.alert
        stretch.length += 1
        if _strength(record) > _strength(stretch.record):
            stretch.number, stretch.record = number, record

    def records(self) -> list[tuple[int, bytes]]:
        self._pack()
        return list(self.packed)

    def explanations(self, explain: Explain, first: int) -> list[tuple[int, Explanation]]:
        """Pairs of a window's number and its explanation, the most important first."""
        self._end_stretch()
        chosen = [stretch for stretch in self.stretches if stretch.number >= first]
        found = explain([stretch.record for stretch in chosen]) if chosen else []
        return [(stretch.number, explanation) for stretch, explanation in zip(chosen, found, strict=True)]

    def _pack(self) -> None:
        if self.waiting:
            self.packed.append((self.start, zlib.compress(b"[%b]" % b",".join(self.waiting), 3)))
            self.start += len(self.waiting)
            self.waiting = []

    def _end_stretch(self) -> None:
        if self.current:
            candidates, self.current = [*self.stretches, self.current], None
            self.stretches = nlargest(EXPLAINED_STRETCHES, candidates, key=lambda s: (s.alert, s.length))


def _strength(record: DriftRecord) -> tuple[bool, bool, bool, float]:
    return record.alert, record.drift, not record.partial, (record.fdd or 0) / (record.threshold or 1)
