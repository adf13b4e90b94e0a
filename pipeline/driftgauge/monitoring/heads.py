"""Reads a drift record without its long tail of labels, which at 1,000 labels is nearly all of the work."""

import io
from functools import cache
from typing import Any

import fastavro
import msgspec
from fastavro.types import Schema

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.avro import codec
from driftgauge.monitoring.history import KEPT_LABELS
from driftgauge.windows.record import DriftRecord


def read_head(message: bytes) -> DriftRecord:
    """The record with its first KEPT_LABELS labels. Raises DriftgaugeError for any other message."""
    header = codec("drift-record").header
    if not message.startswith(header):
        raise DriftgaugeError("The message is not a drift record.")
    stream = io.BytesIO(message)
    stream.seek(len(header))
    try:
        datum: Any = fastavro.schemaless_reader(stream, _head_schema())
        count = max(0, min(datum["labels"], KEPT_LABELS))
        labels: Any = fastavro.schemaless_reader(stream, _labels_schema(count))
        datum["labels"] = list(labels.values())
        return msgspec.convert(datum, DriftRecord)
    except (EOFError, IndexError, ValueError, OverflowError, msgspec.ValidationError) as error:
        raise DriftgaugeError(f"The message is a damaged drift record: {error}") from error


@cache
def _head_schema() -> Schema:
    """`labels` is the last field, and an Avro array is its length followed by its items."""
    whole: Any = codec("drift-record").schema
    return _record_schema([*whole["fields"][:-1], {"name": "labels", "type": "long"}])


@cache
def _labels_schema(count: int) -> Schema:
    """An array's first items are the same bytes as a record with that many fields, which takes one call."""
    whole: Any = codec("drift-record").schema
    label = whole["fields"][-1]["type"]["items"]
    return _record_schema([{"name": f"at{n}", "type": {**label, "name": f"Label{n}"}} for n in range(count)])


def _record_schema(fields: list[Any]) -> Schema:
    return fastavro.parse_schema({"type": "record", "name": "Part", "fields": fields})
