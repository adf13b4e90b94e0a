"""What the page draws: every model's windows, in compact columns of bounded size."""

import math
import secrets
import sys
from array import array
from collections import OrderedDict, deque
from typing import Any, NamedTuple

from driftgauge.formats.heads import Head
from driftgauge.limits import MAX_MODELS
from driftgauge.method.verdict import fdd_ratio
from driftgauge.monitoring.standing import Standing

CHUNK = 500
"""Windows are sent and forgotten in chunks of this many."""
MAX_MODEL_WINDOWS = 100_000
MAX_WINDOWS = 500_000

# Each column's array type. web/windows.js reads the same codes, and the same flags.
_WINDOW_COLUMNS = {
    "time": "d", "offset": "d", "onset": "d", "partition": "i", "revision": "i", "fdd": "f",
    "threshold": "f", "flags": "B", "points": "B",
}  # fmt: skip
_POINT_COLUMNS = {"label": "H", "ratio": "f", "drift": "B"}
_DRIFT, _ALERT = 1, 2


class Place(NamedTuple):
    """Where a record lies in the drift topic, and when it was written (milliseconds since 1970)."""

    partition: int
    offset: int
    written: int


class Chunk:
    """Consecutive windows of one model. `points` says how many rows of the point columns each one has."""

    def __init__(self, start: int) -> None:
        self.start = start
        self._columns: dict[str, array[Any]] = {
            name: array(code) for name, code in (_WINDOW_COLUMNS | _POINT_COLUMNS).items()
        }
        # Names are per chunk, so that ever new labels are forgotten along with their windows.
        self._names: dict[str, int] = {}
        self._places = array("q")

    def __len__(self) -> int:
        return len(self._columns["time"])

    def add(self, head: Head, place: Place | None) -> None:
        columns, names, record = self._columns, self._names, head.record
        labels, ratios, drifts = columns["label"], columns["ratio"], columns["drift"]
        before = len(labels)
        for label, fdd, threshold, drift in head.points:
            if fdd is not None or drift:
                if label not in names:
                    names[sys.intern(label)] = len(names)
                labels.append(names[label])
                ratios.append(_number(fdd_ratio(fdd, threshold)))
                drifts.append(drift)
        columns["time"].append(_number(record.end_time))
        columns["offset"].append(record.first_offset)
        columns["onset"].append(_number(record.onset_offset))
        columns["partition"].append(record.partition)
        columns["revision"].append(record.revision)
        columns["fdd"].append(_number(record.fdd))
        columns["threshold"].append(_number(record.threshold))
        columns["flags"].append(_DRIFT * record.drift + _ALERT * record.alert)
        columns["points"].append(len(labels) - before)
        if place:
            self._places.extend((place.partition, place.offset))

    def place(self, number: int) -> tuple[int, int]:
        row = 2 * (number - self.start)
        return self._places[row], self._places[row + 1]

    def export(self) -> dict[str, object]:
        columns = {name: (column.typecode, column.tobytes()) for name, column in self._columns.items()}
        return {"start": self.start, "names": list(self._names), "columns": columns}


class ModelHistory:
    """A model's windows are numbered in the order of their arrival. Those from `first` to `end` are kept."""

    def __init__(self) -> None:
        self.chunks = deque([Chunk(0)])
        self.end = 0
        self.standing = Standing()

    @property
    def first(self) -> int:
        return self.chunks[0].start

    def __len__(self) -> int:
        return self.end - self.first

    def add(self, head: Head, place: Place | None) -> None:
        if len(self.chunks[-1]) == CHUNK:
            self.chunks.append(Chunk(self.end))
        self.chunks[-1].add(head, place)
        self.standing.add(head, place.written if place else None)
        self.end += 1


class History:
    """Past its limits, it forgets the oldest windows of the largest model, and the model longest silent."""

    def __init__(self) -> None:
        self.epoch = secrets.token_hex(4)
        """Window numbers hold within one epoch. A page that sees another one starts afresh."""
        self.models: OrderedDict[str, ModelHistory] = OrderedDict()
        self._windows = 0

    def add(self, head: Head, place: Place | None = None) -> None:
        name = head.record.model
        if (model := self.models.get(name)) is None:
            model = self.models[name] = ModelHistory()
        self.models.move_to_end(name)
        model.add(head, place)
        self._windows += 1
        if len(model) >= MAX_MODEL_WINDOWS + CHUNK:
            self._windows -= len(model.chunks.popleft())
        while self._windows > MAX_WINDOWS or len(self.models) > MAX_MODELS:
            largest = max(self.models.values(), key=len)
            if len(self.models) <= MAX_MODELS and len(largest.chunks) > 1:
                self._windows -= len(largest.chunks.popleft())
            else:
                self._windows -= len(self.models.popitem(last=False)[1])

    def overview(self, now: int | None, only: str | None = None) -> list[dict[str, object]]:
        """Each model's standing. `now` is None where nothing can go stale."""
        return [
            {"name": name, "first": model.first, "end": model.end, **model.standing.export(now)}
            for name, model in self.models.items()
            if only in (None, name)
        ]

    def chunks(self, name: str, start: int = 0) -> list[dict[str, object]]:
        """The chunks that hold the model's windows from number `start` on."""
        chunks = self.models[name].chunks if name in self.models else ()
        return [chunk.export() for chunk in chunks if chunk.start + len(chunk) > start]

    def place(self, name: str, number: int) -> tuple[int, int] | None:
        """Partition and offset of a window's record in the drift topic."""
        model = self.models.get(name)
        if model is None or not model.first <= number < model.end:
            return None
        return model.chunks[(number - model.first) // CHUNK].place(number)


def _number(value: float | None) -> float:
    return math.nan if value is None else value
