"""The drift record: a verdict and the window that it is about."""

from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import quote, unquote

from driftgauge.errors import DriftgaugeError
from driftgauge.method.verdict import Verdict

ClosedBy = Literal["count", "time", "idle", "end", "reset", "retired"]


@dataclass(frozen=True, kw_only=True)
class DriftRecord(Verdict):
    """schemas/drift-record.avsc documents each field."""

    model: str
    window_id: str
    revision: int
    topic: str
    partition: int
    first_offset: int
    last_offset: int
    start_time: int | None
    end_time: int | None
    closed_by: ClosedBy
    closed_at: int
    partial: bool
    late: int


@dataclass(frozen=True)
class WindowId:
    """`resets` counts the group's offset resets, so that reading an offset again gives a new id.

    >>> str(WindowId("shop/ranker", "embeddings", 3, 52000))
    'shop%2Franker:embeddings:3:52000'
    """

    model: str
    topic: str
    partition: int
    first_offset: int
    resets: int = 0

    def __str__(self) -> str:
        parts = [quote(self.model, safe=""), quote(self.topic, safe=""), self.partition, self.first_offset]
        return ":".join(map(str, [*parts, self.resets] if self.resets else parts))

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            model, topic, *numbers = text.split(":")
            return cls(unquote(model), unquote(topic), *map(int, numbers))
        except (TypeError, ValueError):
            raise DriftgaugeError(
                f"{text!r} is not a window id. Copy the window_id of a record: MODEL:TOPIC:PARTITION:OFFSET."
            ) from None
