"""Events in columns, as every source hands them to the method and the windows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from driftgauge.arrays import Float32, Ints, Mask, Texts
from driftgauge.limits import MAX_NORM

Reason = Literal["undecodable", "dimension", "not_finite", "future", "limit", "gap", "baseline_lost"]

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")


@dataclass(frozen=True)
class Events:
    """One model's events from one partition or file, in log order.

    `embeddings` is (n, d) and the other columns are (n,). Labels have been through `label_text`.
    A file's offsets are its row numbers, from 0. Times are milliseconds since 1970, UTC.
    """

    embeddings: Float32
    labels: Texts
    offsets: Ints
    times: Ints | None = None
    ids: Texts | None = None
    partition: int = 0

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, rows: slice | Ints | Mask) -> Self:
        return type(self)(
            self.embeddings[rows],
            self.labels[rows],
            self.offsets[rows],
            None if self.times is None else self.times[rows],
            None if self.ids is None else self.ids[rows],
            self.partition,
        )

    @property
    def dimension(self) -> int:
        return int(self.embeddings.shape[1])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate parts of one dimension. An optional column survives if every part has it."""
        if len(parts) == 1:
            return parts[0]
        times = [part.times for part in parts if part.times is not None]
        ids = [part.ids for part in parts if part.ids is not None]
        return cls(
            np.concatenate([part.embeddings for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.offsets for part in parts]),
            np.concatenate(times) if len(times) == len(parts) else None,
            np.concatenate(ids) if len(ids) == len(parts) else None,
            parts[0].partition,
        )


@dataclass(frozen=True)
class Reject:
    """A message or row that cannot be scored, and why."""

    offset: int
    reason: Reason
    detail: str
    model: str | None = None


@dataclass(frozen=True)
class Batch:
    """A stretch of one partition: its events, grouped by model and dimension, and what was not an event."""

    partition: int
    groups: list[tuple[str, Events]]
    rejects: list[Reject] = field(default_factory=list)


def label_text(value: object) -> str | None:
    """Give a label its one spelling, so that files, baselines and events agree.

    >>> [label_text(value) for value in (1, "1", 1.0, "1.0", "01", "猫", "", float("nan"))]
    ['1', '1', '1', '1', '01', '猫', None, None]
    """
    if value is None or value != value:
        return None
    text = value.decode() if isinstance(value, bytes) else str(value)
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text or None


def label_column(values: Iterable[object]) -> Texts:
    """Apply `label_text` to a column, once per distinct value. True is not 1."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    return np.fromiter(map(lru_cache(maxsize=None, typed=True)(label_text), items), object)


def screen(model: str, events: Events, dimension: int) -> tuple[Events, list[Reject]]:
    """Split off the events that would poison a statistic."""
    if events.dimension != dimension:
        detail = f"the embedding has {events.dimension} dimensions, not {dimension}"
        return events[:0], rejects_of(model, events.offsets, "dimension", detail)
    with np.errstate(over="ignore", invalid="ignore"):
        sound = np.vecdot(events.embeddings, events.embeddings) <= MAX_NORM**2
    if sound.all():
        return events, []
    detail = f"the embedding holds NaN, infinity or an empty value, or is longer than {MAX_NORM:.0e}"
    return events[sound], rejects_of(model, events.offsets[~sound], "not_finite", detail)


def rejects_of(model: str, offsets: Ints, reason: Reason, detail: str) -> list[Reject]:
    return [Reject(offset, reason, detail, model) for offset in offsets.tolist()]
