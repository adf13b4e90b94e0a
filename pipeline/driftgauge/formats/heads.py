"""Reads what the page draws from many drift records: their own fields, and a few of their first labels'.

Labels are nearly all of the work. Their long tail is never read, and the first ones are read as columns,
for all messages together.
"""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias, cast, get_args

import fastavro
import msgspec
import numpy as np

from driftgauge.arrays import Ints
from driftgauge.formats.avro import DAMAGE, ListingCodec, codec
from driftgauge.formats.wire.cursor import FIXED_WIDTH, Column, Cursor
from driftgauge.method.verdict import LabelStatus
from driftgauge.windows.record import DriftRecord

KEPT_LABELS = 20
"""A window gives points to the curves of this many labels: the first, and so most affected, in its record."""

Point: TypeAlias = tuple[str, float | None, float | None, bool]
"""A label, its FDD, its threshold, and whether it drifts."""

_CODEC = cast(ListingCodec, codec("drift-record"))
_STATUSES = {status.encode() for status in get_args(LabelStatus)}


class Head(NamedTuple):
    """`points` stand in for the record's labels, which may be left out."""

    record: DriftRecord
    points: list[Point]

    @classmethod
    def of(cls, record: DriftRecord) -> Self:
        kept = record.labels[:KEPT_LABELS]
        return cls(record, [(label.label, label.fdd, label.threshold, label.drift) for label in kept])


def read_heads(messages: Sequence[bytes]) -> Iterator[Head | None]:
    """One item for each message: None where it is not a sound drift record."""
    if not messages:
        return
    records, starts, counts = zip(*map(_read_record, messages), strict=True)
    cursor = Cursor(messages, np.array([len(message) for message in messages]))
    cursor.advance(np.arange(len(messages)), np.array(starts))
    columns = _read_points(cursor, np.array(counts))
    for record, count, damaged, *values in zip(records, counts, cursor.doubted, *columns, strict=True):
        points = zip(*[column.tolist() for column in values], strict=True)
        yield None if record is None or damaged else Head(record, list(points)[:count])


def _read_record(message: bytes) -> tuple[DriftRecord | None, int, int]:
    """The record without its labels, where they begin, and how many of them to read."""
    stream = io.BytesIO(message)
    if stream.read(len(_CODEC.header)) != _CODEC.header:
        return None, 0, 0
    try:
        datum: Any = fastavro.schemaless_reader(stream, _CODEC.head)
        count = max(0, min(datum.pop("labels"), KEPT_LABELS))
        return msgspec.convert(datum, DriftRecord), stream.tell(), count
    except DAMAGE:
        return None, 0, 0


def _read_points(cursor: Cursor, counts: Ints) -> list[Column]:
    """A (messages, labels) matrix of objects for each part of a Point."""
    shape = len(counts), counts.max()
    columns = {name: np.empty(shape, object) for name in ("label", "fdd", "threshold", "drift")}
    for place in range(counts.max()):
        rows = np.flatnonzero(counts > place)
        entry = {name: _read_field(cursor, rows, kind) for name, kind in _CODEC.entry_types.items()}
        cursor.keep(rows, np.fromiter(map(_STATUSES.__contains__, entry["status"]), bool))
        entry["label"] = _texts(cursor, rows, entry["label"].tolist())
        for name, column in columns.items():
            column[rows, place] = entry[name]
    return list(columns.values())


def _read_field(cursor: Cursor, rows: Ints, kind: Any) -> Column:
    """One value from each row, of the Avro type `kind`. Strings stay bytes."""
    values = np.empty(len(cursor.doubted), object)
    match kind:
        case "long":
            return cursor.longs(rows)
        case "string":
            return cursor.strings(rows, cursor.longs(rows))
        case ["null", other]:
            branches = cursor.longs(rows)
            cursor.keep(rows, (branches == 0) | (branches == 1))
            if len(filled := rows[branches == 1]):
                values[filled] = _read_field(cursor, filled, other)
        case _:
            whole, items = cursor.runs(rows, FIXED_WIDTH[kind], 1)
            values[whole] = items[:, 0]
    return values[rows]


def _texts(cursor: Cursor, rows: Ints, strings: list[bytes]) -> Column:
    texts: dict[bytes, str] = {}
    for string in set(strings):
        try:
            texts[string] = string.decode()
        except UnicodeDecodeError:
            cursor.keep(rows, np.array([other != string for other in strings]))
    return np.fromiter(map(texts.get, strings), object)
